"""Average the weights of checkpoints that were trained from one start."""

from dataclasses import replace
from pathlib import Path
from typing import Annotated

import torch
import typer

from sba_train.checkpoint import Checkpoint


def main(checkpoints: list[Path], out: Annotated[Path, typer.Option()]) -> None:
    first, *others = map(Checkpoint.load, checkpoints)
    if any(other.vocabulary.keys != first.vocabulary.keys for other in others):
        raise typer.BadParameter("the checkpoints have different words")
    states = [each.network.state_dict() for each in (first, *others)]
    first.network.load_state_dict(
        {name: torch.stack([state[name] for state in states]).mean(dim=0) for name in states[0]}
    )
    training = {"average_of": [each.training for each in (first, *others)]}
    replace(first, training=training, resume=None).save(out, torch.float16)


if __name__ == "__main__":
    typer.run(main)
