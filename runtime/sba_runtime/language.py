"""What the pipeline may assume of a model's language, going by its parser."""

from collections.abc import Mapping
from typing import Any, NamedTuple


class Language(NamedTuple):
    """The defaults are English."""

    code: str = "en"
    uses_spaces: bool = True
    has_case: bool = True

    @classmethod
    def of(cls, code: str, writing_system: Mapping[str, Any]) -> "Language":
        """From a spaCy pipeline's language. Korean has no letters to spaCy, but it has spaces."""
        has_case = writing_system.get("has_case", True) and code not in _CASELESS
        return cls(code, code not in ("zh", "ja", "th"), has_case)

    @property
    def is_english(self) -> bool:
        """Whether our word lists and grammar apply."""
        return self.code == "en"


ENGLISH = Language()
_CASELESS = frozenset("am bn bo gu hi kn ml mr ne sa si ta te th ti".split())
"""Those that spaCy does not mark."""
