"""The parts of `bench_soak.py`: a proxy, the draw of each run's troubles, and the judge."""
