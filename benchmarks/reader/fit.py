"""Fits the local reader, and writes its weights into the package.

    pip install torch onnx safetensors
    python -m benchmarks.reader.fit LABELLED_FOLDER en|zh [--to FOLDER]

The folder holds sgd.jsonl.gz and crosswoz.jsonl.gz, which labelled.py describes. The first fit leaves out whole domains
and a fifth of the written acts, and prints the figures on them. Then it goes on with all the data.
"""

import argparse
import random
import time
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor

from benchmarks.reader import labelled, written
from benchmarks.reader.examples import Example, Topic, contracts_of
from benchmarks.reader.network import INPUTS, Reader, export
from skill_md.contract.model import Contract
from skill_md.support import hub
from skill_md.understanding.local.queries import Kind, Queries, inputs_for, queries_of
from skill_md.understanding.local.reader import MAX_SPAN, MAX_WORDS, WEIGHTS, Act, Network
from skill_md.understanding.local.sentences import (
    LATIN,
    NUMBER,
    UNKNOWN,
    Characters,
    Sentence,
    WordVectors,
    sentence_of,
    words_of,
)
from skill_md.understanding.routing.encoder import ModelEncoder, load_encoder
from skill_md.values.text import HAN, fold

CHARACTERS_FROM, CHARACTER_SIZE = "google-bert/bert-base-chinese", 160
HELD_OUT = {"Events", "Homes", "Music", "Banks", "RideSharing", "景点", "地铁"}
DEPTH = {"en": 2, "zh": 5}
# Epochs and the top learning rate: with domains held out, and then with all.
FIRST_FIT, SECOND_FIT = (3, 2.5e-3), (2, 1.2e-3)
BATCH, CONTRACTS, SURE = 48, 10, 0.8
Row = dict[str, Any]


def write_characters(file: Path) -> None:
    """The input vectors of a Chinese BERT, cut to their main components."""
    from safetensors import safe_open

    vocabulary = hub.fetch(CHARACTERS_FROM, "vocab.txt").read_text("utf-8").split("\n")
    with safe_open(hub.fetch(CHARACTERS_FROM, "model.safetensors"), "np") as weights:
        table = weights.get_tensor("bert.embeddings.word_embeddings.weight")
    rows = {word: row for row, word in enumerate(vocabulary) if len(word) == 1 and fold(word) == word}
    rows = {
        word: row
        for word, row in rows.items()
        if HAN.match(word) or word in f"{LATIN}{NUMBER}、。《》「」" or (word.isascii() and not word.isalnum())
    }
    rows[UNKNOWN] = vocabulary.index("[UNK]")
    kept = table[[*rows.values()]]
    kept = kept / np.linalg.norm(kept, axis=1, keepdims=True)
    kept -= kept.mean(axis=0)
    reduced = kept @ np.linalg.svd(kept, full_matrices=False)[2][:CHARACTER_SIZE].T
    scaled = reduced / np.abs(reduced).max(axis=1, keepdims=True) * 127
    np.savez_compressed(file, characters="".join(rows), vectors=scaled.round().astype(np.int8))


def row_of(example: Example, sentence: Sentence, known: Queries, chance: random.Random) -> Row | None:
    """A network's inputs and targets."""
    wants_fields = example.fields or (not example.asked and (example.acts == {Act.QUESTION} or chance.random() < 0.25))
    queries = [
        each
        for each in (known.fields if wants_fields else known.parameters)
        if each.is_described or each.name == example.asked
    ]
    if example.fields and chance.random() < 0.2:  # "does it allow pets?" sets no parameter
        queries = [each for each in known.parameters if each.is_described]
    if not queries:
        return None
    asked = example.asked if any(each.name == example.asked for each in queries) else None
    row: Row = {
        name: each.astype(np.float16) for name, each in inputs_for(sentence, queries, known.frame, asked).items()
    }
    starts, ends = ({span[side]: place for place, span in enumerate(sentence.spans)} for side in (0, 1))
    row |= {"spans": [], "groups": defaultdict(list), "acts": [act in example.acts for act in Act]}
    for place, query in enumerate(queries):
        spans = [(starts.get(a), ends.get(b)) for a, b in example.spans.get(query.name, ())]
        value = example.choices.get(query.name)
        if query.name in example.unknown:
            continue
        if query.kind is Kind.FIELD:
            row["groups"][query.name].append((place, 0, query.name in example.fields))
        elif query.kind is Kind.CHOICE:
            row["groups"][query.name].append((place, 0, value == query.choice))
        elif query.kind is Kind.BOOLEAN:
            row["groups"][query.name] += [(place, 0, value is True), (place, 1, value is False)]
        elif all(a is not None and b is not None and 0 <= b - a < MAX_SPAN for a, b in spans):
            row["spans"].append((place, spans))
    return row


def batches(rows: Sequence[Row], chance: random.Random) -> list[list[Row]]:
    by_length = defaultdict(list)
    for row in sorted(rows, key=lambda row: len(row["traits"]) + chance.random() * 8):
        by_length[len(row["vectors"])].append(row)
    every = [alike[start : start + BATCH] for alike in by_length.values() for start in range(0, len(alike), BATCH)]
    return chance.sample(every, len(every))


def stacked(rows: Sequence[Row]) -> dict[str, Tensor]:
    arrays = {name: [torch.from_numpy(row[name]) for row in rows] for name in INPUTS}
    return {name: torch.nn.utils.rnn.pad_sequence(each, batch_first=True).float() for name, each in arrays.items()}


def loss_of(rows: Sequence[Row], words: Tensor, whole: Tensor, acts: Tensor) -> Tensor:
    allowed = torch.tensor([row["acts"] for row in rows])
    loss = (acts.logsumexp(-1) - acts.masked_fill(~allowed, -1e4).logsumexp(-1)).sum() + 0.002 * acts.square().sum()

    if targets := [(number, place, spans) for number, row in enumerate(rows) for place, spans in row["spans"]]:
        at = tuple(torch.tensor([each[side] for each in targets]) for side in (0, 1))
        (start, end, inside), count = words[at].unbind(1), words.shape[-1]
        through = inside.cumsum(-1)
        scores = (start - through + inside)[:, :, None] + (end + through)[:, None, :] - whole[at][:, :1, None]
        right = torch.zeros_like(scores, dtype=torch.bool)
        for number, (_, _, spans) in enumerate(targets):
            for first, last in spans:
                right[number, first, last] = True
        wrong = scores.masked_fill(right | ~torch.ones(count, count, dtype=torch.bool).triu(), -1e4).flatten(1)
        rivals = torch.nn.functional.softplus(wrong.logsumexp(-1))  # with "none", whose score is 0
        is_given = right.flatten(1).any(-1)
        loss = (
            loss + rivals[~is_given].sum() + torch.nn.functional.softplus(rivals[:, None, None] - scores)[right].sum()
        )

    if groups := [(number, group) for number, row in enumerate(rows) for group in row["groups"].values()]:
        most = max(len(group) for _, group in groups)
        cells = torch.tensor(
            [[(n, *cell, 1) for cell in group] + [(0,) * 5] * (most - len(group)) for n, group in groups]
        )
        logits = whole[cells[..., 0], cells[..., 1], cells[..., 2]]
        total = torch.nn.functional.softplus(logits.masked_fill(cells[..., 4] == 0, -1e4).logsumexp(-1))
        loss = loss + total.sum() - (logits * cells[..., 3]).sum()
    return loss / BATCH


def fit(reader: Reader, rows: Sequence[Row], epochs: int, rate: float, chance: random.Random) -> None:
    print(f"{len(rows)} messages", flush=True)
    optimiser, began = torch.optim.AdamW(reader.train().parameters(), weight_decay=0.05), time.monotonic()
    steps = len(batches(rows, chance)) * epochs
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, rate, total_steps=steps, pct_start=0.1)
    for epoch in range(epochs):
        losses = []
        for batch in batches(rows, chance):
            loss = loss_of(batch, *reader(**stacked(batch)))
            optimiser.zero_grad()
            loss.backward()
            torch.nn.utils.clip_grad_norm_(reader.parameters(), 2)
            optimiser.step()
            schedule.step()
            losses.append(loss.item())
        print(f"epoch {epoch + 1}: loss {np.mean(losses):.3f}, {time.monotonic() - began:.0f} s", flush=True)


def verdicts(network: Network, contract: Contract, example: Example) -> Iterator[tuple[str, bool, bool, bool]]:
    """For each thing to read: its kind, whether it is there, whether one was taken, and whether that is right."""
    guesses = network.values(contract, example.text, example.asked if example.asked in contract.by_name else None)
    for name in guesses.stated.keys() - example.unknown:
        kind = f"{contract.by_name[name].type.kind}, {'asked' if name == example.asked else 'in passing'}"
        if name in guesses.spans:
            taken = {guess[:2] for guess in guesses.spans[name] if guess.chance >= SURE}
            yield kind, name in example.spans, bool(taken), taken == set(example.spans.get(name, ()))
        else:
            chosen = [value for value, each in guesses.choices[name].items() if each >= SURE]
            yield kind, name in example.choices, bool(chosen), chosen == [example.choices.get(name)]
    if example.fields:
        fields = {name for name, each in network.fields(contract, example.text).items() if each >= 0.5}
        yield "fields", True, bool(fields), fields == example.fields
    chances = network.acts(example.text)
    for act in set(Act) - {Act.OTHER}:
        if len(example.acts) == 1 or act not in example.acts:
            yield f"act {act}", act in example.acts, chances[act] >= SURE, act in example.acts


def report(network: Network, cases: Sequence[tuple[str, Contract, Example]]) -> None:
    count: Counter[tuple[str, str]] = Counter()
    for source, contract, example in cases:
        for kind, is_there, is_taken, is_right in verdicts(network, contract, example):
            marks = {"there": is_there, "taken": is_taken, "right": is_there and is_taken and is_right}
            count.update((f"{source}: {kind}", mark) for mark, holds in marks.items() if holds)
    for kind in sorted({kind for kind, _ in count}):
        there, taken, right = (count[kind, mark] for mark in ("there", "taken", "right"))
        if there >= 20:
            print(
                f"{kind:32} found {right / there:4.0%}  precision {right / max(taken, 1):4.0%}  of {there}", flush=True
            )


def rows_of(
    topic: Topic, examples: Iterable[Example], language: str, vectors: WordVectors, chance: random.Random
) -> Iterator[Row]:
    read = cache(lambda text: sentence_of(text, vectors))
    known = [queries_of(contract, language, read) for contract in contracts_of(topic, language, CONTRACTS, chance)]
    for example in examples:
        if chance.random() < 0.15 and len(example.text.lower()) == len(example.text):
            example = replace(example, text=example.text.lower())
        is_legible = 0 < len(words_of(example.text)[0]) <= MAX_WORDS
        if is_legible and (row := row_of(example, read(example.text), chance.choice(known), chance)):
            yield row


def sources(language: str, labels: Path, folder: Path, chance: random.Random) -> tuple[WordVectors, list[Topic]]:
    """The language's word vectors, and its public data."""
    if language == "zh":
        write_characters(folder / "characters.npz")
        return Characters(folder / "characters.npz"), [*labelled.crosswoz(labels / "crosswoz.jsonl.gz", chance)]
    encoder = load_encoder("english", Path())
    assert isinstance(encoder, ModelEncoder)
    return encoder.word_vectors, [*labelled.sgd(labels / "sgd.jsonl.gz", chance)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("language", choices=DEPTH)
    parser.add_argument("--to", type=Path, default=WEIGHTS)
    arguments, chance = parser.parse_args(), random.Random(1)
    language, folder = arguments.language, arguments.to
    torch.manual_seed(1)
    torch.set_num_threads(1)
    folder.mkdir(exist_ok=True)
    vectors, public = sources(language, arguments.folder, folder, chance)
    own, said = [*written.topics(language, chance)], written.acts(language)
    unseen = {"public": [each for each in public if each.domain in HELD_OUT], "written": own[::6]}
    held_out = [topic for topics in unseen.values() for topic in topics]
    seen = [topic for topic in (*public, *own) if topic not in held_out]

    def varied(topics: Sequence[Topic], variations: written.Variations) -> Iterator[Row]:
        for topic in topics:
            # CrossWOZ is small, and is the only Chinese that people wrote.
            times, copies = (1, 2) if topic not in public else (2, 8) if language == "zh" else (1, 1)
            yield from rows_of(
                topic, (*topic.examples * times, *variations.of(topic, copies)), language, vectors, chance
            )

    most_said = {kind: [text for place, text in enumerate(texts) if place % 5] for kind, texts in said.items()}
    rows = [*varied(seen, written.Variations(language, most_said, seen, chance))]
    reader, file = Reader(rows[0]["vectors"].shape[1], DEPTH[language]), folder / f"{language}.onnx"
    fit(reader, rows, *FIRST_FIT, chance)
    export(reader, stacked(rows[:1]), file)

    acts = [written.act_example(kind, text) for kind in sorted(said.keys() - {"frames"}) for text in said[kind][::5]]
    cases = []
    for source, topics in (unseen | {"written acts": [Topic("acts", {}, {}, examples=acts)]}).items():
        for topic in topics:
            contracts = [*contracts_of(topic, language, CONTRACTS, chance)]
            cases += [(source, chance.choice(contracts), example) for example in topic.examples[:700]]
    report(Network(language, vectors, folder), cases)

    rows += varied(held_out, written.Variations(language, said, [*seen, *held_out], chance))
    fit(reader, rows, *SECOND_FIT, chance)
    export(reader, stacked(rows[:1]), file)


if __name__ == "__main__":
    main()
