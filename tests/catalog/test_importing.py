"""A module that hangs or exits on import costs only the skills that name it."""

import signal
import sys
import threading
import types

import pytest

from skill_md.catalog import importing
from skill_md.catalog.loader import Loader
from skill_md.config import Config, Limits

HANGS = "import probe\nprobe.threads.append(__import__('threading').current_thread())\nprobe.gate.wait()\n"


@pytest.fixture
def probe(monkeypatch):
    probe = types.ModuleType("probe")
    probe.gate, probe.threads = threading.Event(), []
    monkeypatch.setitem(sys.modules, "probe", probe)
    yield probe
    probe.gate.set()


@pytest.fixture
def save(write):
    def save(**modules):
        skills = {f"skills/{name}/SKILL.md": f"## Description\nA test.\n## Tools\n- {name}.go\n" for name in modules}
        return write(skills | {f"tools/{name}.py": f"{source}\ndef go(): ...\n" for name, source in modules.items()})

    return save


def loader_of(root, seconds=1):
    return Loader(root, Config(limits=Limits(import_seconds=seconds)))


def problems(catalog):
    return {each.file.split("/")[1]: each.message for each in catalog.findings if each.rule == "tool-import"}


@pytest.mark.parametrize(
    "source", ["import sys; sys.exit(3)", "import os; os._exit(3)", "raise KeyboardInterrupt", "raise GeneratorExit"]
)
def test_an_exit_is_reported_with_its_line(save, source):
    catalog = loader_of(save(bad=source, good=""), 30).load()
    assert [*catalog.skills] == ["good"]
    assert "(bad.py, line 1)" in problems(catalog)["bad"]


def test_a_hang_is_waited_for_once_and_named_for_each_module_that_imports_it(save, probe):
    catalog = loader_of(save(a="import db", b="from . import db", c="from tools import db", db=HANGS, good="")).load()
    assert [*catalog.skills] == ["good"]
    assert [*problems(catalog)] == ["a", "b", "c", "db"]
    assert all("limits.import_seconds, 1 s (db.py, line 3)" in each for each in problems(catalog).values())
    assert len(probe.threads) == 1


def test_slow_modules_are_waited_for_together(save, probe, monkeypatch):
    monkeypatch.setattr(importing, "PATIENCE_SECONDS", 0.05)
    root = save(a="import db", b="import db", c=HANGS, db=HANGS, last="import probe; probe.gate.set()")
    assert [*loader_of(root, 30).load().skills] == ["a", "b", "c", "db", "last"]


def test_modules_that_wait_for_one_that_hangs_are_left_out_too(save, probe, monkeypatch):
    monkeypatch.setattr(importing, "PATIENCE_SECONDS", 0.05)
    catalog = loader_of(save(a="import db", b="import db", db=HANGS, good="")).load()
    assert ([*catalog.skills], [*problems(catalog)]) == (["good"], ["a", "b", "db"])


@pytest.mark.parametrize("line", ["import db", "from db import probe", "from .db import probe", "import tools.db"])
def test_no_module_gets_half_of_one_that_fails_slowly(save, probe, monkeypatch, line):
    monkeypatch.setattr(importing, "PATIENCE_SECONDS", 0.1)
    root = save(a="import db", b=line, db=HANGS + "raise OSError('refused')", last="import probe; probe.gate.set()")
    catalog = loader_of(root, 30).load()
    assert [*catalog.skills] == ["last"]
    assert "OSError: refused (db.py, line 4)" in problems(catalog)["b"]


def test_a_busy_import_is_ended(save, probe):
    assert problems(loader_of(save(busy=HANGS.replace("probe.gate.wait()", "while True: pass"))).load())
    probe.threads[0].join(20)
    assert not probe.threads[0].is_alive()


def test_an_edit_that_hangs_keeps_the_last_version_until_it_is_mended(save, probe):
    loader = loader_of(save(one=""))
    loader.load()
    save(one=HANGS, two="")
    catalog = loader.load()
    assert ([*catalog.skills], [*problems(catalog)]) == (["one", "two"], ["one"])
    save(one="MENDED = True")
    assert not problems(loader.load())


def test_a_known_hang_does_not_hold_up_later_loads_and_is_still_tried(save, probe, monkeypatch):
    monkeypatch.setattr(importing, "PATIENCE_SECONDS", 0.2)
    root = save(stuck=HANGS)
    loader_of(root).load()
    assert problems(loader_of(root, 10**6).load())
    monkeypatch.setattr(importing, "PATIENCE_SECONDS", 20)
    probe.gate.set()
    assert not problems(loader_of(root, 30).load())


def test_a_top_level_can_do_what_the_main_thread_can(save):
    source = "import asyncio, signal\nasyncio.get_event_loop().run_until_complete(asyncio.sleep(0))\n"
    before = signal.getsignal(signal.SIGTERM)
    try:
        assert not problems(loader_of(save(script=source + "signal.signal(signal.SIGTERM, print)"), 30).load())
        assert signal.getsignal(signal.SIGTERM) is print
    finally:
        signal.signal(signal.SIGTERM, before)
