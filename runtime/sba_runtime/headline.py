"""What a summarizer returns."""

from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class Token:
    """One word or mark of a headline."""

    text: str
    span: tuple[int, int] | None
    """Where the source has it, as `source[start:end]`; None if the model supplied it."""

    @property
    def copied(self) -> bool:
        """Whether the word is the source's own."""
        return self.span is not None


@dataclass(frozen=True, slots=True)
class Hypothesis:
    """One way to headline a text."""

    text: str
    score: float
    """Log-probability over `length ** length_penalty`; 0 for what the model did not write."""
    tokens: tuple[Token, ...]

    def __str__(self) -> str:
        return self.text


@dataclass(frozen=True, slots=True)
class Headline(Hypothesis):
    """The best headline for one text."""

    truncated: bool
    """Whether any of the text, other than a dateline, was left unread."""
    fallback: bool = False
    """Whether no hypothesis passed the checks, so that this is cut from the source, or blank."""
    alternatives: tuple[Hypothesis, ...] = ()
    """The runners-up that `num_hypotheses` asks for, best first."""
    error: str | None = None
    """Why a text in a batch was refused. Its headline is blank."""

    @property
    def hypotheses(self) -> tuple[Hypothesis, ...]:
        """This headline, then its alternatives."""
        return (self, *self.alternatives)
