"""The benchmark. docs/benchmark.md has its method and its results."""
