"""Find the sentence that a story starts with, behind its title, byline and dateline."""

import re
from collections.abc import Iterator
from itertools import islice, pairwise

from .cleaning import MAX_CHARACTERS, MAX_SCANNED, CleanText, clean
from .datelines import DATE, OPENS, SIGN_OFF, dateline_end

_FEWEST_WORDS = 6  # A shorter opening, like "It is over.", is read with the sentence after it.
_FEWEST_IN_A_PARAGRAPH = 4
_LONGEST_TITLE = 18
_MOST_LINES_ABOVE = 20

_STOP = re.compile(rf"""[.!?]["'\u201d\u2019)]*(?:\[\d+\])* {OPENS}""")
_ABBREVIATION = re.compile(
    r"""[("'\u201c]?(?:[^\W\d]|(?:\w{1,2}\.)+\w|(?-i:[A-Z][b-df-hj-np-tv-z]{1,3})|mrs?|ms|dr|st|mt
    |messrs|prof|gen|lt|col|maj|sgt|capt|adm|brig|gov|sens?|reps?|rev|hon|pres|sec|asst|supt|det
    |insp|ofc|dep|amb|atty|jr|sr|cos?|corp|inc|ltd|bros|dept|univ|assn|intl|ave|nos?|vs|etc|approx
    |jan|feb|mar|apr|jun|jul|aug|sept?|oct|nov|dec|ala|ariz|ark|calif|colo|conn|del|fla|ga|ill|ind
    |kan|la|mass|mich|minn|miss|mo|mont|neb|nev|okla|ore|pa|tenn|tex|va|wash|wis|wyo)\.""",
    re.VERBOSE | re.IGNORECASE,
)
_OPENER = re.compile(r"(?:The|An?|Its?|He|She|They|We|This|That|But|There|His|Her|Their) ")
_LINE = re.compile(r"[^\r\n]*(?:\r\n?|\n|$)")
_ENDS_SENTENCE = re.compile(r"""[.!?:]["'\u201d\u2019)]*(?:\[\d+\])*$""")
_RUNS_ON = re.compile(
    r"(?:[,-]|['\u2019]s|\b(?:an?|the|and|or|of|to|in|on|at|by|for|from|with|that|said))$"
)
_RULE = re.compile(r"[-=*_ ]{3,}")
_TELLS_WHEN = re.compile(r" said\b| on [MTWFS]\w+day\b")  # No title does.
_BYLINE = re.compile(r"[*_]*(?:By|BY|Written by):? (?:[^\sa-z]\S*(?: |$)|(?:and|in|for|of) )+$")
_FURNITURE = re.compile(
    r"[*_]*(?:#|!\[|(?i:(?:file )?photo|image|caption|editor.s note|(?:media )?contact|title|date):"
    rf"|(?:Last u|U)pdated\b|P(?:ublished|osted)(?::|(?: on)? (?:\w+day|\d|{DATE}))"
    rf"|(?:\w+day,? )?{DATE},? (?:at )?\d\d?:\d\d)"
)


def read_lead(story: str) -> CleanText:
    """A story's first sentence, cleaned. It is `truncated` if more than a dateline was left out."""
    if "\n" in story or "\r" in story:
        start, end = _first_paragraph(story)
        source = clean(story[start:end]).moved(start)
        unread = bool(story[:start].strip() or story[end:].strip())
    else:
        source, unread = clean(story), False
    text = source.text
    start = dateline_end(text)
    sign_off = None if text.endswith(".") else SIGN_OFF.search(text, start)
    last = sign_off.start() if sign_off else len(text)
    end = _sentence_end(text, start, last)
    if start == 0 and end == len(text) and not unread:
        return source
    return source.part(start, end, truncated=source.truncated or unread or end < last)


def _sentence_end(text: str, start: int, last: int) -> int:
    for stop in _STOP.finditer(text, start, last):
        word = text[text.rfind(" ", 0, stop.start()) + 1 : stop.start() + 1]
        unsure = _ABBREVIATION.fullmatch(word) or word.endswith(("!", ".."))  # "Yahoo! Inc."
        if unsure and not _OPENER.match(text, stop.end()):
            continue
        sentence = text[start : stop.end()]
        in_quotes = sum(map(sentence.count, '"\u201c\u201d')) % 2  # The speaker is still to come.
        if sentence.count(" ") >= _FEWEST_WORDS and not in_quotes:
            return stop.end() - 1
    return last


def _first_paragraph(story: str) -> tuple[int, int]:
    """The first paragraph with a dateline or, if none has one, the first that reads as prose."""
    prose = None
    for start, end, text in islice(_paragraphs(story), _MOST_LINES_ABOVE):
        if _BYLINE.match(text) or _FURNITURE.match(text):
            continue
        if not _is_prose(text):
            continue
        if dateline_end(text):
            return start, end
        if prose and len(prose[2].split()) > _LONGEST_TITLE:
            break  # Only something as short as a subtitle gives way to a later dateline.
        prose = prose or (start, end, text)
    return prose[:2] if prose else (0, len(story))


def _is_prose(text: str) -> bool:
    words = text.count(" ") + 1
    if (
        words > _LONGEST_TITLE
        or _TELLS_WHEN.search(text)
        or _sentence_end(text, 0, len(text)) < len(text)
    ):
        return True
    is_statement = _ENDS_SENTENCE.search(text) and not text.endswith("?")
    return words >= _FEWEST_IN_A_PARAGRAPH and bool(
        is_statement or "(" in text[: dateline_end(text)]
    )


def _paragraphs(story: str) -> Iterator[tuple[int, int, str]]:
    """Where each starts and ends, and its first words. A single line break may be hard wrapping."""
    lines = (
        (match.start(), match.end(), " ".join(match[0][:MAX_CHARACTERS].split()))
        for match in _LINE.finditer(story, 0, MAX_SCANNED)
    )
    first, last, text = 0, 0, ""
    for (_, _, above), (start, end, line) in pairwise([(0, 0, ""), *lines, (0, 0, "")]):
        line *= not _RULE.fullmatch(line)
        if text and (not line or _breaks_between(above, line)):
            yield first, last, text
            text = ""
        if line:
            first, last = (first if text else start), end
            text = f"{text} {line}".lstrip()[:MAX_CHARACTERS]


def _breaks_between(line: str, following: str) -> bool:
    """Whether a line is no part of the sentence in the next one."""
    if _FURNITURE.match(line) and not following[0].islower():
        return True
    if _RUNS_ON.search(line) or not re.match(OPENS, following):
        return False
    if (
        _BYLINE.match(line)
        or _BYLINE.match(following)
        or "(" in following[: dateline_end(following)]
    ):
        return True
    if _ENDS_SENTENCE.search(line):
        return False
    had_room = len(line) + len(following.split()[0]) < 0.8 * len(following)
    return bool(_OPENER.match(following)) or (had_room and not line.lower().endswith("ed"))
