"""Speed and accuracy, measured beside the peers. Run one with ``python -m benchmarks.NAME``."""
