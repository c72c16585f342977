"""`sba-export`: checkpoint in, bundle out."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from sba_runtime.console import new_app

from .parity import Parity
from .writer import export

app = new_app()


@app.command()
def main(
    checkpoint: Annotated[Path, Argument(help="A file that sba-train wrote.")],
    out: Annotated[
        Path | None, Option(help="The bundle's folder. [default: beside the checkpoint, as .sba]")
    ] = None,
    force: Annotated[bool, Option("--force", help="Replace an existing bundle.")] = False,
) -> None:
    """Export a checkpoint as ONNX graphs, and check them against PyTorch."""
    out = out or checkpoint.parent / f"{checkpoint.stem}.sba"
    export(checkpoint, out, force=force, report=_print_parity)
    print(f"wrote {out}")


def _print_parity(parity: Parity) -> None:
    print("Parity: the largest difference between ONNX Runtime and PyTorch")
    print(f"{'source lengths':<24}{'beam':>4}{'encoder':>10}{'structure':>11}{'step':>9}")
    for row in parity.batches:
        print(
            f"{', '.join(map(str, row.lengths)):<24}{row.beam_size:>4}{row.encoder:>10.1e}"
            f"{row.structure:>11.1e}{row.decoder_step:>9.1e}  {'ok' if row.agrees else 'DIFFERS'}"
        )
    if parity.parser is None:
        print("The parser's architecture has no graph; it will run in spaCy alone, more slowly.")
    else:
        print(f"The parser's token network differs from spaCy's by {parity.parser:.1e}")
