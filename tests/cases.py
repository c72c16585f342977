"""Model-written cases: a headline that matches `if` must match `then`, or its kind's markers."""

import json
import re

_NEGATION = r"""\b(not|no|never|none|nobody|nothing|neither|nor|without|yet\ to|cannot|unable
    |unlikely|fail\w*|reject\w*|refus\w*|den(y|ies|ied|ial)|declin\w*|rule[sd]?\ out|block\w*)\b
    |n['\u2019]t"""
MARKERS = {
    "negation": _NEGATION,
    "denial": _NEGATION,
    "hedge": r"""\b(may|might|could|consider\w*|mull\w*|weigh\w*|possib\w*|talks|eye\w*|seek\w*
        |plan\w*|propos\w*|threat\w*|warn\w*|if|unless|likely|expect\w*|urge\w*|wants?|calls?
        |reportedly)\b""",
    "allegation": r"""\b(alleg\w*|accus\w*|suspect\w*|suspicion|charg\w*|claim\w*|says?|said
        |probe\w*|arrest\w*|held|trial|sue[sd]?|suit|lawsuit)\b""",
}


def read_cases(path):
    return [json.loads(line) for line in path.read_text(encoding="utf-8").splitlines()]


def holds(case, headline):
    if not re.search(case["if"], headline, re.IGNORECASE):
        return bool(headline)
    if "then" in case:
        return bool(re.search(case["then"], headline, re.IGNORECASE))
    return bool(re.search(MARKERS[case["kind"]], headline, re.IGNORECASE | re.VERBOSE))
