"""semantic-router's side of routing_peer.py. It runs in an environment of its own, since it needs an older tokenizers.

Arguments: the ONNX weights, the tokenizer and the set. For each line, a JSON string, it prints the call's seconds.
"""

import json
import sys
import time
from pathlib import Path
from typing import Any

import numpy as np
import onnxruntime
import tokenizers
from semantic_router import IndexedRouter, Route
from semantic_router.encoders.base import DenseEncoder

weights, vocabulary, data = sys.argv[1:]
library: Any = tokenizers
tokenizer = library.Tokenizer.from_file(vocabulary)
tokenizer.enable_padding()
options = onnxruntime.SessionOptions()
options.intra_op_num_threads = 1
session = onnxruntime.InferenceSession(weights, options, providers=["CPUExecutionProvider"])


class SameEncoder(DenseEncoder):  # type: ignore[misc]
    """The same weights and runtime as ours, with no wrapper library around them."""

    def __call__(self, docs: list[str]) -> list[list[float]]:
        vectors = []
        for start in range(0, len(docs), 32):
            encoded = tokenizer.encode_batch(docs[start : start + 32])
            ids, mask = np.array([each.ids for each in encoded]), np.array([each.attention_mask for each in encoded])
            hidden = session.run(None, {"input_ids": ids, "attention_mask": mask, "token_type_ids": ids * 0})[0]
            sums = (hidden * mask[:, :, None]).sum(axis=1)
            vectors += (sums / np.linalg.norm(sums, axis=1, keepdims=True)).tolist()
        return vectors


skills = json.loads(Path(data).read_bytes())[0]["skills"]
routes = [Route(name=skill["id"], utterances=skill["triggers"] or [skill["description"]]) for skill in skills]
router = IndexedRouter(SameEncoder(name="all-MiniLM-L6-v2"), routes)
for line in sys.stdin:
    text = json.loads(line)
    began = time.perf_counter()
    router(text)
    print(time.perf_counter() - began, flush=True)
