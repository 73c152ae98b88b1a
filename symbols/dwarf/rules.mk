# Inflates debug sections two to three times as fast as zlib.
LIBRARIES += libdeflate
