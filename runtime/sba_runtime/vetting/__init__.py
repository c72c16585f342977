"""Checks on a finished headline, for what the step's word-by-word rules cannot see."""

from ..language import ENGLISH, Language
from ..rendering import Draft, verbatim
from ..sentence import Sentence
from .chinese import chinese_fault, find_cues
from .claims import claim_fault
from .figures import figure_fault
from .form import form_fault
from .roles import role_fault
from .scopes import qualifiers
from .senses import sense_fault
from .source import Overlay, Tree
from .universal import universal_fault


class Vetter:
    """Compares headlines with one source."""

    def __init__(self, sentence: Sentence, language: Language = ENGLISH) -> None:
        self.tree = Tree(sentence)
        self.qualifiers = qualifiers(self.tree) if language.is_english else []
        self._cues = find_cues(self.tree) if language.code == "zh" else None
        self._foreign = None if language.is_english else verbatim(sentence, language).text

    def fault(self, draft: Draft, squeezed: bool = False) -> str | None:
        """Why a headline cannot be printed; None if nothing is known against it.

        A headline that was `squeezed` into a limit may not end on a word of the model's own, which
        is often just one that fits.
        """
        if self._foreign is not None:
            fault = universal_fault(draft, self.tree, self._foreign)
            if fault or self._cues is None:
                return fault
            return chinese_fault(draft, self.tree, self._cues)
        headline = Overlay.of(draft, self.tree)
        if squeezed and headline.origins[-1:] == [None]:
            return "unfinished"
        return (
            form_fault(headline)
            or claim_fault(headline, self.qualifiers)
            or figure_fault(headline)
            or sense_fault(headline)
            or role_fault(headline)
        )
