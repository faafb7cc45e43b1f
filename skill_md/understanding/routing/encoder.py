"""Sentence encoders: text -> a unit vector, from a model on the hub or in a folder."""

import hashlib
import importlib.util
import json
import os
import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cache, cached_property, lru_cache
from pathlib import Path
from typing import Protocol

import numpy as np

from skill_md.support import hub
from skill_md.understanding.routing.networks import Bert, Floats, Network, Onnx

ENGLISH = "Xenova/all-MiniLM-L6-v2"
MULTILINGUAL = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
SAFETENSORS = "model.safetensors"
WEIGHTS = ("onnx/model_quantized.onnx", "onnx/model.onnx", "model_quantized.onnx", "model.onnx", SAFETENSORS)
CONFIG = "config.json"
# Raise this when a change to this file changes vectors, so that cached ones are not used.
RECIPE = 1
POOLING = "1_Pooling/config.json"
MAX_TOKENS = 128
# The local reader sees no more tokens of one word than this.
MOST_PIECES = 5
THREADS = min(os.cpu_count() or 1, 8)
# An English vocabulary has a few hundred stray Chinese characters. A model that reads a script has thousands of tokens.
TOKENS_TO_READ_A_SCRIPT = 1000


class EncoderError(Exception):
    """The encoder can't be loaded. The message is one line that names the cause."""


class Encoder(Protocol):
    """What routing needs of a sentence encoder."""

    identity: str
    """Differs whenever the vectors could."""

    def encode(self, texts: Sequence[str]) -> Floats:
        """One unit vector a text, which does not depend on the other texts."""

    def legibility(self, text: str) -> float:
        """The share of the text's words, 0 to 1, that are in a script that the model reads."""


class ModelEncoder:
    """An encoder that runs a transformer from its files, with ONNX or with numpy."""

    def __init__(self, files: Mapping[str, Path], weights: Path) -> None:
        from tokenizers import Tokenizer, Truncation

        definition = Tokenizer.from_file(files["tokenizer.json"])
        definition.padding, definition.truncation = None, Truncation(max_length=MAX_TOKENS)
        self._tokenizer = definition.compile()
        self._network: Network = Bert(weights, files[CONFIG]) if weights.name == SAFETENSORS else Onnx(weights)
        # Routing and the local reader mostly want the same tokens, one after the other.
        self._tokens_to_vectors = lru_cache(maxsize=16)(lambda ids: self._network(np.array(ids, np.int64)))
        self._pieces = lru_cache(maxsize=20_000)(lambda word: self._tokenizer.encode(word).ids[1:-1])
        pooling = json.loads(files[POOLING].read_bytes()) if POOLING in files else {}
        self._first_token = bool(pooling.get("pooling_mode_cls_token"))
        stamps = [(path.resolve(), path.stat().st_size, path.stat().st_mtime_ns) for path in files.values()]
        self.identity = hashlib.sha256(ascii([RECIPE, sorted(stamps)]).encode()).hexdigest()

    def encode(self, texts: Sequence[str]) -> Floats:
        if len(texts) < 2 * THREADS:
            return np.array([*map(self._vector, texts)], np.float32)
        with ThreadPoolExecutor(THREADS) as pool:
            return np.array([*pool.map(self._vector, texts)], np.float32)

    def word_vectors(self, words: Sequence[str]) -> Floats:
        """One vector a word, in its context. The tokenizer gives no offsets, but word by word it gives the same ids."""
        first, unknown, last = self._tokenizer.encode("\u2603").ids
        pieces = [self._pieces(word)[:MOST_PIECES] or [unknown] for word in words]
        vectors = self._tokens_to_vectors((first, *(piece for each in pieces for piece in each), last))
        summed: Floats = np.add.reduceat(vectors[1:-1], np.cumsum([0, *map(len, pieces[:-1])]))
        return summed

    def legibility(self, text: str) -> float:
        if text.isascii():
            return 1.0
        scripts = [_script(word[0]) for word in re.findall(r"[\u3040-\u9fff]|[^\W\d_\u3040-\u9fff]+", text)]
        return sum(script == "LATIN" or script in self._scripts for script in scripts) / len(scripts) if scripts else 1

    @cached_property
    def _scripts(self) -> set[str]:
        """The scripts, such as CJK, of which the vocabulary has enough tokens to read them."""
        counts = Counter(_script(token[-1]) for token in self._tokenizer.get_vocab() if not token.isascii())
        return {script for script, count in counts.items() if count >= TOKENS_TO_READ_A_SCRIPT}

    def _vector(self, text: str) -> Floats:
        vector = self._tokens_to_vectors(tuple(self._tokenizer.encode(text).ids))
        if vector.ndim == 2:
            # The markers at both ends are much alike in every text, and so blur a short one.
            vector = vector[0] if self._first_token else vector[1:-1].sum(axis=0)
        return vector / np.float32(np.linalg.norm(vector) or 1)


def load_encoder(setting: str, root: Path) -> Encoder | None:
    """The encoder that `routing.encoder` names: a keyword, a folder under `root` or a model on the hub."""
    if setting == "none":
        return None
    files = _files(setting, root)
    weights = next((files[name] for name in WEIGHTS if name in files), None)
    if weights is None or "tokenizer.json" not in files:
        raise EncoderError(f"{setting} has no {'tokenizer.json' if weights else f'model.onnx or {SAFETENSORS}'}")
    if weights.name == SAFETENSORS:
        _need_extra(setting)
    try:
        encoder = ModelEncoder(files, weights)
        encoder.encode(["a"])
    except Exception as error:  # the libraries raise plain Exception
        cause = " ".join(str(error).split())[:200]
        raise EncoderError(f"the model at {weights} can't be run ({type(error).__name__}: {cause})") from error
    return encoder


def _files(setting: str, root: Path) -> dict[str, Path]:
    """The model's files on this machine, by name. They are downloaded if need be."""
    folder = root / Path(setting).expanduser()
    if setting == "english":
        return _from_hub(ENGLISH, WEIGHTS[:1], ())
    if setting == "multilingual":
        _need_extra(setting)  # before half a gigabyte is downloaded
        return _from_hub(MULTILINGUAL, [SAFETENSORS], [CONFIG])
    if setting and folder.is_dir():
        names = (*WEIGHTS, "tokenizer.json", POOLING, CONFIG)
        return {name: folder / name for name in names if (folder / name).is_file()}
    if re.fullmatch(r"\w[\w.-]*/\w[\w.-]*", setting):
        return _from_hub(setting, WEIGHTS, (POOLING, CONFIG))
    raise EncoderError(f"{setting!r} is not english, multilingual, none, a folder or a hub name such as {ENGLISH}")


def _need_extra(setting: str) -> None:
    if not importlib.util.find_spec("safetensors"):
        raise EncoderError(f"the encoder {setting} needs an extra: pip install '.[multilingual]' in skill-md's folder")


def _from_hub(model: str, weights: Sequence[str], optional: Sequence[str]) -> dict[str, Path]:
    """Fetch a model's tokenizer, the first of `weights` that it has, and those of `optional` that it has."""

    def first(get: Callable[[str, str], Path | None], names: Sequence[str]) -> dict[str, Path]:
        return next(({name: path} for name in names if (path := get(model, name))), {})

    try:
        # The weights come last, so once they are on this machine nothing is left to ask the hub.
        held = first(hub.cached, weights)
        files = first(hub.fetch, ["tokenizer.json"])
        for name in optional:
            files |= first(hub.cached if held else _fetch_if_there, [name])
        return files | (held or first(_fetch_if_there, weights))
    except hub.DownloadError as error:
        raise EncoderError(str(error)) from error


def _fetch_if_there(model: str, file: str) -> Path | None:
    try:
        return hub.fetch(model, file)
    except hub.NotOnHub:
        return None


@cache
def _script(letter: str) -> str:
    return unicodedata.name(letter, "?").split()[0]
