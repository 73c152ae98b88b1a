"""The benchmarks. Each module here lists its jobs in JOBS; driver/ runs them."""
