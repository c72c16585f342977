"""Text to words and a dependency tree, for the runtime and for training alike."""

import re
import threading
from collections.abc import Callable, Iterable, Sequence
from functools import cache, partial
from pathlib import Path
from typing import cast

import spacy
from spacy.attrs import DEP, HEAD, IDX, LENGTH
from spacy.pipeline import DependencyParser
from spacy.tokens import Doc

from .cleaning import CleanText, clean
from .devices import open_session
from .errors import ModelError, first_line
from .language import Language
from .lead import read_lead
from .parser_folder import check_is_data
from .sentence import MAX_WORDS, Sentence
from .transitions import GreedyParser
from .word_store import WordStore

_ATTRIBUTES = [IDX, LENGTH, HEAD, DEP]
_PIPE_BATCH = 64  # spaCy's default is no faster, and takes 200 MB more.

_CURRENCY = r"[$¢£¤¥฿\u20a0-\u20cf]"
_SIGN = r"[-+±<>~≈\u2013\u2212]"
# Places where spaCy splits what a headline must copy whole or not at all.
_JOINT = re.compile(
    rf"""
      (?<=[^\W_])[^\W_]                                           # wo|n't  10|km
    | (?<=\w)['\u2019](?i:m|re|ve|ll|d)\b                         # we|'ll
    | (?<=[\w.%])[-/\u2010\u2011][^\W_]                           # anti|-war  and|/or
    | (?<=[\w.%][-/\u2010\u2011])[^\W_]                           # anti-|war
    | (?<=\d)\u2013\d | (?<=\d\u2013)\d                           # a range or a score
    | (?<={_SIGN})(?<![^\s(].)(?:\d|{_CURRENCY})                  # -|3.2  -|$5
    | (?<={_CURRENCY})\.?\d | (?<=[A-Za-z]){_CURRENCY}\d          # $|5  HK|$5
    | (?<=\d)(?:[%°+]|{_CURRENCY}) | (?<=°)[CFcf]                 # 5|%  5|€  5°|C
    | (?<=\#)\w | (?<=[A-Z])\#                                    # #|1  C|#
    | (?<=['\u2019])\d\ds\b                                       # '|90s
    | (?<=\.[A-Za-z])\.                                           # u.s|.
    """,
    re.VERBOSE,
)
_JOINT_WITHOUT_SPACES = re.compile(
    rf"""
      (?<=\d)(?:[-.,:]?\d|[%\uff05]|[十百千万萬亿億])              # 3|.5  3|%  3|万
    | (?<=\d[.,:])\d | (?<={_SIGN}|\uff0d)\d                      # 3.|5  -|3
    | (?<=[A-Za-z])[A-Za-z]                                       # i|Phone
    """,
    re.VERBOSE,
)
_SPACED_JOINT = re.compile(rf"(?<={_CURRENCY} )(?<!\d..)\d|(?<=\d )%")  # $ |5  5 |%


class Parser:
    """A spaCy pipeline that yields `Sentence`s."""

    def __init__(self, nlp: spacy.language.Language) -> None:
        self.nlp = nlp
        self.language = Language.of(nlp.lang or "", nlp.vocab.writing_system)
        self.annotate: Callable[[list[str]], Iterable[Doc]] = partial(
            nlp.pipe, batch_size=_PIPE_BATCH
        )
        self._label_name = cache(lambda signed_hash: nlp.vocab.strings[signed_hash % 2**64])
        self._words = WordStore(nlp)
        self._lock = threading.Lock()

    @classmethod
    def load(cls, name: str | Path, *, trusted: bool = False) -> "Parser":
        """Open a pipeline's folder. One that is `trusted` may run code, or be an installed one."""
        try:
            if not trusted:
                check_is_data(Path(name))
            nlp = spacy.load(name)
        except ModelError:
            raise
        except Exception as error:  # spaCy raises many kinds for a damaged folder.
            raise ModelError(f"cannot load the parser {name}: {first_line(error)}") from None
        if "parser" not in nlp.pipe_names:
            raise ModelError(f"the spaCy pipeline {name} has no dependency parser")
        return cls(nlp)

    def use_graph(self, graph: Path) -> None:
        """Take the fast path, with the graph that export made of this parser's token network."""
        self.annotate = GreedyParser(self.nlp, open_session(graph, "cpu"))

    @property
    def labels(self) -> list[str]:
        """The dependency labels that it knows."""
        return list(cast(DependencyParser, self.nlp.get_pipe("parser")).labels)

    def parse(self, texts: Sequence[str]) -> list[Sentence]:
        """Parse each text in order: in English its lead, in another language all that fits."""
        cleaned = list(map(read_lead if self.language.is_english else clean, texts))
        with self._lock:
            self._words.make_room()
            docs = self.annotate([source.text for source in cleaned])
            return [self._sentence(doc, source) for doc, source in zip(docs, cleaned, strict=True)]

    def split(self, text: str) -> list[str]:
        """A whole text's words as `parse` finds them, without the cost of a tree."""
        source = clean(text)
        with self._lock:
            self._words.make_room()
            return self._sentence(self.nlp.make_doc(source.text), source).words

    def _sentence(self, doc: Doc, source: CleanText) -> Sentence:
        text = source.text
        rows = doc.to_array(_ATTRIBUTES).reshape(-1, 4).view("int64")
        starts, lengths, jumps, labels = rows.T.tolist()
        bounds: list[tuple[int, int]] = []
        owners: list[int] = []  # The word of each token.
        anchors: list[int] = []  # The token of each word that is nearest the root.
        end = -1
        joint = _JOINT if self.language.uses_spaces else _JOINT_WITHOUT_SPACES
        for token, start in enumerate(starts):
            if start == end:
                joined = joint.match(text, start)
            else:
                joined = None if text[start].isalpha() else _SPACED_JOINT.match(text, start)
            end = start + lengths[token]
            if joined:
                bounds[-1] = (bounds[-1][0], end)
                if _depth(jumps, token) < _depth(jumps, anchors[-1]):
                    anchors[-1] = token
            else:
                bounds.append((start, end))
                anchors.append(token)
            owners.append(len(bounds) - 1)

        heads = [owners[token + jumps[token]] for token in anchors[:MAX_WORDS]]
        if too_long := len(bounds) > MAX_WORDS:
            del bounds[MAX_WORDS:], anchors[MAX_WORDS:]
            heads = [head if head < MAX_WORDS else word for word, head in enumerate(heads)]
        name = self._label_name
        return Sentence(
            words=[text[start:end] for start, end in bounds],
            spans=source.in_original(bounds),
            spaced=[start == 0 or text[start - 1] == " " for start, _ in bounds],
            heads=heads,
            labels=[name(labels[token]) for token in anchors],
            truncated=source.truncated or too_long,
        )


def _depth(jumps: list[int], token: int) -> int:
    depth = 0
    while jumps[token]:
        token += jumps[token]
        depth += 1
    return depth
