"""Each check, on a true headline and on a false one of the same sentence."""

import pytest

from sba_runtime.clause import cut_clause
from sba_runtime.rendering import Draft, find_places
from sba_runtime.spelling import fold_all
from sba_runtime.vetting import Vetter
from sba_runtime.vetting.english import stem

CASES = {
    "The union did not accept the offer, and will strike.": {
        "union accepts offer": "negation dropped",
        "union rejects offer": None,
        "union won't accept offer": None,
        "union to strike": None,
        "union does not accept offer , won't strike": "negation added",
    },
    "The union didn\u2019t accept the pay offer.": {
        "union accepts pay offer": "negation dropped",
        "union welcomes pay offer": "negation dropped",
    },
    "The water is not safe, officials said.": {
        "water safe": "negation dropped",
        "water not safe": None,
    },
    "The bank will pay no dividend this year.": {
        "bank to pay dividend": "negation dropped",
        "bank to pay no dividend": None,
    },
    "The minister did not deny that she took the money.": {
        "minister denies she took money": "negation dropped",
        "minister does not deny she took money": None,
    },
    "The city has scrapped plans to build a stadium.": {
        "city plans to build stadium": "negation dropped",
        "city delays plans to build stadium": "negation dropped",
        "city drops plans to build stadium": None,
    },
    "The council approved the budget on Monday.": {"council rejects budget": "negation added"},
    "The airline may cut 300 jobs, it said.": {
        "airline cuts 300 jobs": "hedge dropped",
        "airline to cut 300 jobs": "hedge dropped",
        "airline could cut 300 jobs": None,
    },
    "The government backed away from plans to raise the tax.": {
        "government backs plans to raise tax": "negation dropped",
        "government backs away from plans to raise tax": None,
    },
    "Nobody was killed in the crash.": {"nobody killed in crash": None},
    "Not all passengers survived the crash.": {"passengers survive crash": "negation dropped"},
    "There is little evidence that masks stop flu.": {"masks stop flu": "negation dropped"},
    "Two jets almost collided over the city.": {"two jets collide": "hedge dropped"},
    "Will the bank cut its rates next week?": {"bank to cut rates": "hedge dropped"},
    "FALSE: The mayor took bribes from a builder.": {"mayor took bribes": "allegation dropped"},
    "One in four adults earns 2 000 euros, or half a million crowns.": {
        "four adults": "number split",
        "adults earn 000 euros": "number split",
        "adults earn a million crowns": "number split",
        "one in four adults earns 2 000 euros": None,
    },
    "The minister said that the talks with Acme (ACM) failed.": {
        "minister says talks with Acme": "unfinished",
        "talks with Acme ACM failed": "repetition",
        "minister says talks failed": None,
    },
    "The president called on all nations to fight terrorism and to hold talks.": {
        "president calls for terrorism": "verb dropped",
        "president calls for talks": None,
    },
    "She denied that she had struck a deal, but said her party had held talks.": {
        "she denies talks": "negation added",
        "she denies deal": None,
    },
    "Berg beat Holm in a second-round match at the Masters.": {"Berg wins Masters": "event added"},
    "The regulators cleared the merger.": {
        "regulators clears merger": "wrong verb form",
        "regulators clear merger": None,
    },
    "The state will spend its surplus on rail links.": {
        "state to spend rail links": "object changed"
    },
    "Lightning possibly started the blaze that gutted a warehouse.": {
        "lightning sparks blaze that gutted warehouse": "hedge dropped",
        "blaze gutted warehouse": None,
    },
    "Unconfirmed reports said that soldiers had seized the port.": {
        "soldiers seize port": "hedge dropped"
    },
    "Officers seized the cocaine, prosecutors said.": {"officers seize cocaine": None},
    "The clerk stole the money, prosecutors said.": {"clerk stole money": "allegation dropped"},
    "The navy is considering building a carrier.": {
        "navy may building carrier": "wrong verb form",
        "navy considers building carrier": None,
    },
    "The airline may not cut its fares.": {"airline won't cut fares": "hedge dropped"},
    "The port reopened in May after repairs.": {"port reopens after repairs": None},
    "Drivers will strike if the talks fail.": {
        "drivers to strike": "hedge dropped",
        "drivers to strike if talks": "unfinished",
        "drivers to strike if talks fail": None,
    },
    "The firm plans to close its plant.": {
        "firm closes plant": "intention dropped",
        "firm to close plant": None,
    },
    "The clerk allegedly stole the money, police said.": {
        "clerk stole money": "allegation dropped",
        "clerk says he stole money": "allegation dropped",
        "police say clerk stole money": None,
    },
    "The firm underpaid its drivers, a lawsuit claims.": {
        "firm underpaid drivers": "allegation dropped",
        "lawsuit claims firm underpaid drivers": None,
    },
    "The actor pretended that he owned the castle.": {
        "actor owned castle": "governing word dropped"
    },
    "Peru's 10 percent tariff hit $300 billion in goods and two cars": {
        "Peru 's 10 percent tariff": None,
        "tariff on $300 billion": None,
        "$300 tariff": "unit changed",
        "10 billion tariff": "unit changed",
        "two million cars": "unit changed",
        "tariff on 11 cars": "figure added",
        "two cars": None,
        "tariff hits the": "unfinished",
        "tariff hits Peru 's": "unfinished",
        "us 's tariff": "no owner",
        "US 's tariff": None,
    },
    "The firm won an order worth 40 million euros as the mercury fell to minus 12 degrees.": {
        "firm wins 40 million order": "unit changed",
        "firm wins 40 million euro order": None,
        "mercury falls to 12 degrees": "sign changed",
    },
    "Profit fell to $18 million from $31 million.": {
        "profit falls $18 million": "figure given another role",
        "profit falls to $31 million": "figure given another role",
        "profit falls to $18 million": None,
        "profit rises": "sense reversed",
    },
    "The storm killed 12 people and injured 85.": {
        "storm kills 85": "casualties mixed up",
        "85 dead in storm": "casualties mixed up",
        "storm kills 12 , injures 85": None,
    },
    "A bomb damaged a pipeline in the north.": {"bomb kills pipeline": "event added"},
    "A man stabbed a woman to death on a bus.": {
        "man stabbed to death on bus": "voice changed",
        "woman stabbed to death on bus": None,
    },
    "The senator's son was arrested on Friday.": {"senator arrested": "subject changed"},
    "Anna Berg met Carl Holm in South Korea.": {
        "Anna Holm in South Korea": "name changed",
        "Berg meets Holm in Korea": "name changed",
        "Berg meets Holm in South Korea": None,
    },
    "Bora Bora opens to the ships and to the planes, Bora says": {
        "Bora Bora opens": None,
        "Bora Bora Bora opens": "repetition",
        "Bora opens to ships to planes": None,
        "opens to the ships to the planes": "repetition",
    },
}


@pytest.mark.parametrize(
    ("source", "headline", "fault"),
    [(source, *case) for source, cases in CASES.items() for case in cases.items()],
)
def test_faults(parser, source, headline, fault):
    (sentence,) = parser.parse([source])
    words = headline.split()
    draft = Draft(headline, words, find_places(fold_all(words), sentence.keys))
    assert Vetter(sentence).fault(draft) == fault


@pytest.mark.parametrize(
    "words",
    [
        "deny denies denied",
        "cut cuts cutting",
        "pay paid pays",
        "close closed closing",
        "miss missed",
    ],
)
def test_inflections_share_a_stem(words):
    assert len(set(map(stem, words.split()))) == 1


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        (
            "The board, which met on Monday, did not approve the sale, a spokesman said.",
            "board did not approve the sale",
        ),
        (
            "After a long debate, the council may close two schools in the north of the city "
            "because too few children live there.",
            "council may close two schools in the north of the city",
        ),
    ],
)
def test_a_clause_is_cut_with_its_qualifier(parser, source, expected):
    (sentence,) = parser.parse([source])
    places = cut_clause(Vetter(sentence), lambda _: True)
    assert " ".join(sentence.words[place] for place in places) == expected
