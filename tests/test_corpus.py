"""Parsing into the cache, holding pairs out, and the order of batches."""

import os
from itertools import islice

import numpy as np
import pytest

from helpers import NEWS, invented_pairs, read_pairs, train, write_pairs
from sba_runtime import InputError
from sba_train import loading, pipeline_files
from sba_train.cache import Cache
from sba_train.corpus import PLACE, Corpus
from sba_train.pairs import PairFile


@pytest.fixture
def load(tmp_path):
    def loaded(pairs, cores=1, dev=True):
        file = PairFile(write_pairs(tmp_path / "a.jsonl", pairs))
        with Cache(tmp_path / "cache", pipeline_files.pack(None), cores) as cache:
            return loading.load_corpus([file], [], [file] * dev, cache, 999), cache.parsed

    return loaded


def test_the_cache_holds_what_the_parser_gives(load, parser):
    sources = [*NEWS, "Café “prices” rose 5% 🙂 " * 30]
    (corpus, *_), _ = load([(source, "Prices don't rise.") for source in sources])
    for pair, expected in zip(corpus.pairs(corpus.main), parser.parse(sources), strict=True):
        for name in ("words", "heads", "labels", "spaced"):
            assert getattr(pair.sentence, name) == getattr(expected, name)
        assert pair.target == ["Prices", "don't", "rise"]


def test_pairs_are_parsed_once_on_any_number_of_cores(load, tmp_path, monkeypatch):
    monkeypatch.setattr(loading, "_SHARD_ROWS", 200)
    pairs = list(invented_pairs(450, 0))
    assert load(pairs, cores=2)[1] == 450
    shards = {path: path.read_bytes() for path in tmp_path.glob("cache/*.sba-pairs")}
    assert load(pairs)[1] == 0
    assert load([*pairs, ("More news.", "More")])[1] == 51
    for path, content in shards.items():
        path.write_bytes(content[:-7])
    assert load(pairs, cores=1)[1] == 450
    assert {path: path.read_bytes() for path in shards} == shards


def test_only_shards_long_unused_are_dropped(load, tmp_path):
    load([("Old news.", "Old")])
    (old,) = tmp_path.glob("cache/*.sba-pairs")
    (other := tmp_path / "cache" / "notes.txt").touch()
    for path in (old, other):
        os.utime(path, (0, 0))
    load([("New news.", "New")])
    assert (old.exists(), other.exists()) == (False, True)


def test_no_source_is_on_both_sides(load):
    pairs = list(invented_pairs(100, 0))
    loaded, _ = load(
        [*pairs, *((f"{source}\n\nMore came later.", "Again") for source, _ in pairs)], dev=False
    )
    corpus = loaded.corpus
    main, dev = (
        {"".join(p.sentence.keys) for p in corpus.pairs(part)} for part in (corpus.main, corpus.dev)
    )
    assert (len(main), len(dev), len(loaded.held_out), main & dev) == (95, 5, 10, set())
    with pytest.raises(InputError, match="too few different pairs"):
        load(pairs[:1] * 9, dev=False)


def test_bad_rows_are_counted_named_and_skipped(tmp_path):
    path = write_pairs(tmp_path / "a.jsonl", [*invented_pairs(20, 0), *[("...", "x")] * 12])
    path.write_text(path.read_text() + '{"source": "a"}\n{"source": \n')
    said = train(path, "--out", tmp_path / "run", "--max-steps", 1)
    assert "skipped 12 (line 21, 22, 23, 24, 25, 26, 27, 28, 29, 30, ...): an empty" in said
    assert "skipped 1 (line 33): no field 'target'" in said
    assert "skipped 1 (line 34): not JSON Lines" in said
    assert len((tmp_path / "run" / "skipped.csv").read_text().splitlines()) == 1 + 14
    (held_out,) = read_pairs(tmp_path / "run" / "held-out.jsonl")
    assert (held_out.source, *held_out.targets) in invented_pairs(20, 0)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ('{"text": "a", "title": "b"}', "found 'text', 'title'.*--source-column"),
        ("One sentence\nAnother", "no header.*--targets"),
        ('[\n{"source": "a", "target": "b"},\n{"source": "c", "target": "d"}\n]', "not JSON Lines"),
        ('{"source": "a", "target": "NULL"}', "no row with both"),
        ('{"source": "\\u592e\\u884c", "target": "b"}', "--parser zh_core_web_sm"),
    ],
)
def test_a_file_of_another_form_is_refused(tmp_path, content, message):
    (path := tmp_path / ("a.json" if content[0] == "[" else "a.txt")).write_text(content)
    with pytest.raises(InputError, match=message):
        train(path, "--out", tmp_path / "run")


def places(count, style):
    found = np.zeros(count, PLACE)
    found["entry"], found["style"] = range(count), style
    found["source_length"] = np.random.default_rng(0).integers(1, 100, count)
    return found


def test_an_epoch_has_the_main_set_and_at_most_thrice_as_much_of_a_related_one():
    corpus = Corpus([], places(30, 0), [places(500, 1), places(10, 2)], None)
    epoch = np.concatenate(list(islice(corpus.batches(10, seed=0), corpus.epoch_steps(10))))
    assert np.bincount(epoch["style"]).tolist() == [30, 90, 10]
    assert len(np.unique(epoch)) == 130


def test_batches_are_full_and_can_start_anywhere():
    corpus = Corpus([], places(25, 0), [], None)
    whole = np.stack(list(islice(corpus.batches(10, seed=0), 9)))
    assert (np.stack(list(islice(corpus.batches(10, seed=0, done=4), 5))) == whole[4:]).all()
    assert (whole[:3] != whole[3:6]).any()
