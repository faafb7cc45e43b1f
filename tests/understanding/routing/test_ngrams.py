import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from skill_md.understanding.routing import ngrams
from skill_md.understanding.routing.ngrams import NgramIndex

wordings = st.lists(st.sampled_from(["a", "book", "books", "room", "renew", "借", "书", "还"]), min_size=1).map(
    " ".join
)


def test_chinese_is_read_by_characters_and_pairs():
    assert ngrams.ngrams("借 书 dune") == ["借", "书", "借书", " dun", "dune", "une "]


@settings(derandomize=True, deadline=None, database=None, max_examples=50)
@given(st.lists(wordings, min_size=1, max_size=8))
def test_the_index_and_the_matrix_give_the_same_cosines(texts):
    index = NgramIndex(texts)
    assert np.allclose(index.among(np.arange(len(texts))), [index.compare(text) for text in texts], atol=1e-5)


def test_the_matrix_is_the_same_when_built_in_blocks(monkeypatch):
    index = NgramIndex(["renew my books", "renew a book", "book a room", "my room"])
    whole = index.among(np.arange(4))
    monkeypatch.setattr(ngrams, "BLOCK", 3)
    assert np.allclose(index.among(np.arange(4)), whole)
