"""Recognise what a news agency puts before and after a story's first sentence."""

import re

_AGENCIES = (
    "AP|AFP|Reuters|UPI|Xinhua|Bloomberg|CNN|PTI|IANS|ANI|dpa|Kyodo|Yonhap|AAP|ANSA|EFE|TASS"
)
_CITIES = "|".join(
    """Abu_Dhabi Abuja Accra Amman Amsterdam Ankara Athens Atlanta Auckland Baghdad Bangalore
    Bangkok Beijing Beirut Bengaluru Berlin Bogota Boston Brasilia Brussels Budapest
    Buenos_Aires Cairo Canberra Cape_Town Caracas Chennai Chicago Colombo Copenhagen Dallas
    Damascus Delhi Denver Detroit Dhaka Doha Dubai Dublin Edinburgh Frankfurt Gaza Geneva
    Hanoi Havana Helsinki Hong_Kong Houston Hyderabad Islamabad Istanbul Jakarta Jerusalem
    Johannesburg Kabul Karachi Kathmandu Kiev Kolkata Kuala_Lumpur Kyiv Lagos Lahore Lima
    Lisbon London Los_Angeles Lucknow Madrid Manila Melbourne Mexico_City Miami Milan Montreal
    Moscow Mumbai Munich Nairobi New_Delhi New_York Oslo Ottawa Paris Philadelphia Prague Pune
    Riyadh Rome San_Francisco Santiago Seattle Seoul Shanghai Singapore Stockholm Sydney
    Taipei Tehran Tel_Aviv The_Hague Tokyo Toronto Vancouver Vienna Warsaw Washington
    Wellington Zurich""".split()
).replace("_", " ")
OPENS = r"""(?=[^\Wa-zß-ÿ_]|["'\u201c\u2018$£€]|[a-z]+[A-Z])"""
"""What a sentence can start with."""
# Not the dash of "US-China", "June 3-5" or "-300".
_DASH = r"(?:--+|[\u2014\u2015_]|[-\u2013](?= )|(?<=[ )])[-\u2013](?!\d))"
_MONTH = r"(?i:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[A-Za-z]{0,6}\.?"
DATE = rf"(?:{_MONTH} \d\d?|\d\d? {_MONTH})(?:,? \d{{4}})?"
_CAPITALS = r"[^\W\da-zß-ÿ_][^\s\da-zß-ÿ,:()_\u2013\u2014]{0,20}"
_NAME = r"[^\W\da-zß-ÿ_][^\s\d,:()_\u2013\u2014]{0,20}"
_PLACE = rf"{_NAME}(?: (?:{_NAME}|d[aeo]l?|es|al|upon|on|and|of|\[{_NAME})){{0,3}}"
_REGION = rf", {_PLACE}(?:, {_PLACE})?"
_WHERE_AND_WHEN = rf"(?:{_PLACE}(?:{_REGION})?,? ?)?(?:{DATE},? ?)?"
_TAG = rf"(?:\((?:{_NAME}|\w+(?:/\w+)+)(?: [^\s()]+){{0,3}}\)|/\w+(?:-\w+)?/)"

_CERTAIN = [
    rf"{_WHERE_AND_WHEN}\((?i:{_AGENCIES})\) ?(?:{_DASH}|:|{OPENS})",  # Oslo (CNN)
    r"(?:(?:UPDATE|WRAPUP) \d+|CORRECTED|REFILE|EXCLUSIVE) ?-",
    rf"(?:BREAKING(?: NEWS)?|EXCLUSIVE|UPDATED?|URGENT) ?(?::|{_DASH})",
    rf"By {_NAME} {_NAME},? (?:Associated Press|AP|Reuters)(?: Writer)? {OPENS}",
    rf"By {_NAME} {_NAME} ?{_DASH} ?{OPENS}",
]
_LIKELY = [
    rf"{_WHERE_AND_WHEN}{_DASH}?{_TAG} ?(?:{_DASH}|:)",  # OSLO, May 4 (Wire) -
    rf"(?:{_PLACE}(?:{_REGION})?,? )?\(?{DATE}\)? ?(?:{_DASH}|:)",  # Oslo, May 4:
    rf"(?i:{_AGENCIES}) ?{_DASH}",
    rf"\[[^\]]*{DATE}[^\]]*\]",
    rf"{_PLACE}{_REGION} ?(?:{_DASH}|:)",
    rf"(?i:{_CITIES}) ?(?:{_DASH}|:|\. )",  # Another name before a colon may be a speaker's.
    rf"(?P<bare>{_CAPITALS}(?: {_CAPITALS}){{0,3}}) ?{_DASH}",
]
_DATELINE = re.compile(rf"(?:{'|'.join(_CERTAIN)}) ?|(?P<likely>{'|'.join(_LIKELY)}) ?{OPENS}")
# Every dateline has a mark before its first ordinary word. Most texts fail this at once.
_MAY_HAVE_ONE = re.compile(r"By |(?:(?! [a-z]{5}).)*?[-(\[:_/.\u2013\u2014\u2015]")
_LONGEST = 100
_CLOSING_DASH = re.compile(rf" ?{_DASH} ?[a-z]")
_VERDICT = re.compile(r"(?i:false|fake|true|rumou?r|claim|fact|myth|opinion|satire|unconfirmed)\b")
SIGN_OFF = re.compile(
    rf" (?:\((?i:{_AGENCIES}|(?:reporting|writing|editing) by [^()]*)\)"
    rf"|[-\u2013\u2014]+ ?(?:{_AGENCIES}))$"
)


def dateline_end(text: str) -> int:
    """Where the story starts in a cleaned text."""
    start = 0
    while _MAY_HAVE_ONE.match(opening := text[start : start + _LONGEST]):
        found = _DATELINE.match(opening)
        if not found or start + found.end() == len(text):
            break
        if found["likely"] and _is_part_of_the_story(found, text[start + found.end() :]):
            break
        start += found.end()
    return start


def _is_part_of_the_story(found: re.Match[str], rest: str) -> bool:
    opening = found[0]
    if _VERDICT.search(opening):
        return True
    if rest.isupper():  # With no case to go by: "MAN DIES IN FIRE - POLICE".
        return (found["bare"] or "").count(" ") > 1
    # "Anna Berg, Oslo's mayor - Norway's best skier - won". A lone acronym is as often a subject.
    in_capitals = opening.split()[0].strip(",").isupper() and len(found["bare"] or opening) > 4
    return not in_capitals and bool(_CLOSING_DASH.search(rest))
