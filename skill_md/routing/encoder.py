"""Sentence encoders: text -> a unit vector, from an ONNX model on the hub or in a folder."""

import json
import os
import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cache, cached_property
from pathlib import Path
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from skill_md import hub

Floats = NDArray[np.float32]

ENGLISH = "Xenova/all-MiniLM-L6-v2"
WEIGHTS = ("onnx/model_quantized.onnx", "onnx/model.onnx", "model_quantized.onnx", "model.onnx")
POOLING = "1_Pooling/config.json"
MAX_TOKENS = 128
THREADS = min(os.cpu_count() or 1, 8)
# An English vocabulary has a few hundred stray Chinese characters. A model that reads a script has thousands of tokens.
TOKENS_TO_READ_A_SCRIPT = 1000


class EncoderError(Exception):
    """The encoder can't be loaded. The message is one line that names the cause."""


class Encoder(Protocol):
    def encode(self, texts: Sequence[str]) -> Floats:
        """One unit vector a text, which does not depend on the other texts."""

    def legibility(self, text: str) -> float:
        """The share of the text's words, 0 to 1, that are in a script that the model reads."""


class OnnxEncoder:
    def __init__(self, weights: Path, tokenizer: Path, first_token: bool = False) -> None:
        import onnxruntime
        from tokenizers import Tokenizer, Truncation

        definition = Tokenizer.from_file(tokenizer)
        definition.padding, definition.truncation = None, Truncation(max_length=MAX_TOKENS)
        self._tokenizer = definition.compile()
        options = onnxruntime.SessionOptions()
        # A message is too short to gain from more threads, and idle ones spin.
        options.intra_op_num_threads = 1
        options.log_severity_level = 4
        self._session = onnxruntime.InferenceSession(weights, options, providers=["CPUExecutionProvider"])
        self._inputs = [given.name for given in self._session.get_inputs()]
        self._first_token = first_token

    def encode(self, texts: Sequence[str]) -> Floats:
        # A quantised model picks one scale for a whole batch, so in a batch a vector would depend on its neighbours.
        if len(texts) < 2 * THREADS:
            return np.array([*map(self._vector, texts)], np.float32)
        with ThreadPoolExecutor(THREADS) as pool:
            return np.array([*pool.map(self._vector, texts)], np.float32)

    def legibility(self, text: str) -> float:
        if text.isascii():
            return 1.0
        scripts = [_script(word[0]) for word in re.findall(r"[\u3040-\u9fff]|[^\W\d_\u3040-\u9fff]+", text)]
        return sum(script == "LATIN" or script in self._scripts for script in scripts) / len(scripts) if scripts else 1

    @cached_property
    def _scripts(self) -> set[str]:
        counts = Counter(_script(token[-1]) for token in self._tokenizer.get_vocab() if not token.isascii())
        return {script for script, count in counts.items() if count >= TOKENS_TO_READ_A_SCRIPT}

    def _vector(self, text: str) -> Floats:
        ids = np.array([self._tokenizer.encode(text).ids], np.int64)
        known = {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": np.zeros_like(ids)}
        vector: Floats = self._session.run(None, {name: known[name] for name in self._inputs})[0][0]
        if vector.ndim == 2:
            # The markers at both ends are much alike in every text, and so blur a short one.
            vector = vector[0] if self._first_token else vector[1:-1].sum(axis=0)
        return vector / np.float32(np.linalg.norm(vector) or 1)


def load_encoder(setting: str, root: Path) -> Encoder | None:
    """The encoder that `routing.encoder` names: english, none, a folder under `root` or a model on the hub."""
    if setting == "none":
        return None
    if setting == "multilingual":
        raise EncoderError("the multilingual encoder is not available in this version")
    folder = root / Path(setting).expanduser()
    if setting == "english":
        files = _from_hub(ENGLISH, WEIGHTS[:1], ())
    elif setting and folder.is_dir():
        files = {name: folder / name for name in (*WEIGHTS, "tokenizer.json", POOLING) if (folder / name).is_file()}
    elif re.fullmatch(r"\w[\w.-]*/\w[\w.-]*", setting):
        files = _from_hub(setting, WEIGHTS, (POOLING,))
    else:
        raise EncoderError(f"{setting!r} is not english, none, a folder or a hub name such as {ENGLISH}")
    weights = next((files[name] for name in WEIGHTS if name in files), None)
    if weights is None or "tokenizer.json" not in files:
        raise EncoderError(f"{setting} has no {'tokenizer.json' if weights else 'model.onnx'}")
    try:
        pooling = json.loads(files[POOLING].read_bytes()) if POOLING in files else {}
        encoder = OnnxEncoder(weights, files["tokenizer.json"], bool(pooling.get("pooling_mode_cls_token")))
        encoder.encode(["a"])
    except Exception as error:  # both libraries raise plain Exception
        cause = " ".join(str(error).split())[:200]
        raise EncoderError(f"the model at {weights} can't be run ({type(error).__name__}: {cause})") from error
    return encoder


def _from_hub(model: str, weights: Sequence[str], optional: Sequence[str]) -> dict[str, Path]:
    def first(get: Callable[[str, str], Path | None], names: Sequence[str]) -> dict[str, Path]:
        return next(({name: path} for name in names if (path := get(model, name))), {})

    try:
        # The weights come last, so once they are on this machine nothing is left to ask the hub.
        if held := first(hub.cached, weights):
            return held | first(hub.cached, optional) | first(hub.fetch, ["tokenizer.json"])
        return first(hub.fetch, ["tokenizer.json"]) | first(_if_any, optional) | first(_if_any, weights)
    except hub.DownloadError as error:
        raise EncoderError(str(error)) from error


def _if_any(model: str, file: str) -> Path | None:
    try:
        return hub.fetch(model, file)
    except hub.NotOnHub:
        return None


@cache
def _script(letter: str) -> str:
    return unicodedata.name(letter, "?").split()[0]
