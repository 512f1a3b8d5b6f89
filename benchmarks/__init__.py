"""Benchmarks of speed and quality, each beside its peers."""
