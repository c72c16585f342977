"""A figure must keep its scale, its sign, its unit and what it counts."""

from itertools import islice, takewhile

from ..rules import UNITS
from .english import FUNCTION_WORDS, forms, stem, words
from .quantities import is_figure, is_part_of_a_quantity, splits_quantity
from .senses import CASUALTIES, FALLS, RISES
from .source import Overlay, Tree

_MEASURES = UNITS | forms(
    """dollar dlr cent ct euro pound stg sterling pence penny yen yuan renminbi won rupee franc mark
    peso rouble ruble rand real reais lira lire krona kronor krone kroner crown dinar dirham riyal
    rial shekel baht ringgit rupiah dong naira shilling zloty forint hryvnia bitcoin crore lakh
    per percentage basis point degree celsius fahrenheit second minute hour day week month year
    decade century time km kilometer kilometre mile meter metre cm centimeter centimetre mm
    millimeter millimetre foot feet inch yard acre hectare square cubic kg kilo kilogram gram
    milligram mg ton tonne metric ounce lb liter litre gallon barrel bushel mph kph km/h knot watt
    kilowatt megawatt gigawatt volt byte megabyte gigabyte terabyte magnitude carat calorie"""
)
_SAME_MEASURE = {"pct": "percent", "mln": "million", "bln": "billion", "bn": "billion"}
_SIGNS = words("minus negative rs rs. dlrs usd eur gbp magnitude no.")
"""Words that are part of the figure after them."""
_BOUNDS = words("about around nearly almost some roughly just more less than at least over under")
_ENDS_OF_A_CHANGE = words("from to by")
_OTHER_DOLLARS = words("australian canadian hong kong singapore new zealand taiwan")
_ANY_DOLLAR_OR_FRANC = words("u.s. us swiss")


def figure_fault(headline: Overlay) -> str | None:
    """What is wrong with the first figure that differs from the source's."""
    if not any(map(is_part_of_a_quantity, headline.keys)):
        return None
    keys = headline.tree.keys
    if splits_quantity(headline.keys, keys):
        return "number split"
    for index, key in enumerate(headline.keys):
        if not is_figure(key):
            if key in UNITS and index == 0 and keys[0] != key:
                return "figure dropped from its unit"
            continue
        places = [place for place, each in enumerate(keys) if each == key]
        faults = [_fault(headline, index, place) for place in places] or ["figure added"]
        if all(faults):
            return faults[0]
    return None


def _fault(headline: Overlay, index: int, place: int) -> str | None:
    tree = headline.tree
    sign = tree.key(place - 1)
    if (sign in _SIGNS) != (headline.key(index - 1) in _SIGNS):
        return "sign changed"
    measures = _measures(tree.keys, place)
    if _measures(headline.keys, index) != measures:
        return "unit changed"
    after = index + 1 + len(measures)
    if after < len(headline.keys) and _is_other_noun(headline, after, place):
        return "figure moved to another noun"
    ours, theirs = _lead_in(headline.keys, index), _lead_in(tree.keys, place)
    changed = ours in _ENDS_OF_A_CHANGE or ours in RISES or ours in FALLS
    if changed and ours != theirs and {ours, theirs} & {"from", "to"} and _is_amount(tree, place):
        return "figure given another role"
    return "casualties mixed up" if _swaps_casualties(headline, index, place) else None


def _measures(keys: list[str], place: int) -> list[str]:
    """The words after a figure that say how much it is: "million euros", "percentage points"."""
    found: list[str] = []
    for at, key in enumerate(keys[place + 1 :], place + 1):
        is_country = key in _OTHER_DOLLARS and "dollar" in "".join(keys[at : at + 3])
        if is_country or (key in _MEASURES and (key != "per" or not found)):
            found.append(stem(_SAME_MEASURE.get(key, key)))
        elif key not in _ANY_DOLLAR_OR_FRANC:
            break
    return found


def _is_other_noun(headline: Overlay, index: int, figure: int) -> bool:
    """Whether a word belongs to what another figure counts."""
    tree, place = headline.tree, headline.draft.places[index]
    if place is None or headline.keys[index] in FUNCTION_WORDS or tree.is_verb(place):
        return False
    counted = tree.heads[place] if tree.labels[place] in ("amod", "compound") else place
    numbers = tree.dependents(counted, ("nummod",))
    own = {figure, *tree.above(figure)}
    return bool(numbers) and own.isdisjoint(numbers) and not 0 < place - figure <= 2


def _lead_in(keys: list[str], place: int) -> str:
    return next((key for key in reversed(keys[:place]) if key not in _BOUNDS), "")


def _is_amount(tree: Tree, place: int) -> bool:
    """Whether a figure says where a change starts or ends, or how large it is."""
    return any(tree.keys[head] in RISES or tree.keys[head] in FALLS for head in tree.above(place))


def _swaps_casualties(headline: Overlay, index: int, place: int) -> bool:
    tree = headline.tree
    near = [headline.key(at) for at in (index + 1, index - 1, index + 2, index + 3)]
    if headline.key(index - 1) in _BOUNDS:
        near.insert(1, _lead_in(headline.keys, index))
    ours = next((CASUALTIES[key] for key in near if key in CASUALTIES), None)
    if ours is None:
        return False
    # "left 12 people dead", or else the nearest verb above.
    phrase = takewhile(lambda key: key not in ("and", ","), tree.keys[place + 1 : place + 3])
    verbs = [tree.keys[head] for head in tree.above(place) if tree.is_verb(head)]
    around = [tree.key(place + 1), *verbs[:1], *phrase]
    if theirs := [CASUALTIES[key] for key in around if key in CASUALTIES]:
        return theirs[0] != ours
    # Neither says what happened to these, so the word must not be another figure's.
    return any(
        CASUALTIES.get(tree.keys[verb]) == ours and verb not in tree.above(place)
        for other, key in enumerate(tree.keys)
        if other != place and is_figure(key)
        for verb in islice(tree.above(other), 2)
    )
