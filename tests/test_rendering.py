import pytest

from sba_runtime.rendering import Renderer
from sba_runtime.spelling import fold
from sba_runtime.vocabulary import SPECIAL_WORDS, Vocabulary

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
        (
            "Japan and South Korea opened talks",
            "japan south korea opened talks",
            "Japan, South Korea opened talks",
        ),
        ("BANK LIFTS ITS RATE", "bank says", "BANK SAYS"),
        ("bank lifts its rate", "u.s. bank", "u.s. bank"),
        ("An apple grower sued Apple Inc today", "grower sued apple inc", "Grower sued Apple Inc"),
    ],
)
def test_headlines_read_as_print(parser, source, words, expected):
    (parsed,) = parser.parse([source])
    copy_ids = VOCABULARY.copy_ids(parsed.keys, VOCABULARY.word_ids(parsed.words))
    known = {key: index for index, key in enumerate(VOCABULARY.keys)}
    known |= dict(zip(map(fold, parsed.words), copy_ids, strict=True))
    ids = [known[fold(word)] for word in words.split()]
    assert Renderer(VOCABULARY).render(ids, parsed, copy_ids).text == expected


def test_a_word_that_the_source_has_once_is_copied_once(parser):
    (parsed,) = parser.parse(["Miners shut the shaft"])
    miners, shut, the, shaft = ids = VOCABULARY.copy_ids(
        parsed.keys, VOCABULARY.word_ids(parsed.words)
    )
    draft = Renderer(VOCABULARY).render([the, miners, shut, the, shaft], parsed, ids)
    assert draft.places == [None, 0, 1, 2, 3]
