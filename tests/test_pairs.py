"""Pairs in tables and in parallel files, as people save them."""

import csv
import random

import pytest

from helpers import read_pairs
from sba_runtime import InputError
from sba_train.pairs import PairFile

PAIRS = [
    ('"We won," Zelmora said; twice.', "Zelmora wins"),
    ("Café opens\nat last.", "Café, opens"),
]
COMMAS = '"""We won,"" Zelmora said; twice.",Zelmora wins\n"Café opens\nat last.","Café, opens"\n'


def texts(pairs):
    return [(pair.source, *pair.targets) for pair in pairs]


def rows_of(path, content):
    path.write_text(content, encoding="utf-8")
    return list(PairFile(path).rows())


@pytest.mark.parametrize("delimiter", ",;\t")
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_spreadsheets_export(tmp_path, delimiter, encoding):
    with (tmp_path / "a.txt").open("w", encoding=encoding, newline="") as file:
        above = [["Archive, 2020", "", ""], [], ["Id", " Title", "LEAD "]]
        rows = [[7, target, source] for source, target in PAIRS]
        csv.writer(file, delimiter=delimiter).writerows([*above, *rows, ["", "", ""]])
    pairs = read_pairs(tmp_path / "a.txt", source_column="lead", target_column="title")
    assert texts(pairs) == PAIRS
    assert [pair.line for pair in pairs] == [4, 5]


@pytest.mark.parametrize(
    "content",
    [f"sep=,\nsource,target\n{COMMAS}", f"source, target\n{COMMAS}\ufeffsource, target\n"],
)
def test_other_forms_of_csv(tmp_path, content):
    (tmp_path / "a.csv").write_text(content, encoding="utf-8")
    assert texts(read_pairs(tmp_path / "a.csv")) == PAIRS


def test_any_cells_survive_a_csv_writer(tmp_path):
    draw = random.Random(0)
    cells = [["x" + "".join(draw.choices('ab ,;"\n', k=9)) for _ in range(2)] for _ in range(300)]
    for delimiter in ",;\t":
        with (tmp_path / "a.csv").open("w", newline="") as file:
            csv.writer(file, delimiter=delimiter).writerows([["source", "target"], *cells])
        assert [[row.source, *row.targets] for row in PairFile(tmp_path / "a.csv").rows()] == cells


def test_a_tsv_without_quoting_keeps_its_quotation_marks(tmp_path):
    lines = ['"We won," she said\tA', '"We will go on\tB', "Plain\tC", 'It is 5"\t"D" wins']
    rows = rows_of(tmp_path / "a.tsv", "\n".join(["source\ttarget", *lines]))
    assert [f"{row.source}\t{row.targets[0]}" for row in rows] == lines


def test_a_bad_row_is_named_and_takes_no_other_with_it(tmp_path):
    rows = rows_of(tmp_path / "a.csv", 'source,target\n"a,b\nc,d\ne,f,g\nh\n"i",j\n')
    assert [(row.line, row.fault or row.source) for row in rows] == [
        (2, "a quotation mark that is not closed or not doubled"),
        (3, "c"),
        (4, "more cells than the header has"),
        (5, "no field 'target' (found 'source')"),
        (6, "i"),
    ]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("text;title\na;b", "columns 'source' and 'target' .its first row has 'text', 'title'"),
        ("source,target,Target\na,b,c", "2 columns named 'target'"),
    ],
)
def test_a_wrong_header_is_named(tmp_path, content, message):
    with pytest.raises(InputError, match=message):
        rows_of(tmp_path / "a.csv", content)


def test_parallel_files(tmp_path):
    sources, targets = tmp_path / "a.txt", tmp_path / "b.txt"
    sources.write_text("<unk> won ## seats .\n\nlast one\n\n\n")
    targets.write_text("<unk> wins\n\nlast")
    assert texts(read_pairs(sources, targets)) == [
        ("unk won 11 seats.", "unk wins"),
        ("", ""),
        ("last one", "last"),
    ]
    targets.write_text("a\nb\nc\nd\ne\nf\ng\n")
    with pytest.raises(InputError, match=r"a\.txt has 5 lines but .*b\.txt has 7"):
        read_pairs(sources, targets)
