"""Read sentence and headline pairs, for training and for scoring."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from sba_runtime.errors import InputError
from sba_runtime.reading import read_records

from . import gigaword


@dataclass(frozen=True, slots=True)
class Pair:
    """One row of a file. `source` and `targets` are natural text, whatever the file's style."""

    line: int
    source: str
    targets: list[str]
    references: list[str]
    """The targets exactly as the file has them, which is what published scores compare with."""
    masked: bool
    """Whether the row came without case and digits."""


def read_pairs(path: Path, encoding: str = "utf-8", *, need_targets: bool = True) -> Iterator[Pair]:
    """Yield the rows of a JSON Lines file with `source` and `target` or `targets`."""
    for line, record in read_records(path, encoding):
        if not need_targets and "target" not in record:
            record.setdefault("targets", [])
        if "source" not in record or not record.keys() & {"target", "targets"}:
            found = ", ".join(map(repr, record)) or "none"
            raise InputError(
                f"{path}, line {line}: a row needs the fields 'source' and 'target'; found {found}"
            )
        references = record["targets"] if "targets" in record else [record["target"]]
        texts = [record["source"], *references] if isinstance(references, list) else []
        if not texts or not all(isinstance(text, str | None) for text in texts):
            raise InputError(
                f"{path}, line {line}: 'source' and 'target' must be text, 'targets' a list of text"
            )
        source, *references = texts = [text or "" for text in texts]
        masked = all(map(gigaword.is_masked, texts))
        if masked or gigaword.is_tokenised(source):
            texts = [gigaword.to_natural(text, masked=masked) for text in texts]
        yield Pair(line, texts[0], texts[1:], references, masked)
