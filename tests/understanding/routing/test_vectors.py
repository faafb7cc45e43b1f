import sqlite3
from contextlib import closing

import numpy as np
import pytest

from skill_md.understanding.routing.vectors import VectorCache

TEXTS = ["a", "bb", "a", "ccc"]


class Counting:
    def __init__(self, identity="one"):
        self.identity, self.seen = identity, []

    def encode(self, texts):
        self.seen += texts
        return np.array([[len(text), 1] for text in texts], np.float32)


@pytest.fixture
def file(tmp_path):
    VectorCache(tmp_path / "cache/vectors.db").encode(Counting(), TEXTS)
    return tmp_path / "cache/vectors.db"


def encoded(file, texts=TEXTS, identity="one"):
    encoder = Counting(identity)
    assert VectorCache(file).encode(encoder, texts).tolist() == [[len(text), 1] for text in texts]
    return sorted(encoder.seen)


def test_only_new_texts_are_encoded(file):
    assert encoded(file, [*TEXTS, "dddd"]) == ["dddd"]


def test_another_model_shares_nothing(file):
    assert encoded(file, identity="two") == ["a", "bb", "ccc"]


@pytest.mark.parametrize("damage", [lambda data: b"junk" * 500, lambda data: data[:5000], lambda data: b""])
def test_a_damaged_file_is_rebuilt(file, damage):
    file.write_bytes(damage(file.read_bytes()))
    assert (encoded(file), encoded(file)) == (["a", "bb", "ccc"], [])


def test_a_damaged_vector_is_not_used(file):
    with closing(sqlite3.connect(file)) as database, database:
        database.execute("UPDATE vectors SET vector = zeroblob(8) WHERE rowid = 1")
    assert (len(encoded(file)), encoded(file)) == (1, [])


def test_a_cache_that_cannot_be_written_is_done_without(file):
    assert encoded(file / "under a file") == ["a", "bb", "ccc"]
