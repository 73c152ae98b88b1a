"""What the tests share: writers for their inputs, and runners for perfmill and its judges."""
