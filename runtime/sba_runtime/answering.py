"""Texts to what `sba-run` prints for them, in this process or in a worker."""

from collections.abc import Callable
from pathlib import Path
from typing import Any, BinaryIO

from . import page
from .console import hide_torch
from .errors import InputError
from .explanation import Explainer
from .headline import Headline
from .opening import open_pipeline
from .options import Options
from .writing import Answer

Show = Callable[[Headline], Answer]
_MOST_EXPLAINED = 1000  # A page of about 20 MB.


class Model:
    """Unpickling one loads it again."""

    def __init__(self, path: Path, device: str, compute_type: str, options: Options) -> None:
        hide_torch()
        self.path = path
        self.pipeline, self.device = open_pipeline(path, device, 1, compute_type)
        self._compute_type = compute_type
        self.options = options

    def __reduce__(self) -> tuple[Any, ...]:
        return Model, (self.path, self.device, self._compute_type, self.options)

    def answer(self, show: Show, texts: list[str]) -> list[Answer]:
        """One for each text, in order."""
        return list(map(show, self.pipeline.stream(texts, self.options)))


class Explaining:
    """Answers as its model does, and also writes the page."""

    def __init__(self, model: Model, file: BinaryIO) -> None:
        self._explainer = Explainer(model.pipeline, model.path)
        self._options = model.options
        self._file = file
        self._done = 0
        file.write(page.HEAD.encode())

    def answer(self, show: Show, texts: list[str]) -> list[Answer]:
        """One for each text, in order."""
        if self._done + len(texts) > _MOST_EXPLAINED:
            raise InputError(
                f"--explain takes at most {_MOST_EXPLAINED} texts; no page was written"
            )
        answers = []
        for explanation in self._explainer.explain(texts, self._options):
            self._done += 1
            self._file.write(page.section(self._done, explanation).encode())
            answers.append(show(explanation.headline))
        return answers
