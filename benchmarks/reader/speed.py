"""Times the demo with the local reader and without it. Exits 1 if it adds over 2 ms to a turn or 0.1 s to a start.

Run it as `python -m benchmarks.reader.speed`.
"""

import statistics
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import nullcontext
from pathlib import Path
from unittest.mock import patch

from skill_md import Dispatcher
from skill_md.cli.scaffold import copy_demo
from skill_md.understanding.local.reader import LocalReader

MAX_TURN_MS, MAX_START_SECONDS = 2, 0.1
STARTS, ROUNDS = 5, 10
# `{}` is a phone number, which makes each round's messages new.
TALKS = {
    "English": [
        "I'm looking for a lamp for my desk, nothing over 200 yuan",
        "what about headphones?",
        "Could you check on my order for me",
        "hold on, let me find it",
        "sure, the number I ordered with is {}",
        "never mind",
        "Where has parcel SF4400120001 got to?",
        "and when should it get here?",
        "I'd like my money back for order 202611200000001002",
        "it arrived with a big crack in it",
        "No, forget it",
        "Thanks, that's all I need",
    ],
    "Chinese": [
        "我想买个台灯，两百元以内的",
        "那耳机呢",
        "帮我看看我的订单怎么样了",
        "等一下，我找找",
        "下单用的手机号是{}",
        "算了",
        "快递SF4400120001到哪儿了",
        "大概哪天能到",
        "订单202611200000001002我想退款",
        "收到的时候就是碎的",
        "算了不退了",
        "好的，谢谢你",
    ],
}


def seconds_of(project: Path, talk: list[str], *, with_reader: bool) -> Iterator[float]:
    """From a new dispatcher to its first answer, and then of each turn."""
    with nullcontext() if with_reader else patch.object(LocalReader, "network_for", lambda *_: None):
        began = time.perf_counter()
        with Dispatcher(project) as shop:
            shop.send_sync(talk[0], conversation=str(began))
            yield time.perf_counter() - began
            for number in range(ROUNDS):
                for text in talk:
                    sent = time.perf_counter()
                    shop.send_sync(text.format(13912340100 + number), conversation=f"{began} {number}")
                    yield time.perf_counter() - sent


def main() -> None:
    missed = False
    with tempfile.TemporaryDirectory() as folder:
        copy_demo(project := Path(folder))
        for language, talk in TALKS.items():
            runs = [[[*seconds_of(project, talk, with_reader=each)] for each in (True, False)] for _ in range(STARTS)]
            sides = [*zip(*runs, strict=True)]
            start, plain_start = (statistics.median(run[0] for run in side) for side in sides)
            turn, plain = (1000 * statistics.median(each for run in side for each in run[1:]) for side in sides)
            print(
                f"{language}: a median turn takes {turn:.1f} ms, {turn - plain:.1f} of them for the reader. "
                f"It adds {start - plain_start:.2f} s to the start, up to the first answer"
            )
            missed |= turn - plain > MAX_TURN_MS or start - plain_start > MAX_START_SECONDS
    sys.exit(missed)


if __name__ == "__main__":
    main()
