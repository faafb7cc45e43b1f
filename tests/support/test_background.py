import asyncio
import sys
import threading

import pytest

from skill_md.support.background import aside, at_home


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
