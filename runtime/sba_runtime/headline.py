"""What a summarizer returns."""

from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class Token:
    """One word or mark of a headline."""

    text: str
    span: tuple[int, int] | None
    """Where the source has it, as `source[start:end]`; None if the model supplied it."""


@dataclass(frozen=True, slots=True)
class Headline:
    """A headline for one text."""

    text: str
    score: float
    """Log-probability over `length ** length_penalty`; 0 where there was nothing to search."""
    tokens: tuple[Token, ...]
    truncated: bool
    """Whether the end of the source was left unread."""

    def __str__(self) -> str:
        return self.text
