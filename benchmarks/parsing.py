"""Shows that parsing time grows linearly up to a 1 MB SKILL.md. Exits 1 when a shape grows faster.

Run it as `python benchmarks/parsing.py [SHAPE ...]`.
"""

import gc
import sys
import time
from itertools import count

from skill_md.contract.findings import Report
from skill_md.contract.parser import parse

LARGE = 1024 * 1024
GROWTH = 8
# Linear growth gives a ratio of 8 and quadratic growth 64.
MAX_RATIO = 2 * GROWTH
# Below this, the ratio is noise.
MIN_SECONDS = 0.05

OPENING = "# Big\n## Description\nA big skill.\n## Reply\nDone.\n"
TABLE = "## Parameters\n| Name | Type | Required | Description |\n|---|---|---|---|\n"
ONE_ROW = f"{TABLE}| a | string | no | A |\n| b | string | no | B |\n\n"
PUNCTUATION = '*_`[](){{ {% <!- \\|“"#&:（'

# Name -> what comes first, and the piece that repeats, with N for its number.
SHAPES = {
    "triggers": (f"{OPENING}## Triggers\n", "- Where is order N?\n"),
    "parameter rows": (OPENING + TABLE, "| valueN | integer | no | Count N, 1-20, default 5 |\n"),
    "error rows": (f"{OPENING}## Errors\n| Code | Message |\n|---|---|\n", "| CODE_N | No luck N. |\n"),
    "one-of rules": (OPENING + ONE_ROW, "At least one of a and b, case N.\n\n"),
    "output fields": (f"{OPENING}## Output\n```json\n{{\n", '"fieldN": N, // a remark\n'),
    "output bullets": (f"{OPENING}## Output\n", "- fieldN: a remark\n"),
    "prose": (f"{OPENING}## 描述\n", 'Use it for "case N", and for much else. 也可以查询订单。\n'),
    "one line": (f"{OPENING}## Description\n", "word N "),
    "headings": (OPENING, "## Section N\ntext\n"),
    "front matter": ("---\n", "keyN: value: N\n"),
    "punctuation in prose": (f"{OPENING}## Description\n", PUNCTUATION),
    "punctuation in a cell": (f"{OPENING}{TABLE}| a | string | no | ", PUNCTUATION),
    "punctuation in a trigger": (f"{OPENING}## Triggers\n- ", PUNCTUATION),
}
ENDINGS = {"output fields": "\n}\n```\n", "front matter": f"\n---\n{OPENING}"}

SMALL = """---
name: hours-N
description: Say when branch N is open.
metadata:
  version: "1.0"
---
# Branch N

## Triggers
- What are the opening hours of branch N?
- When does branch N close?
- Is branch N open on Sunday?
- N号店几点开门
- N号店的营业时间

## Reply
Branch N is open from 9 to 18.
"""


def file_of(shape: str, size: int) -> str:
    opening, piece = SHAPES[shape]
    pieces, length = [opening], len(opening.encode())
    for number in count():
        pieces.append(piece.replace("N", str(number)))
        length += len(pieces[-1].encode())
        if length >= size:
            break
    return "".join(pieces) + ENDINGS.get(shape, "")


def seconds(*texts: str) -> float:
    gc.collect()
    start = time.process_time()
    for text in texts:
        parse(text, Report("SKILL.md"))
    return time.process_time() - start


def main() -> int:
    print(f"first parse: {seconds(SMALL) * 1000:.0f} ms")
    skills = [SMALL.replace("N", str(number)) for number in range(2000)]
    print(f"small contract: {seconds(*skills) / len(skills) * 1000:.2f} ms each\n")
    print(f"{'shape':26}{'128 KB':>9}{'1 MB':>9}{'ratio':>7}")
    missed = False
    for shape in sys.argv[1:] or SHAPES:
        seconds(file_of(shape, 1000))  # compiles the patterns that this shape needs
        small, large = seconds(file_of(shape, LARGE // GROWTH)), seconds(file_of(shape, LARGE))
        miss = large > MIN_SECONDS and large > MAX_RATIO * small
        print(f"{shape:26}{small:8.2f}s{large:8.2f}s{large / max(small, 1e-6):7.1f}{'  MISS' * miss}", flush=True)
        missed |= miss
    return int(missed)


if __name__ == "__main__":
    sys.exit(main())
