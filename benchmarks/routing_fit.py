"""Fit the router's confidence: python -m benchmarks.routing_fit [--write] SET.json...

Prints each set's figures under weights that were fitted on the other sets alone. --write saves the fit on all of them.
"""

import argparse
import json
import random
from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from benchmarks.routing_sets import Catalog, measure, read_set, remembering
from skill_md.understanding.routing.confidence import WEIGHTS, Calibration, evidence
from skill_md.understanding.routing.encoder import Encoder
from skill_md.understanding.routing.normalising import normalise
from skill_md.understanding.routing.ranking import Ranker
from skill_md.understanding.routing.router import CANDIDATES

SKILLS = (1, 1, 2, 3, 5, 8, 20, 60, 200)
TRIGGERS = (0, 3, 5, 10)
CASES = 60
PENALTY = 2e-5


@dataclass(frozen=True)
class Sample:
    names: list[str]
    evidence: NDArray[np.float64]
    truth: NDArray[np.float64]
    """For each message: whether the first candidate was right, and whether any was."""


def smaller(catalogs: Sequence[Catalog]) -> Iterator[Catalog]:
    """The same data with fewer skills and triggers. The skills left out supply near misses."""
    chance = random.Random(0)
    for skills in SKILLS:
        for triggers in TRIGGERS:
            whole = chance.choice(catalogs)
            kept = chance.sample(whole.contracts, min(skills, len(whole.contracts)))
            ids = {contract.id for contract in kept}
            inside = [case for case in whole.cases if case[1] in ids]
            outside = [(text, None) for text, skill in whole.cases if skill not in ids]
            inside = chance.sample(inside, min(len(inside), CASES + len(kept)))
            # The fewer skills a project has, the more of its messages fit none.
            strays = round(len(inside) * (0.5 + 1 / len(kept)))
            yield Catalog(
                [contract.model_copy(update={"triggers": contract.triggers[:triggers]}) for contract in kept],
                [*inside, *chance.sample(outside, min(len(outside), strays))],
            )


def observe(catalogs: Sequence[Catalog], encoder: Encoder | None) -> Sample:
    facts, truth = [], []
    for catalog in catalogs:
        ranker = Ranker(catalog.contracts, encoder)
        for text, skill in catalog.cases:
            ranking = ranker.rank(normalise(text))
            ranked = [entry.contract.id for entry in ranking.ranked[:CANDIDATES]]
            facts.append(evidence(ranking, ranking.ranked[:1]))
            # In a small catalog every skill is listed, so "any is right" means that the message is on topic.
            truth.append((skill == ranked[0], skill in ranked))
    return Sample([*facts[0]], np.array([[*each.values()] for each in facts]), np.array(truth, float))


def fit(samples: Sequence[Sample]) -> Calibration:
    """Logistic regression by Newton's method. Each sample counts the same, however many messages it has."""
    facts = np.vstack([sample.evidence for sample in samples])
    shares = np.concatenate([np.full(len(sample.truth), 1 / len(sample.truth) / len(samples)) for sample in samples])
    models = []
    for truth in np.vstack([sample.truth for sample in samples]).T:
        weights = np.zeros(facts.shape[1])
        for _ in range(20):
            predicted = 1 / (1 + np.exp(-facts @ weights))
            curvature = (facts.T * shares * predicted * (1 - predicted)) @ facts + PENALTY * np.eye(len(weights))
            weights -= np.linalg.solve(curvature, facts.T @ (shares * (predicted - truth)) + PENALTY * weights)
        models.append(dict(zip(samples[0].names, weights.round(3).tolist(), strict=True)))
    return Calibration(*models)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sets", nargs="+", type=Path)
    parser.add_argument("--write", action="store_true")
    arguments = parser.parse_args()
    sets = {path: {"whole": (whole := read_set(path)), "small": [*smaller(whole)]} for path in arguments.sets}
    fits = {}
    for name, encoder in (("encoder", remembering("english")), ("no encoder", None)):
        samples = {path: [observe(each, encoder) for each in sizes.values()] for path, sizes in sets.items()}
        fits[name] = asdict(fit([sample for each in samples.values() for sample in each]))
        print(f"{name}, each set held out of the fit")
        for path, sizes in sets.items() if len(sets) > 1 else ():
            calibration = fit([sample for other in sets if other != path for sample in samples[other]])
            for size, catalogs in sizes.items():
                print(f"  {path.stem:12}{size}  {measure(catalogs, encoder, calibration)}", flush=True)
    if arguments.write:
        WEIGHTS.write_text(json.dumps(fits, indent=2) + "\n")


if __name__ == "__main__":
    main()
