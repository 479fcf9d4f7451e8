"""Our time beside the peers', on the same input and cores: `python -m benchmarks.speed`."""
