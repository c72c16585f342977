"""Files as people save them, and pairs in the Gigaword style."""

import gzip

import pytest

from helpers import read_pairs, write_pairs
from sba_runtime import InputError
from sba_runtime.reading import read_lines

LINES = ["Café opens", "", "a\u2028b\x85c\x0cd", "last"]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize("final", [False, True])
def test_marks_and_line_endings_change_nothing(tmp_path, encoding, newline, final):
    (tmp_path / "a.txt").write_bytes((newline.join(LINES) + newline * final).encode(encoding))
    assert list(read_lines(tmp_path / "a.txt")) == LINES


def test_lines_survive_chunk_boundaries_and_gzip(tmp_path):
    lines = ["é" * 200_000, *(f"é{number}" for number in range(60_000))]
    (tmp_path / "a.gz").write_bytes(gzip.compress("\r\n".join(lines).encode()))
    assert list(read_lines(tmp_path / "a.gz")) == lines


def test_another_encoding_is_named_with_its_line(tmp_path):
    (tmp_path / "a.txt").write_bytes(("one\n" * 50_000 + "café au lait\n").encode("cp1252"))
    with pytest.raises(InputError, match=r"a\.txt, line 50001.*--encoding"):
        list(read_lines(tmp_path / "a.txt"))
    assert list(read_lines(tmp_path / "a.txt", "windows-1252"))[-1] == "café au lait"


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.jsonl", b"\x7fELF\0\0\0", "not text"),
        ("a.jsonl.gz", gzip.compress(b"{}" * 999)[:-9], "cannot read"),
        ("a.jsonl.gz", b"plain text", "cannot read"),
        ("a.jsonl", b'\n{"source": "a", "tar', "line 2: not JSON"),
        ("a.jsonl", b'["a", "b"]', "not a JSON object"),
        ("a.jsonl", b'{"text": "a", "title": "b"}', "found 'text', 'title'"),
        ("a.jsonl", b'{"source": "a", "targets": [1]}', "must be text"),
    ],
)
def test_bad_files_name_their_cause(tmp_path, name, content, message):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(InputError, match=message):
        list(read_pairs(tmp_path / name))


@pytest.mark.parametrize(
    ("written", "natural"),
    [
        (
            "<unk> 's firm -lrb- ab -rrb- did n't pay $ ##.# mln , or # % .",
            "unk's firm (ab) didn't pay $11.1 mln, or 1%.",
        ),
        ("UNK called it `` a farce '' at a&amp;b .", 'unk called it "a farce" at a&b.'),
        ("The # 1 seed won 6-4 , he said .", "The # 1 seed won 6-4, he said."),
        ("Fans made #MeToo the #1 tag (again).", "Fans made #MeToo the #1 tag (again)."),
        ("fans made #metoo a hit", "fans made #metoo a hit"),
        ("#今日话题#银行降息", "#今日话题#银行降息"),
    ],
)
def test_gigaword_style_becomes_natural_text(tmp_path, written, natural):
    (pair,) = read_pairs(write_pairs(tmp_path / "a.jsonl", [(written, written)]))
    assert (pair.source, pair.targets, pair.references) == (natural, [natural], [written])
