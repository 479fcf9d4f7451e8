"""Benchmarks that produce the figures in the docs. Run each with `python -m benchmarks.NAME`."""
