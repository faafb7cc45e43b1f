import asyncio
import gc
import sys
import threading
from functools import partial

import pytest

from skill_md.support.background import SWITCH_SECONDS, aside, at_home


def test_work_aside_leaves_the_loop_free_and_comes_home_for_what_lives_there():
    released = threading.Event()

    async def own_loop():
        return asyncio.get_running_loop()

    async def work():
        assert released.wait(30)
        return await own_loop(), await at_home(own_loop())

    async def main():
        asyncio.get_running_loop().call_soon(released.set)
        away, home = await aside(work())
        assert away is not home is asyncio.get_running_loop() is await at_home(own_loop())

    interval = sys.getswitchinterval()
    asyncio.run(main())
    assert sys.getswitchinterval() == pytest.approx(interval, abs=1e-5)


def test_no_full_collection_stops_the_other_threads_while_work_is_aside(request):
    async def work():
        before = gc.get_stats()[2]["collections"]
        kept = [[] for _ in range(max(len(gc.get_objects()) // 2, 200_000))]
        return gc.get_stats()[2]["collections"] - before, kept

    request.addfinalizer(partial(gc.set_threshold, *gc.get_threshold()))
    gc.set_threshold(700, 10, 10)
    gc.collect()
    assert asyncio.run(aside(work()))[0] == 0
    assert gc.get_threshold() == (700, 10, 10)


def test_threads_switch_quickly_until_the_last_work_aside_has_ended():
    async def work(entered, released):
        entered.set()
        assert released.wait(30)

    async def start(released):
        entered = threading.Event()
        task = asyncio.create_task(aside(work(entered, released)))
        assert await asyncio.to_thread(entered.wait, 30)
        return task

    async def main():
        gates = [threading.Event(), threading.Event()]
        intervals = []
        for gate, task in [(gate, await start(gate)) for gate in gates]:
            gate.set()
            await task
            intervals.append(sys.getswitchinterval())
        return intervals

    usual = sys.getswitchinterval()
    assert asyncio.run(main()) == pytest.approx([SWITCH_SECONDS, usual], abs=1e-5)
