"""What the benchmarks share: a stand-in for a model, and a way to measure one run of a program."""
