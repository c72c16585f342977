"""Measure a bundle: its speed, its ROUGE, and CUDA against the CPU."""

from sba_runtime.console import launch


def main() -> None:
    """The `sba-bench` command."""
    launch("sba-bench", "sba_bench.cli", extra="bench")
