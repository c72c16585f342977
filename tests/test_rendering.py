import pytest

from sba_runtime import Token
from sba_runtime.rendering import render
from sba_runtime.vetting import is_sound
from sba_runtime.vocabulary import SPECIAL_WORDS, Vocabulary, fold

VOCABULARY = Vocabulary(
    [*SPECIAL_WORDS, *"says police it target the U.S. , : 's ' \" ( )".split()], [], [], ["miners"]
)


@pytest.mark.parametrize(
    ("source", "words", "expected"),
    [
        ("Sales of the iPhone rose 4.2% to $3.5 bn", "iphone rose 4.2%", "iPhone rose 4.2%"),
        (
            "Then sales at McBride's shop rose",
            "sales rose , mcbride says",
            "Sales rose, McBride says",
        ),
        ("A plan from Peru failed", "peru 's plan : u.s. says", "Peru's plan: U.S. says"),
        ("Police say a man fled", "man fled , police say", "Man fled, police say"),
        ("Miners say a shaft fell", "shaft fell , miners say", "Shaft fell, miners say"),
        ("Bora Bora opens to us to fly", "bora bora opens to to us", "Bora Bora opens to us"),
        ("Police Academy will shut", "shut police academy", "Shut Police Academy"),
        ('He called it "a farce" today', '" a farce " , police says', '"A farce", police says'),
        ("He called it “a farce” today", 'it “ farce "', "It “farce”"),
        ('He called it "a farce" today', 'called " a farce', "Called a farce"),
        ("The workers' union (WU) won", "workers ' union ( wu ) won", "Workers' union (WU) won"),
        ("The workers' union (WU) won", ", union ( ) won )", "Union won"),
        ("The workers' union (WU) won", "workers union won", "Workers' union won"),
        ("Acme <ACM> will close", "acme < acm", "Acme ACM"),
        ('Ames spoke. "It was bad."', "ames says it was bad", "Ames says it was bad"),
        ("Target misled them, a suit claims", "suit says target misled", "Suit says Target misled"),
        ("BANK LIFTS ITS RATE", "bank says", "BANK SAYS"),
        ("bank lifts its rate", "u.s. bank", "u.s. bank"),
        ("An apple grower sued Apple Inc today", "grower sued apple inc", "Grower sued Apple Inc"),
    ],
)
def test_headlines_read_as_print(parser, source, words, expected):
    (parsed,) = parser.parse([source])
    copy_ids = VOCABULARY.copy_ids(parsed.words, VOCABULARY.word_ids(parsed.words))
    known = {key: index for index, key in enumerate(VOCABULARY.keys)}
    known |= dict(zip(map(fold, parsed.words), copy_ids, strict=True))
    ids = [known[fold(word)] for word in words.split()]
    assert render(ids, parsed, copy_ids, VOCABULARY, uses_spaces=True)[0] == expected


@pytest.mark.parametrize(
    ("headline", "sound"),
    [
        ("Peru 's 10 percent tariff", True),
        ("tariff on $300 billion", True),
        ("tariff on $300", False),
        ("10 billion tariff", False),
        ("two million cars", False),
        ("two cars", True),
        ("tariff hits the", False),
        ("tariff hits Peru 's", False),
        ("us 's tariff", False),
        ("US 's tariff", True),
    ],
)
def test_vetting(parser, headline, sound):
    (parsed,) = parser.parse(["Peru's 10 percent tariff hit $300 billion in goods and two cars"])
    spans = dict(zip(parsed.words, parsed.spans, strict=True))
    assert is_sound([Token(word, spans.get(word)) for word in headline.split()], parsed) == sound


@pytest.mark.parametrize(
    ("source", "headline", "sound"),
    [
        ("The union did not accept the offer, and will strike.", "union accepts offer", False),
        ("The union didn't accept the offer, and will strike.", "union accepts offer", False),
        ("The union did not accept the offer, and will strike.", "union rejects offer", True),
        ("The union did not accept the offer, and will strike.", "union won't accept offer", True),
        ("The union did not accept the offer, and will strike.", "union to strike", True),
        ("The water is not safe, officials said.", "water safe", False),
    ],
)
def test_a_negated_word_needs_its_negation(parser, source, headline, sound):
    tokens = [Token(word, None) for word in headline.split()]
    assert is_sound(tokens, parser.parse([source])[0]) == sound


@pytest.mark.parametrize(
    ("headline", "sound"),
    [
        ("Bora Bora opens", True),
        ("Bora Bora Bora opens", False),
        ("Bora opens to ships to planes", True),
        ("opens to the ships to the planes", False),
    ],
)
def test_nothing_is_said_twice(parser, headline, sound):
    (parsed,) = parser.parse(["Bora Bora opens to the ships and to the planes, Bora says"])
    assert is_sound([Token(word, None) for word in headline.split()], parsed) == sound
