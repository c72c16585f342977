"""Headlines for a Ray dataset. It needs the `ray` extra."""

import os
from pathlib import Path
from typing import Any, Literal

import pyarrow
from ray.data import ActorPoolStrategy, Dataset

from .errors import InputError
from .headline import Headline
from .limits import READ_AHEAD, check_count, check_device
from .options import Options
from .summarizer import Summarizer
from .writing import ERROR, HEADLINE, free_name

__all__ = ["HeadlineStage", "add_headlines"]


class HeadlineStage:
    """A class for `Dataset.map_batches`, over PyArrow tables. Each worker loads the model once.

    It adds the columns `headline`, `fallback` and `error`. `options` are those of `summarize`.
    """

    def __init__(
        self,
        field: str = "text",
        model: str | os.PathLike[str] | None = None,
        device: str = "auto",
        **options: Any,
    ) -> None:
        self._field = field
        self._options = options
        self._summarizer = Summarizer(model, device)

    def __call__(self, table: pyarrow.Table) -> pyarrow.Table:
        """A missing text gives a blank headline, and one that is refused an `error`."""
        if self._field not in table.column_names:
            found = ", ".join(map(repr, table.column_names[:8]))
            raise InputError(f"the dataset has no column {self._field!r} (found {found})")
        texts = ["" if text is None else text for text in table[self._field].to_pylist()]
        headlines: list[Headline] = self._summarizer.summarize_batch(texts, **self._options)
        for name, values, kind in (
            (HEADLINE, [each.text for each in headlines], pyarrow.string()),
            ("fallback", [each.fallback for each in headlines], pyarrow.bool_()),
            (ERROR, [each.error for each in headlines], pyarrow.string()),
        ):
            column = pyarrow.array(values, kind)
            table = table.append_column(free_name(name, table.column_names), column)
        return table


def add_headlines(
    dataset: Dataset,
    field: str = "text",
    *,
    model: str | os.PathLike[str] | None = None,
    device: Literal["cpu", "cuda"] = "cpu",
    workers: int | None = None,
    gpus_per_worker: float = 0.25,
    **options: Any,
) -> Dataset:
    """Add a `HeadlineStage`. A worker that dies is replaced, and its rows are done again.

    Args:
        model: A bundle that every machine has at the same path; None for the built-in model.
        workers: How many there are, each with one core; None for as many as the cluster can hold.
        gpus_per_worker: On "cuda". Parsing takes the most time, so several workers share a card.
    """
    check_device(device)
    if workers is not None:
        check_count("workers", workers)
    Options(**options)  # A mistake shows here, and not in each worker's log.
    path = None if model is None else Path(model).absolute()
    return dataset.map_batches(
        HeadlineStage,
        fn_constructor_kwargs={"field": field, "model": path, "device": device, **options},
        batch_format="pyarrow",
        batch_size=READ_AHEAD,
        compute=ActorPoolStrategy(size=workers) if workers else ActorPoolStrategy(min_size=1),
        num_cpus=1,
        num_gpus=gpus_per_worker if device == "cuda" else 0,
    )
