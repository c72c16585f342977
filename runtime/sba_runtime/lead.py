"""Find the sentence that a story starts with, behind its title, byline and dateline."""

import re
from itertools import pairwise

from .cleaning import MAX_SCANNED, CleanText, clean

_FEWEST_WORDS = 6  # A shorter opening, like "It is over.", is read with the sentence after it.
_MOST_LINES_ABOVE = 8

_AGENCIES = "AP|AFP|Reuters|UPI|Xinhua|Bloomberg|CNN|PTI|IANS|dpa|Kyodo|Yonhap|AAP|ANSA|EFE|TASS"
_DASH = r"(?:--+|[\u2013\u2014\u2015_]|-(?= )|(?<=[ )])-)"
_MONTH = r"(?i:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[A-Za-z]{0,6}\.?"
_DATE = rf"(?:{_MONTH} \d\d?|\d\d? {_MONTH})(?:,? \d{{4}})?"
_CAPITALS = r"[^\W\da-zß-ÿ_][^\s\da-zß-ÿ,:()_\u2013\u2014]*"
_NAME = r"[^\W\da-zß-ÿ_][^\s\d,:()_\u2013\u2014]*"
_PLACE = rf"{_NAME}(?: (?:{_NAME}|d[aeo]l?|es|al|upon|on|and|of)){{0,3}}"
_REGION = rf"(?:, {_PLACE}){{0,2}}"
_TAG = rf"(?:\({_NAME}(?: [^\s()]+){{0,3}}\)|/\w+(?:-\w+)?/)"
_OPENS = r"""(?=[^\Wa-zß-ÿ_]|["'\u201c\u2018$£€]|[a-z]+[A-Z])"""
_WHERE_AND_WHEN = rf"(?:{_PLACE}{_REGION},? ?)?(?:{_DATE},? ?)?"
_DATELINES = [
    rf"{_WHERE_AND_WHEN}{_DASH}?{_TAG} ?(?:{_DASH}|:)",  # OSLO, May 4 (Wire) -
    rf"{_WHERE_AND_WHEN}\((?i:{_AGENCIES})\)(?= ?{_OPENS})",  # Oslo (CNN)
    rf"(?:{_PLACE}{_REGION},? )?\(?{_DATE}\)? ?(?:{_DASH}|:)",  # Oslo, May 4:
    rf"(?i:{_AGENCIES}) ?{_DASH}",  # AP -
    rf"(?:UPDATE|WRAPUP) \d+-|(?:BREAKING(?: NEWS)?|EXCLUSIVE|UPDATED?|URGENT) ?(?::|{_DASH})",
]
_DATELINE = re.compile(f"(?:(?:{'|'.join(_DATELINES)}) ?)+")
# A place alone looks like a subject before an aside, or like a speaker: "NASA: Probe lands".
_BARE_DATELINE = re.compile(
    rf"(?:{_PLACE}{_REGION} ?{_DASH}(?!.*{_DASH})"
    rf"|{_CAPITALS}(?: {_CAPITALS}){{0,3}}{_REGION} ?{_DASH}(?=.*[a-z])"
    rf"|(?=[^:]{{5}}){_CAPITALS}(?: {_CAPITALS}){{0,2}}{_REGION}:(?=.*[a-z].*[.!?]))"
    rf" ?{_OPENS}"
)
_MAY_HAVE_DATELINE = re.compile(r"[(:_/\u2013\u2014\u2015]|- | -|--|\d-")
_DATELINE_CHARACTERS = 80
_SIGN_OFF = re.compile(
    rf" (?:\((?i:{_AGENCIES}|(?:reporting|writing|editing) by [^()]*)\)|{_DASH} ?(?:{_AGENCIES}))$"
)

_STOP = re.compile(rf"""[.!?]["'\u201d\u2019)]* {_OPENS}""")
_ABBREVIATION = re.compile(
    r"""[("'\u201c]?(?:[^\W\d]|(?:\w{1,2}\.)+\w|mrs?|ms|messrs|dr|prof|st|mt|ft|gen|lt|col|maj|sgt
    |cpl|pvt|pfc|spc|capt|cmdr|adm|brig|gov|sens?|reps?|rev|hon|pres|supt|det|insp|atty|jr|sr|co|cos
    |corp|inc|ltd|plc|bros|dept|univ|assn|ave|blvd|rd|nos?|vs?|etc|approx|rs|jan|feb|mar|apr|jun|jul
    |aug|sept?|oct|nov|dec|ala|ariz|ark|calif|colo|conn|del|fla|ga|ill|ind|kan|ky|la|md|mass|mich
    |minn|miss|mo|mont|neb|nev|okla|ore|pa|tenn|tex|va|vt|wash|wis|wyo)\.""",
    re.VERBOSE | re.IGNORECASE,
)
_OPENER = re.compile(r"(?i:the|an?|it|its|he|she|they|we|this|that|but|there|his|her|their) ")
_LINE = re.compile(r"[^\r\n]*(?:\r\n?|\n|$)")
_ENDS_SENTENCE = re.compile(r"""[.!?]["'\u201d\u2019)]*$""")
_RUNS_ON = re.compile(r"(?:[,-]|\b(?:an?|the|and|or|of|to|in|on|at|by|for|from|with|that|said))$")
_BYLINE = re.compile(
    rf"(?:By|BY|Written by|Published|Updated|Posted):? (?:{_NAME} {_NAME}|{_DATE})"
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
    start = _dateline_end(text)
    sign_off = _SIGN_OFF.search(text, start) if not text.endswith(".") else None
    last = sign_off.start() if sign_off else len(text)
    end = _sentence_end(text, start, last)
    if start == 0 and end == len(text) and not unread:
        return source
    return source.part(start, end, truncated=source.truncated or unread or end < last)


def _dateline_end(text: str) -> int:
    if not _MAY_HAVE_DATELINE.search(text, 0, _DATELINE_CHARACTERS):
        return 0
    found = _DATELINE.match(text)
    if not found and (found := _BARE_DATELINE.match(text)):
        # With no case to go by, more than two words are a clause: "MAN DIES IN FIRE - POLICE".
        is_clause = text.isupper() and found[0].split(",")[0].count(" ") > 3
        if is_clause or text.count(" ", found.end()) < _FEWEST_WORDS - 1:
            return 0
    return found.end() if found and found.end() < len(text) else 0


def _sentence_end(text: str, start: int, last: int) -> int:
    for stop in _STOP.finditer(text, start, last):
        word = text[text.rfind(" ", 0, stop.start()) + 1 : stop.start() + 1]
        unsure = _ABBREVIATION.fullmatch(word) or word.endswith(("!", ".."))  # "Yahoo! Inc."
        if unsure and not _OPENER.match(text, stop.end()):
            continue
        if text.count(" ", start, stop.end()) >= _FEWEST_WORDS:
            return stop.end() - 1
    return last


def _first_paragraph(story: str) -> tuple[int, int]:
    """The first paragraph that is no heading. A single line break may be hard wrapping."""
    matches = _LINE.finditer(story, 0, MAX_SCANNED)
    lines = [(match.start(), match.end(), " ".join(match[0].split())) for match in matches]
    width = max(len(line) for _, _, line in lines)
    paragraphs: list[tuple[int, int, str]] = []
    for (_, _, above), (start, end, line) in pairwise([(0, 0, ""), *lines]):
        if line and above and not _is_heading(above, line, width):
            first, _, text = paragraphs[-1]
            paragraphs[-1] = first, end, f"{text} {line}"
        elif line:
            paragraphs.append((start, end, line))
    for start, end, text in paragraphs[:_MOST_LINES_ABOVE]:
        is_prose = _ENDS_SENTENCE.search(text) or _STOP.search(text) or _DATELINE.match(text)
        is_question = text.endswith("?") and len(paragraphs) > 1
        long_enough = text.count(" ") >= _FEWEST_WORDS - 1
        if is_prose and long_enough and not is_question and not _BYLINE.match(text):
            return start, end
    return 0, len(story)


def _is_heading(line: str, following: str, width: int) -> bool:
    """Whether a line is no part of the sentence in the next one."""
    if _BYLINE.match(line) or _BYLINE.match(following) or _DATELINE.match(following):
        return True
    if _RUNS_ON.search(line) or _ENDS_SENTENCE.search(line) or not re.match(_OPENS, following):
        return False
    had_room = len(line) + len(following.split()[0]) < 0.8 * width
    return had_room or (not following.isupper() and bool(_OPENER.match(following)))
