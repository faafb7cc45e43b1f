"""Plays a week's inbox on a labelled set: python -m benchmarks.inbox SET.json. Exits 1 on a miss.

Staff label 100 messages from one half of the set. Each that went wrong gives a suggestion, which is kept unless its
replay on those 100 sends one to a wrong skill or takes one from its own. The other half shows what that is worth.
"""

import random
import statistics
import sys
from pathlib import Path

from benchmarks.routing_sets import Catalog, read_set, remembering
from skill_md.authoring.inbox.suggestions import Rerouted, Suggestion, replayed
from skill_md.contract.model import Trigger
from skill_md.understanding.routing.encoder import Encoder
from skill_md.understanding.routing.router import Router

LABELLED, WEEKS = 100, 5
LEAST_GAIN = 3
Cases = list[tuple[str, str | None]]


def improved(catalog: Catalog, labelled: Cases, router: Router, encoder: Encoder | None) -> Router:
    contracts, not_for, labels = catalog.contracts, tuple[Trigger, ...](), dict(labelled)
    for text, skill in labelled:
        if router.choose(text) == skill:
            continue
        said = Trigger(text=text)
        edited = [each.but(triggers=(*each.triggers, said)) if each.id == skill else each for each in contracts]
        excluded = not_for if skill else (*not_for, said)
        after = Router(edited, encoder, previous=router, not_for=excluded)
        effect = replayed(
            router, after, Suggestion("trigger" if skill else "off_topic", text, skill), dict.fromkeys(labels, 1)
        )
        if not any(_is_loss(each, labels[each.text]) for each in (*effect.gains, *effect.moves)):
            contracts, not_for, router = edited, excluded, after
    return router


def _is_loss(moved: Rerouted, label: str | None) -> bool:
    return moved.before == label or moved.after not in (None, label)


def coverage_and_precision(router: Router, cases: Cases) -> tuple[float, float]:
    acted = [(choice, skill) for text, skill in cases if (choice := router.choose(text))]
    right = sum(choice == skill for choice, skill in acted)
    return 100 * right / sum(bool(skill) for _, skill in cases), 100 * right / len(acted)


def main() -> None:
    (catalog,), encoder = read_set(Path(sys.argv[1])), remembering("english")
    router, changes = Router(catalog.contracts, encoder), []
    for week in range(WEEKS):
        cases = random.Random(100 + week).sample(catalog.cases, len(catalog.cases))
        labelled, others = cases[:LABELLED], cases[len(cases) // 2 :]
        before, after = (
            coverage_and_precision(each, others) for each in (router, improved(catalog, labelled, router, encoder))
        )
        print(f"coverage {before[0]:.1f} → {after[0]:.1f}, precision {before[1]:.1f} → {after[1]:.1f}", flush=True)
        changes.append((after[0] - before[0], after[1] - before[1]))
    coverage, precision = map(statistics.mean, zip(*changes, strict=True))
    print(f"on average: coverage {coverage:+.1f}, precision {precision:+.1f}")
    sys.exit(coverage < LEAST_GAIN or precision < 0)


if __name__ == "__main__":
    main()
