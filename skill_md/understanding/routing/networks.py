"""The two ways to run a model: token ids in, one vector a token out."""

import json
import os
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float32]
Ids = NDArray[np.int64]
Network = Callable[[Ids], Floats]

WORDS = "embeddings.word_embeddings.weight"


def onnx_session(weights: Path) -> Any:
    """Open an ONNX model on one thread of the CPU, with telemetry off."""
    # Or it stores a device id and events, and uploads them. Its own switch comes too late for that.
    os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
    import onnxruntime

    options = onnxruntime.SessionOptions()
    # A message is too short to gain from more threads, and idle ones spin.
    options.intra_op_num_threads = 1
    options.log_severity_level = 4
    return onnxruntime.InferenceSession(weights, options, providers=["CPUExecutionProvider"])


class Onnx:
    """Runs an encoder that was exported to ONNX, one text at a time."""

    def __init__(self, weights: Path) -> None:
        self._session = onnx_session(weights)
        self._inputs = [given.name for given in self._session.get_inputs()]

    def __call__(self, ids: Ids) -> Floats:
        # A quantised model picks one scale for a whole batch, so in a batch a vector would depend on its neighbours.
        row = ids[None]
        known = {"input_ids": row, "attention_mask": np.ones_like(row), "token_type_ids": np.zeros_like(row)}
        vectors: Floats = self._session.run(None, {name: known[name] for name in self._inputs})[0][0]
        return vectors


class Bert:
    """BERT's forward pass in numpy, from safetensors weights. For one short text, torch is no faster."""

    def __init__(self, weights: Path, config: Path) -> None:
        from safetensors import safe_open

        settings = json.loads(config.read_bytes())
        kind = settings["model_type"], settings["hidden_act"], settings.get("position_embedding_type", "absolute")
        if kind != ("bert", "gelu", "absolute"):
            raise ValueError("only a plain BERT runs from safetensors, so export this model to ONNX")
        self._layers, self._heads = settings["num_hidden_layers"], settings["num_attention_heads"]
        self._epsilon = settings["layer_norm_eps"]
        file: Any = safe_open(weights, "np")
        names = {name.removeprefix("bert."): name for name in file.keys()}  # noqa: SIM118 (it is no dict)
        # Four fifths of a multilingual model is its vocabulary, which stays on disk.
        self._words = file.get_slice(names.pop(WORDS))
        self._tensors: dict[str, Floats] = {
            name: file.get_tensor(key).astype(np.float32) for name, key in names.items()
        }

    def __call__(self, ids: Ids) -> Floats:
        words = np.concatenate([self._words[each : each + 1] for each in ids.tolist()]).astype(np.float32)
        places = self._tensors["embeddings.position_embeddings.weight"][: len(ids)]
        hidden = self._norm("embeddings", words + places + self._tensors["embeddings.token_type_embeddings.weight"][0])
        for layer in (f"encoder.layer.{number}" for number in range(self._layers)):
            attended = self._linear(f"{layer}.attention.output.dense", self._attend(layer, hidden))
            hidden = self._norm(f"{layer}.attention.output", hidden + attended)
            wide = self._linear(f"{layer}.intermediate.dense", hidden)
            wide *= 0.5 + 0.5 * np.tanh(wide * (0.7978846 + 0.0356774 * wide * wide))  # GELU; numpy has no erf
            hidden = self._norm(f"{layer}.output", hidden + self._linear(f"{layer}.output.dense", wide))
        return hidden

    def _attend(self, layer: str, hidden: Floats) -> Floats:
        query, key, value = (
            self._linear(f"{layer}.attention.self.{part}", hidden).reshape(len(hidden), self._heads, -1).swapaxes(0, 1)
            for part in ("query", "key", "value")
        )
        scores = query @ key.swapaxes(1, 2) / query.shape[2] ** 0.5
        shares = np.exp(scores - scores.max(axis=2, keepdims=True))
        mixed: Floats = shares @ value / shares.sum(axis=2, keepdims=True)
        return mixed.swapaxes(0, 1).reshape(hidden.shape)

    def _linear(self, name: str, rows: Floats) -> Floats:
        return (self._tensors[f"{name}.weight"] @ rows.T).T + self._tensors[f"{name}.bias"]

    def _norm(self, name: str, rows: Floats) -> Floats:
        centred = rows - rows.mean(axis=1, keepdims=True)
        scaled: Floats = centred / np.sqrt((centred * centred).mean(axis=1, keepdims=True) + self._epsilon)
        return scaled * self._tensors[f"{name}.LayerNorm.weight"] + self._tensors[f"{name}.LayerNorm.bias"]
