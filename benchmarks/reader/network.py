"""The local reader's network, in torch. It is exported to ONNX, so the package needs no torch."""

from typing import Any

import torch
from torch import Tensor, nn

from skill_md.understanding.local.queries import LIKENESSES, Kind
from skill_md.understanding.local.reader import Act

SHAPES, TRAITS = 12, len(Kind) + 3
TRUNK, BRANCH, ROLES = 128, 48, 24
INPUTS = ("vectors", "shapes", "meanings", "traits", "likenesses")


class Reader(nn.Module):
    """A trunk reads the words once. A branch then reads them for each query, and sees what the other queries claim."""

    def __init__(self, size: int, depth: int) -> None:
        super().__init__()
        self.scale, self.drop = size**0.5, nn.Dropout(0.15)
        self.word, self.shape = nn.Linear(size, TRUNK), nn.Linear(SHAPES, TRUNK)
        self.trunk = nn.ModuleList(_convolution(TRUNK, 2 ** (layer % 3)) for layer in range(depth))
        self.norms = nn.ModuleList(nn.LayerNorm(TRUNK) for _ in range(depth + 1))
        self.word_role, self.query_role = nn.Linear(TRUNK, ROLES), nn.Linear(size, ROLES)
        self.of_word, self.of_traits = nn.Linear(TRUNK, BRANCH), nn.Linear(TRAITS, BRANCH)
        self.of_pair = nn.Linear(2 * LIKENESSES + ROLES, BRANCH)
        self.branch = nn.ModuleList(_convolution(BRANCH, reach) for reach in (1, 2, 4))
        self.rivals, self.overall = (nn.ModuleList(nn.Linear(BRANCH, BRANCH) for _ in range(3)) for _ in range(2))
        self.words = nn.Linear(BRANCH, 3)
        self.whole = nn.Sequential(nn.Linear(2 * BRANCH, BRANCH), nn.ReLU(), nn.Linear(BRANCH, 2))
        self.acts = nn.Sequential(nn.Linear(2 * TRUNK + size, TRUNK), nn.ReLU(), self.drop, nn.Linear(TRUNK, len(Act)))

    def forward(
        self, vectors: Tensor, shapes: Tensor, meanings: Tensor, traits: Tensor, likenesses: Tensor
    ) -> tuple[Tensor, Tensor, Tensor]:
        """All sentences of a batch have as many words. A query with no traits is padding."""
        # Whole words are dropped, so that a word is read from its neighbours too.
        vectors = self.drop(vectors * self.scale) * nn.functional.dropout(vectors[..., :1] * 0 + 1, 0.1, self.training)
        words = self.word(vectors) + self.shape(shapes)
        for norm, convolution in zip(self.norms, self.trunk, strict=False):
            words = words + self.drop(convolution(norm(words).transpose(1, 2)).transpose(1, 2).relu())
        words = self.norms[-1](words)
        acts = self.acts(torch.cat([words.amax(1), words.mean(1), vectors.mean(1)], -1))

        is_real = traits.amax(-1)[:, :, None, None]
        likenesses = likenesses.transpose(2, 3) * 3
        # How a word compares with the other queries says more than its bare cosine.
        lead = likenesses - (likenesses * is_real).amax(1, keepdim=True)
        role = self.query_role(nn.functional.dropout(meanings * self.scale, 0.4, self.training)).tanh()
        roles = self.word_role(words)[:, None] * role[:, :, None]
        pairs = self.of_pair(torch.cat([likenesses, lead, roles], -1))
        pairs = (pairs + self.of_word(self.drop(words))[:, None] + self.of_traits(traits)[:, :, None]).relu()
        for convolution, rivals, overall in zip(self.branch, self.rivals, self.overall, strict=True):
            near = convolution(pairs.flatten(0, 1).transpose(1, 2)).transpose(1, 2).reshape_as(pairs)
            around = rivals((pairs * is_real).amax(1, keepdim=True)) + overall(pairs.amax(2, keepdim=True))
            pairs = pairs + (near + around).relu()
        return self.words(pairs).transpose(2, 3), self.whole(torch.cat([pairs.amax(2), pairs.mean(2)], -1)), acts


def export(reader: Reader, batch: dict[str, Tensor], file: Any) -> None:
    words, queries = {1: "words"}, {1: "queries"}
    axes = dict(zip(INPUTS, (words, words, queries, queries, {1: "queries", 3: "words"}), strict=True))
    example = tuple(batch[name][:1] for name in INPUTS)
    outputs = ["words", "whole", "acts"]
    torch.onnx.export(
        reader.eval(), example, file, input_names=[*INPUTS], output_names=outputs, dynamic_axes=axes, dynamo=False
    )


def _convolution(size: int, reach: int) -> nn.Conv1d:
    return nn.Conv1d(size, size, 3, padding=reach, dilation=reach)
