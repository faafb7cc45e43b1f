"""Times extraction on typical messages, and its growth with the parameters and the text. Exits 1 on a miss.

Run it as `python benchmarks/extraction.py`.
"""

import statistics
import sys
import time
from datetime import datetime
from itertools import cycle, islice, product

from skill_md.config import Limits
from skill_md.contract.findings import Report
from skill_md.contract.model import Contract
from skill_md.contract.parser import parse
from skill_md.understanding.extraction.extract import extract
from skill_md.values.finding import Utterance
from skill_md.values.types import Conventions

MAX_TYPICAL_MS = 1
GROWTH = 8
# Linear growth gives a ratio of 8 and quadratic growth 64.
MAX_RATIO = 2 * GROWTH
MAX_WIDE_RATIO = 15
FOR_WIDE = "set baking to 3 and 45 for baling, on March 2 at 3pm, with bapping, and then 7 more"

SKILL = """
## Triggers
- Book a ferry under the name [Ann Lee](name)
## Parameters
| Name | Type | Description | Values | Aliases |
|---|---|---|---|---|
| origin | enum | Port | Dover (多佛), Calais (加来), Rotterdam (鹿特丹) | from, 从 |
| destination | enum | Port | Dover (多佛), Calais (加来), Rotterdam (鹿特丹) | to, 到 |
| day | date | Day | | |
| seats | integer | Seats, 1-9 | | seat, 张 |
| card | string | Member number, 10 digits | | |
| phone | phone | Phone | | |
| name | string | Name | | |
## Reply
Booked.
"""
TYPICAL = [
    "Book a ferry from Dover to Calais tomorrow, two seats",
    "I'd like to go to Rotterdam on March 2, my member number is 1000000001",
    "Book a ferry under the name Ann Lee",
    "no, make it 3 seats",
    "Can I bring my dog on board?",
    "帮我订下周三从多佛到加来的船票，三张",
    "电话是138 0013 8000",
    "后天",
]
REPEATED = {
    "prose": "We had a lovely trip and would like to go again. ",
    "Chinese prose": "上次的旅行很愉快，我们还想再去一次。",
    "values": "from Dover on March 2, 3 seats, 1000000001, ",
    "Chinese values": "下周三从多佛三张，两千五，",
    "digits": "1",
    "spaced digits": "12 ",
    "numerals": "一",
    "number words": "twenty one ",
    "punctuation": '-.,:/@"',
}


def wide(count: int) -> Contract:
    """A skill with so many parameters, of all the usual types."""
    kinds = ("integer", "number", "date", "string", "boolean", "time", "enum")
    names = ("".join(letters) + "ing" for letters in product("bcdfg", "aeiou", "klmnprst"))
    rows = "".join(
        f"| {name} | {kind} | The {name} | {f'{name}a, {name}b' * (kind == 'enum')} |\n"
        for name, kind in islice(zip(names, cycle(kinds)), count)
    )
    table = f"## Parameters\n| Name | Type | Description | Values |\n|-|-|-|-|\n{rows}"
    contract = parse(f"## Description\nWide.\n{table}## Reply\nDone.", Report("benchmark"))
    assert contract
    return contract


def main() -> None:
    contract = parse(SKILL, Report("benchmark"))
    assert contract
    conventions = Conventions(datetime(2027, 1, 4))

    def seconds(text: str, runs: int, contract: Contract = contract) -> float:
        times = []
        for _ in range(runs):
            began = time.perf_counter()
            extract(contract, Utterance(text, conventions))
            times.append(time.perf_counter() - began)
        return statistics.median(times)

    typical = [1000 * seconds(text, 101) for text in TYPICAL]
    print(f"typical message: median {statistics.median(typical):.2f} ms, slowest {max(typical):.2f} ms")
    missed = statistics.median(typical) > MAX_TYPICAL_MS
    few, many = (seconds(FOR_WIDE, 21, wide(count)) for count in (20, 200))
    print(f"200 parameters take {1000 * many:.1f} ms, {many / few:.1f} times as long as 20")
    missed |= many / few > MAX_WIDE_RATIO
    limit = Limits().message_characters
    for shape, piece in REPEATED.items():
        small, large = (seconds((piece * limit)[:size], 3) for size in (limit // GROWTH, limit))
        print(f"{shape:15} {large:6.2f} s at the limit, {large / small:4.1f} times an eighth of it")
        missed |= large / small > MAX_RATIO
    sys.exit(missed)


if __name__ == "__main__":
    main()
