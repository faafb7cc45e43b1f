"""Measure the router on labelled sets: python -m benchmarks.routing_sets [--encoder none] SET.json...

A set is a list of catalogs, each {"skills": [{"id", "description", "triggers"}], "cases": [{"text", "skill"}]}.
A case whose skill is null is off topic.
"""

import argparse
import json
import os
import re
import subprocess
import sys
import time
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from skill_md.contract.findings import Report
from skill_md.contract.model import Contract
from skill_md.contract.parser import parse
from skill_md.understanding.routing.confidence import Calibration
from skill_md.understanding.routing.encoder import Encoder, load_encoder
from skill_md.understanding.routing.networks import Floats
from skill_md.understanding.routing.router import Router


@dataclass(frozen=True)
class Catalog:
    contracts: list[Contract]
    cases: list[tuple[str, str | None]]


class Remembering:
    """An encoder that works each text out once."""

    def __init__(self, encoder: Encoder) -> None:
        self.identity, self.legibility = encoder.identity, encoder.legibility
        self._encoder = encoder
        self.vectors: dict[str, Floats] = {}

    def encode(self, texts: Sequence[str]) -> Floats:
        if new := [text for text in dict.fromkeys(texts) if text not in self.vectors]:
            self.vectors.update(zip(new, self._encoder.encode(new), strict=True))
        return np.array([self.vectors[text] for text in texts])


def remembering(setting: str) -> Remembering | None:
    encoder = load_encoder(setting, Path.cwd())
    return Remembering(encoder) if encoder else None


def skill_file(skill: dict[str, Any]) -> str:
    escaped = [re.sub(r"([\\`*_\[\]<>#]|^[-+]|(?<=\d)[.)](?= |$))", r"\\\1", text) for text in skill["triggers"]]
    triggers = "## Triggers\n" + "".join(f"- {text}\n" for text in escaped) if escaped else ""
    front = f"name: {skill['id']}\ndescription: {json.dumps(skill['description'], ensure_ascii=False)}"
    return f"---\n{front}\n---\n\n{triggers}\n## Reply\nOK\n"


def write_project(root: Path, skills: Iterable[dict[str, Any]]) -> None:
    for skill in skills:
        (root / "skills" / skill["id"]).mkdir(parents=True, exist_ok=True)
        (root / "skills" / skill["id"] / "SKILL.md").write_text(skill_file(skill), "utf-8")


def seconds_to_answer(command: Sequence[str], line: str) -> float:
    """From starting a process to its answer to one line."""
    env = {name: value for name, value in os.environ.items() if name != "PYTHONDONTWRITEBYTECODE"}
    began = time.perf_counter()
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, env=env) as process:
        assert process.stdin and process.stdout
        process.stdin.write(f"{line}\n".encode())
        process.stdin.flush()
        assert process.stdout.readline()
        seconds = time.perf_counter() - began
        process.kill()
    return seconds


def start_seconds(root: Path) -> float:
    return seconds_to_answer([sys.executable, "-m", "skill_md", "chat", "--json", "-c", str(root)], '{"text": "hello"}')


def contract_of(skill: dict[str, Any]) -> Contract:
    """Through a SKILL.md, as a user's skill comes."""
    report = Report(skill["id"])
    if (contract := parse(skill_file(skill), report)) is None:
        raise ValueError(f"{skill['id']} does not load: {report.findings[0].message}")
    return contract


def read_set(path: Path) -> list[Catalog]:
    return [
        Catalog([*map(contract_of, each["skills"])], [(case["text"], case["skill"]) for case in each["cases"]])
        for each in json.loads(path.read_bytes())
    ]


def measure(catalogs: Iterable[Catalog], encoder: Encoder | None, calibration: Calibration | None = None) -> str:
    """Percentages. `lost` had a skill but got "nothing fits"; `refused` is the off-topic share that got it."""
    count: Counter[str] = Counter()
    overconfidence = [0.0] * 10
    for catalog in catalogs:
        router = Router(catalog.contracts, encoder, calibration)
        for text, skill in catalog.cases:
            routing = router.route(text)
            ranked = [match.skill for match in routing.candidates]
            right, acted = skill == ranked[0], routing.outcome == "confident"
            count.update(all=1, on_topic=int(bool(skill)), off_topic=int(not skill), top1=int(right))
            count.update(top5=int(skill in ranked), acted=int(acted), acted_right=int(acted and right))
            count["lost" if skill else "refused"] += routing.outcome == "none"
            overconfidence[min(int(10 * routing.confidence), 9)] += routing.confidence - right
    shares = {
        "top1": (count["top1"], count["on_topic"]),
        "top5": (count["top5"], count["on_topic"]),
        "precision": (count["acted_right"], count["acted"]),
        "coverage": (count["acted_right"], count["on_topic"]),
        "lost": (count["lost"], count["on_topic"]),
        "refused": (count["refused"], count["off_topic"]),
        "calibration_error": (sum(map(abs, overconfidence)), count["all"]),
    }
    return "  ".join(f"{name} {f'{100 * part / of:5.1f}' if of else '    -'}" for name, (part, of) in shares.items())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sets", nargs="+", type=Path)
    parser.add_argument("--encoder", default="english")
    arguments = parser.parse_args()
    encoder = remembering(arguments.encoder)
    for path in arguments.sets:
        print(f"{path.stem:14}", measure(read_set(path), encoder), flush=True)


if __name__ == "__main__":
    main()
