"""Spares the tests from loading one model, and encoding the same triggers, for every project."""

from functools import cache

import numpy as np

from skill_md.understanding.routing.encoder import ModelEncoder

_loaded = {}


class RememberingEncoder:
    """Gives the real encoder's vectors, which depend on nothing but their text."""

    def __init__(self, encoder):
        self.identity, self.legibility = encoder.identity, encoder.legibility
        self.word_vectors = encoder.word_vectors
        self._vector = cache(lambda text: encoder.encode([text])[0])

    def encode(self, texts):
        return np.array([*map(self._vector, texts)], np.float32)


def shared_encoder(files, weights):
    """Stands in for ModelEncoder."""
    stamps = frozenset((path, path.stat().st_mtime_ns) for path in files.values())
    if stamps not in _loaded:
        _loaded[stamps] = RememberingEncoder(ModelEncoder(files, weights))
    return _loaded[stamps]
