"""Gigaword-style text: lower case, tokenised, `#` for each digit and `<unk>` for rare words."""

import re

from sba_runtime.vocabulary import RARE_WORD

_BRACKETS = {"-lrb-": "(", "-rrb-": ")", "-lsb-": "[", "-rsb-": "]", "-lcb-": "{", "-rcb-": "}"}
_REPLACED = {**_BRACKETS, "<unk>": RARE_WORD, "&amp;": "&"}
_MARK = re.compile("|".join(_REPLACED) + r"|(?-i:\bUNK\b)", re.IGNORECASE)
_TOKENISED = re.compile(r" [.,](?: |$)| (?:'s|n't) |-lrb-|<unk>|``")
_HASHTAG = re.compile(r"(?<!\S)#[a-z]{4}")
_OTHER_SCRIPT = re.compile(r"[^\W\0-\u024f]")
_JOINS = [
    (re.compile(r"`` ?"), '"'),
    (re.compile(r" ?''"), '"'),
    (re.compile(r"` ?"), "'"),
    (re.compile(r" (?=(?:[.,;:?!%)\]}']|'(?:s|re|ve|ll|d|m)|n't)(?:[ \"]|$))", re.IGNORECASE), ""),
    (re.compile(r"(?<=[(\[{]) |(?<=[$£€]) (?=\d)"), ""),
]


def is_masked(text: str) -> bool:
    """Whether a text can be one whose case and digits were removed."""
    text = text.replace("UNK", "")
    if text != text.lower() or any(map(str.isdigit, text)) or _HASHTAG.search(text):
        return False
    return text.isascii() or not _OTHER_SCRIPT.search(text)


def is_tokenised(text: str) -> bool:
    """Whether a text has spaces around its punctuation, or another mark of the style."""
    return bool(_TOKENISED.search(text))


def to_natural(text: str, *, masked: bool) -> str:
    """Undo the style as far as it can be undone. Masked digits all become 1."""
    text = _MARK.sub(lambda mark: _REPLACED.get(mark[0].lower(), RARE_WORD), text)
    if masked:
        text = text.replace("#", "1")
    for pattern, replacement in _JOINS:
        text = pattern.sub(replacement, text)
    return text


def to_masked(text: str) -> str:
    """Put a headline into the style of a masked reference, as far as ROUGE can see it."""
    for name, bracket in _BRACKETS.items():
        text = text.replace(bracket, f" {name} ")
    return re.sub(r"\d", "#", text.lower()).replace("n't", " n't")
