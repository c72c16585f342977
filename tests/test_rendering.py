import pytest

from sba_runtime.rendering import render
from sba_runtime.vocabulary import SPECIAL_WORDS, Vocabulary, fold

VOCABULARY = Vocabulary([*SPECIAL_WORDS, *"says police the U.S. , : 's ' \" ( )".split()], [], [])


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
        ("Police Academy will shut", "shut police academy", "Shut Police Academy"),
        ('He called it "a farce" today', '" a farce " , police says', '"A farce", police says'),
        ("He called it “a farce” today", 'it “ farce "', "It “farce”"),
        ('He called it "a farce" today', 'called " a farce', "Called a farce"),
        ("The workers' union (WU) won", "workers ' union ( wu ) won", "Workers' union (WU) won"),
        ("The workers' union (WU) won", ", union ( ) won )", "Union won"),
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
