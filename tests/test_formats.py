"""What `sba-run` reads and writes. It runs in this process, on a model that is loaded once."""

import csv
import gzip
import io
import json
import os
import random
import signal
import stat
import sys

import pytest
from typer.testing import CliRunner

from helpers import NEWS, any_text
from sba_runtime import SbaError, answering, cli, reading, records
from sba_runtime.limits import MAX_TEXT

ROWS = [
    ["id", "Text", "note"],
    ["007", NEWS[0], 'a "b", c'],
    ["2", "", " é\nf"],
    ["3", NEWS[1], ""],
]


@pytest.fixture
def run(summarizer, monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(answering, "open_pipeline", lambda *_, **__: (summarizer._parts[0], "cpu"))
    monkeypatch.setattr(signal, "signal", lambda *_: None)

    def run(*arguments, stdin=None, code=0):
        arguments = [*map(str, arguments), "--threads", "1"]
        result = CliRunner().invoke(cli.app, arguments, stdin, catch_exceptions=False)
        assert result.exit_code == code, result.stderr
        run.errors = result.stderr
        return result.stdout

    return run


@pytest.fixture(scope="module")
def first(summarizer):
    return summarizer.summarize(NEWS[0]).text


@pytest.fixture(scope="module")
def second(summarizer):
    return summarizer.summarize(NEWS[1]).text


def as_table(rows, delimiter=","):
    table = io.StringIO()
    csv.writer(table, delimiter=delimiter).writerows(rows)
    return table.getvalue()


def cells(text, delimiter=","):
    return list(csv.reader(io.StringIO(text, newline=""), delimiter=delimiter))


def objects(text):
    return list(map(json.loads, text.splitlines()))


@pytest.mark.parametrize(
    ("name", "delimiter", "encoding", "above"),
    [
        ("a.csv", ",", "utf-8", ""),
        ("a.CSV", ";", "utf-8-sig", "sep=;\r\n"),
        ("a.tsv", "\t", "utf-8", "Export of 4 May\t\t\r\n\t\t\r\n"),
        ("a.txt", "\t", "utf-16", ""),
    ],
)
def test_a_table_keeps_its_cells_and_its_dialect(
    run, tmp_path, first, second, name, delimiter, encoding, above
):
    content = above + as_table([*ROWS, [""] * 3], delimiter)
    (tmp_path / name).write_bytes(content.encode(encoding))
    added = [["headline", "error"], [first, ""], ["", ""], [second, ""]]
    expected = [row + more for row, more in zip(ROWS, added, strict=True)]
    assert cells(run(name, "--field", "text"), delimiter) == expected
    assert cells(run("--field", "text", stdin=content.encode(encoding)), delimiter) == expected
    run(name, "--field", "text", "-o", "out")
    written = (tmp_path / "out").read_bytes()
    assert cells(written.decode("utf-8-sig"), delimiter) == expected
    assert written.startswith(b"\xef\xbb\xbf") == (encoding != "utf-8")


def test_json_passes_through_as_it_was_written(run, first):
    line = f'{{"n": 1.10,"big":{10**30}, "odd": "\\ud83d\u2028", "text": {json.dumps(NEWS[0])}}}'
    printed = run(stdin=f'{line}\r\n\r\n\ufeff{{"text": null}}')
    assert printed.startswith(line[:-1].replace("\u2028", "\\u2028") + ", ")
    assert [row["headline"] for row in objects(printed)] == [first, ""]


def test_no_field_of_the_user_is_replaced(run, tmp_path, first):
    rows = [["text", "Headline", "score", "score", ""], [NEWS[0], "theirs", "1", "2", "3"]]
    (tmp_path / "a.csv").write_text(as_table(rows))
    assert cells(run("a.csv")) == [[*rows[0], "sba_headline", "error"], [*rows[1], first, ""]]
    (found,) = objects(run("a.csv", "--output-format", "jsonl"))
    assert list(found.values())[:6] == [*rows[1], first]
    lines = [{"text": NEWS[0]}, {"text": NEWS[0], "headline": "theirs"}]
    (tmp_path / "a.jsonl").write_text("\n".join(map(json.dumps, lines)))
    found = objects(run("a.jsonl"))
    assert [(row.get("headline"), row["sba_headline"]) for row in found] == [
        (None, first),
        ("theirs", first),
    ]


def test_several_files_and_other_formats(run, tmp_path, first, second):
    (tmp_path / "a.csv").write_text(as_table([["id", "text"], ["1", NEWS[0]]]))
    row = json.dumps({"text": NEWS[1], "tags": ["x"], "id": 2})
    (tmp_path / "b.jsonl.gz").write_bytes(gzip.compress(row.encode()))
    (tmp_path / "c.csv").write_text("text,id\n")
    run("a.csv", "b.jsonl.gz", "c.csv", "-o", "out.tsv.gz")
    assert cells(gzip.decompress((tmp_path / "out.tsv.gz").read_bytes()).decode(), "\t") == [
        ["id", "text", "tags", "headline", "error"],
        ["1", NEWS[0], "", first, ""],
        ["2", NEWS[1], '["x"]', second, ""],
    ]
    assert run("a.csv", "b.jsonl.gz", "--output-format", "text") == f"{first}\n{second}\n"
    assert run("c.csv") == "text,id,headline,error\n"
    assert cells(run("--output-format", "csv", "--num-hypotheses", 2, stdin="Hi")) == [
        ["text", "headline", "headline_2", "error"],
        ["Hi", "Hi", "", ""],
    ]


@pytest.mark.parametrize("delimiter", ",\t")
@pytest.mark.parametrize("heading", ["Date\n(UTC)", "Name, full", 'a "b"'])
@pytest.mark.parametrize("place", range(3))
def test_awkward_headings_and_cells_come_back(run, delimiter, heading, place):
    rows = [["id", "text"], ["  1", "Hi\n\tthere"], ["2", "Ho"]]
    for row, cell in zip(rows, [heading, " a", "b"], strict=True):
        row.insert(place, cell)
    printed = run("--field", "text", stdin=as_table(rows, delimiter))
    assert [row[:3] for row in cells(printed, delimiter)] == rows


def test_a_single_column_may_hold_commas(run, tmp_path, first, second):
    (tmp_path / "a.csv").write_text(f'text\n{NEWS[0]}\n""\n\n"{NEWS[1]}"\n')
    assert [row[:2] for row in cells(run("a.csv"))[1:]] == [
        [NEWS[0], first],
        ["", ""],
        [NEWS[1], second],
    ]


def test_no_cell_becomes_a_formula_and_numbers_stay(run):
    risky = ["=1+1", "+A1", "-2+3", "@SUM(A1)", " =1", "\t1"]
    harmless = ["-3.5", "+4", "-1,200.50", "-2e-3", "-5%", "-", "a=b"]
    table = as_table([["text", "=heading"], *([cell, cell] for cell in risky + harmless)])
    header, *rows = cells(run("--input-format", "csv", stdin=table))
    assert header[1] == "'=heading"
    assert [row[1] for row in rows] == [f"'{cell}" for cell in risky] + harmless
    assert rows[0][2] == "'=1+1"


def test_refused_rows_keep_their_places(run, first, second):
    long = "a" * (MAX_TEXT + 1)
    url = "http://example.com/" + "!" * 50_000
    printed = run(stdin="\n".join([NEWS[0], long, url, "a\0b", NEWS[1]]), code=3).split("\n")
    assert (printed[:2], printed[3:]) == ([first, ""], ["ab", second, ""])
    assert "standard input, line 2: the text has over 1,000,000" in run.errors

    bad = ['{"text": "cut', "[1]", '{"id": 4}', '{"text": 5}', json.dumps({"text": long})]
    lines = [json.dumps({"text": NEWS[0]}), *bad, json.dumps({"text": NEWS[1]})]
    found = objects(run(stdin="\n".join(lines), code=3))
    assert [row["headline"] for row in found] == [first, *[""] * 5, second]
    assert ["error" in row for row in found] == [False, *[True] * 5, False]
    assert found[1]["error"].endswith(bad[0])
    assert (found[3]["id"], found[5]["text"]) == (4, long)
    assert run.errors.endswith("refused 5 of 7 items\n")

    table = f'id,text\n1,a,b\n2,"open" end\n3,"{NEWS[1]}"\n'
    rows = cells(run("--field", "text", stdin=table, code=3))
    assert [row[2] for row in rows[1:]] == ["", "", second]
    assert rows[1][0] == "1" and rows[1][3].endswith("1,a,b")
    assert rows[2][3].endswith('2,"open" end')
    assert "no field 'text'" in run("--field", "text", stdin="id,by,text\n1,Hi\n", code=3)


def test_a_row_past_the_limit_is_not_held(run, monkeypatch, first):
    for module in (reading, records):
        monkeypatch.setattr(module, "MAX_ROW", 1000)
    huge, story = "x" * 900_000, json.dumps({"text": NEWS[0]})
    found = objects(run("--field", "text", stdin=f'{{"text": "{huge}"}}\n{story}', code=3))
    assert [row["headline"] for row in found] == ["", first]
    assert "row has over" in found[0]["error"]
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(huge.encode())))
    assert len(*reading.read_lines(reading.STANDARD_INPUT)) < 200_000


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.csv", b"id,lead\n1,x\n", r"'id', 'lead'.*--field"),
        ("a.jsonl", b'{"lead": "x"}\n', r"found 'lead'.*--field"),
        ("a.json", b'[\n{"text": "x"},\n{"text": "y"},\n]', "one object"),
        ("a.csv", b"id,type,body\n1,photo,\n2,text,x\n", r"'id', 'type', 'body'.*--field"),
        ("a.csv", b"text,Text\n", "2 columns named"),
        ("a.xlsx", b"PK\3\4", "save its sheet as CSV"),
        ("a.txt", b"\x7fELF\0\0", "not text"),
        ("a.txt", (b" " * 99 + b"\n") * 2000 + b"caf\xe9 x\n", r"line 2001.*--encoding"),
    ],
    ids=range(8),
)
def test_a_file_that_cannot_be_read_leaves_the_output_alone(run, tmp_path, name, content, message):
    (tmp_path / name).write_bytes(content)
    (tmp_path / "out").write_text("earlier")
    with pytest.raises(SbaError, match=message):
        run(name, "-o", "out")
    assert {path.name for path in tmp_path.iterdir()} == {name, "out"}
    assert (tmp_path / "out").read_text() == "earlier"


@pytest.mark.skipif(sys.platform == "win32", reason="needs links and modes")
def test_the_output_replaces_only_what_it_should(run, tmp_path):
    (tmp_path / "a.txt").write_text("Hi\n")
    (tmp_path / "link").symlink_to("a.txt")
    with pytest.raises(SbaError, match="is an input"):
        run("a.txt", "-o", "link")
    (tmp_path / "a.txt").chmod(0o600)
    run("-o", "link", stdin="Ho")
    assert (tmp_path / "a.txt").read_text() == "Ho\n"
    assert stat.S_IMODE((tmp_path / "a.txt").stat().st_mode) == 0o600
    os.mkfifo(tmp_path / "pipe")
    reader = os.open(tmp_path / "pipe", os.O_RDONLY | os.O_NONBLOCK)
    run("a.txt", "-o", "pipe")
    assert os.read(reader, 99) == b"Ho\n"
    os.close(reader)
    with (tmp_path / "a.txt").open("a") as log:
        run("-o", f"/dev/fd/{log.fileno()}", stdin="Hi")
    assert (tmp_path / "a.txt").read_text() == "Ho\nHi\n"


@pytest.mark.parametrize("seed", range(3))
def test_any_unicode_gives_one_result_for_each_item(run, seed):
    draw = random.Random(seed)
    texts = [any_text(draw) for _ in range(60)]
    lines = "\n".join(json.dumps({"id": n, "text": text}) for n, text in enumerate(texts))
    found = objects(run(stdin=lines))
    assert [(row["id"], row["text"]) for row in found] == list(enumerate(texts))

    texts = [text.encode(errors="replace").decode() for text in texts]
    table = as_table([["id", "text"], *enumerate(texts)])
    assert [row[0] for row in cells(run("--field", "text", stdin=table))[1:]] == [
        *map(str, range(len(texts)))
    ]
    lines = ["Hi", *(text.replace("\r", " ").replace("\n", " ") for text in texts), "Ho"]
    assert len(run(stdin="\n".join(lines)).splitlines()) == len(lines)
