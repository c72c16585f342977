"""Export a trained model: checkpoint to bundle."""

from sba_runtime.console import launch


def main() -> None:
    """The `sba-export` command."""
    launch("sba-export", "sba_export.cli", extra="export")
