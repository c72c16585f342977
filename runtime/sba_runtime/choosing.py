"""Choose what to print for one sentence: a hypothesis if one passes, else a clause."""

import math
from collections.abc import Iterator
from functools import partial
from itertools import chain, islice

from .clause import cut_at_marks, cut_clause, cut_topic
from .features import encode
from .headline import Headline, Hypothesis
from .options import USUAL_PENALTY, Options
from .rendering import Draft, Renderer, verbatim
from .search import Candidate
from .sentence import Sentence
from .vetting import Vetter

_FEWEST_WORDS_TO_SHORTEN = 4
_MARGIN = 0.45
"""How far below a search's best score a hypothesis is still a whole headline, and not a stub."""
_MARGIN_FOR_ALTERNATIVES = 0.8
_MOST_STUBS = 40
_CHARS_A_TOKEN = 7.0
_DENSER = 1.1  # A shorter headline has fewer short words.


class Choice:
    """One sentence on its way through the searches."""

    def __init__(self, sentence: Sentence, renderer: Renderer, options: Options) -> None:
        self.sentence = sentence
        self.source = encode(sentence, renderer.vocabulary)
        self.budget = 0
        """The number of tokens that the model is asked to keep to; 0 for any."""
        self.found: list[Hypothesis] = []
        self._renderer = renderer
        self._options = options
        self._vetter = Vetter(sentence, renderer.language)
        self._stubs: Iterator[Candidate] = iter(())
        self._chars_a_token = _CHARS_A_TOKEN
        lettered = (word for word in sentence.words if any(map(str.isalpha, word)))
        # With so few words to choose from, the model would invent.
        is_short = not any(islice(lettered, _FEWEST_WORDS_TO_SHORTEN - 1, None))
        self._as_it_is = self._whole() if is_short else None

    @property
    def wants_more(self) -> bool:
        """Whether fewer hypotheses have passed than were asked for."""
        return not self._as_it_is and len(self.found) < self._options.num_hypotheses

    def consider(self, candidates: Iterator[Candidate]) -> None:
        """Take what passes of one search's hypotheses, which come best first."""
        best = None
        for ids, score in candidates:
            if self.found and score > self.found[0].score:
                continue  # A wider search adds alternatives, and leaves the headline as it is.
            if best is not None and score < best - self._margin(len(ids)):
                self._stubs = chain([(ids, score)], candidates)
                return
            draft = self._render(ids)
            if best is None:
                best, self._chars_a_token = score, _DENSER * (len(draft.text) + 1) / len(ids)
            if self._is_new(draft) and self._passes(draft):
                self.found.append(draft.hypothesis(score, self.sentence))
                if not self.wants_more:
                    return

    def tighten(self) -> None:
        """Ask the model for a headline that is as long as the limits allow."""
        words, chars = self._options.max_words, self._options.max_chars
        budgets = [words] if words else []
        budgets += [max(1, int((chars + 1) / self._chars_a_token))] if chars else []
        self.budget = min(budgets)

    def headline(self) -> Headline:
        """The result. Call it once."""
        truncated = self.sentence.truncated
        no_shorter = self.found and len(self.found[0].tokens) >= len(self.sentence.words)
        if whole := self._as_it_is or (self._whole() if no_shorter else None):
            return Headline(whole.text, 0.0, whole.tokens, truncated)
        if self.found:
            best, *others = self.found
            others.sort(key=lambda other: -other.score)
            return Headline(best.text, best.score, best.tokens, truncated, False, tuple(others))
        printed = partial(self._renderer.cut, sentence=self.sentence)
        english = self._renderer.language.is_english
        cut_out = cut_clause if english else cut_at_marks
        if clause := cut_out(self._vetter, lambda places: self._passes(printed(places))):
            cut = printed(clause).hypothesis(0.0, self.sentence)
        elif uncut := self._whole() or self._stub():
            cut = uncut
        else:
            topic = english and cut_topic(self._vetter, lambda at: self._allows(printed(at)))
            cut = printed(topic or []).hypothesis(0.0, self.sentence)
        return Headline(cut.text, 0.0, cut.tokens, truncated, fallback=True)

    def _whole(self) -> Hypothesis | None:
        draft = verbatim(self.sentence, self._renderer.language)
        return draft.hypothesis(0.0, self.sentence) if self._allows(draft) else None

    def _stub(self) -> Hypothesis | None:
        """A hypothesis that scored poorly, but passes and has only the source's words."""
        for ids, _ in islice(self._stubs, _MOST_STUBS):
            if None not in (draft := self._render(ids)).places and self._passes(draft):
                return draft.hypothesis(0.0, self.sentence)
        return None

    def _margin(self, tokens: int) -> float:
        """The margins are set for the usual length penalty; another one scales all scores."""
        scale = math.pow(tokens + 1, USUAL_PENALTY - self._options.penalty)
        return scale * (_MARGIN_FOR_ALTERNATIVES if self.found else _MARGIN)

    def _render(self, ids: list[int]) -> Draft:
        return self._renderer.render(ids, self.sentence, self.source.copy_ids)

    def _is_new(self, draft: Draft) -> bool:
        return all(draft.text != other.text for other in self.found)

    def _allows(self, draft: Draft) -> bool:
        count = None
        if not self._renderer.language.uses_spaces:
            count = sum(any(map(str.isalnum, word)) for word in draft.words)
        return self._options.fits(draft.text, count) and not self._options.bans(draft.text)

    def _passes(self, draft: Draft) -> bool:
        if not self._allows(draft) or (self._options.copy_only and None in draft.places):
            return False
        return self._vetter.fault(draft, squeezed=self.budget > 0) is None
