"""Makes the workloads, times the jobs, and prints the table."""
