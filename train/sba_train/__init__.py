"""Train the SBA model: corpus to checkpoint."""

from sba_runtime.console import launch


def main() -> None:
    """The `sba-train` command."""
    launch("sba-train", "sba_train.cli", extra="train")
