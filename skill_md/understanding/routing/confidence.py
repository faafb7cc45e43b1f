"""Turns a ranking into probabilities, by logistic models whose weights benchmarks/routing_fit.py fits."""

import json
import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from skill_md.understanding.routing.ranking import CENTROID_WEIGHT, Ranked, Ranking

WEIGHTS = Path(__file__).with_name("confidence.json")
# The fit saw little that was larger, and a straight line must not be followed past its data.
MOST_EXAMPLES = 100
MOST_SKILLS = 200
# Below this score, each step down costs more than the last.
CLEAR_SCORE = 0.8


@dataclass(frozen=True)
class Calibration:
    """The weights of the two logistic models, by the names that `evidence` gives."""

    first: Mapping[str, float]
    """Weights for the chance that the first candidate is right."""
    listed: Mapping[str, float]
    """Weights for the chance that any candidate is."""


@cache
def fitted(has_encoder: bool) -> Calibration:
    """The weights that ship with the package, for routing with or without an encoder."""
    return Calibration(**json.loads(WEIGHTS.read_bytes())["encoder" if has_encoder else "no encoder"])


def evidence(ranking: Ranking, leaders: Sequence[Ranked]) -> dict[str, float]:
    """What speaks for the leaders, taken as one skill."""
    best, *others = leaders
    score = best.score + sum(other.vote for other in others) / (1 + CENTROID_WEIGHT)
    rivals = [max(each.score, 0) for each in ranking.ranked if not any(each is leader for leader in leaders)]
    second, third, *_ = [*rivals, 0, 0]
    examples, skills = math.log(min(best.examples, MOST_EXAMPLES)), math.log(min(ranking.skills, MOST_SKILLS))
    return {
        "base": 1,
        "score": score,
        "shortfall": max(CLEAR_SCORE - score, 0) ** 2,
        "lead": score - second,
        "third": third,
        "similarity": best.similarity,
        "off_topic": ranking.off_topic,
        "focus": best.focus,
        "legibility": ranking.legibility,
        "words": math.log(1 + ranking.words),
        "examples": examples,
        "few_skills": 1 / ranking.skills,
        "skills_by_examples": skills * examples,
    }


def chance(weights: Mapping[str, float], evidence: Mapping[str, float]) -> float:
    """The logistic function of the weighted evidence."""
    return (1 + math.tanh(sum(weight * evidence[name] for name, weight in weights.items()) / 2)) / 2
