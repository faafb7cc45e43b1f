import json
import sys
import textwrap
import threading
import time
import types

import pytest

from skill_md.execution import policies

PRELUDE = "import asyncio, datetime, os, sys, threading, time\nfrom skill_md import SkillError, tool\n"


@pytest.fixture(autouse=True)
def short_backoff(monkeypatch):
    monkeypatch.setattr(policies, "FIRST_BACKOFF", 0.0001)


@pytest.fixture
def probe(monkeypatch):
    """A module that a test shares with its tools, unless they are isolated."""
    probe = types.ModuleType("probe")
    probe.calls, probe.entered, probe.gate = [], threading.Event(), threading.Event()
    monkeypatch.setitem(sys.modules, "probe", probe)
    yield probe
    probe.gate.set()


@pytest.fixture
def files():
    """A project's files, from the source of tools/mine.py and each skill's body, or its (settings, body)."""

    def files(source, skills, **config):
        files = {"tools/mine.py": PRELUDE + textwrap.dedent(source)}
        for name, skill in skills.items():
            settings, body = skill if isinstance(skill, tuple) else ("", skill)
            body = f"## Tools\n- {body}" if body.startswith("mine.") else textwrap.dedent(body)
            files[f"skills/{name}/SKILL.md"] = f"---\ndescription: A test.\n{settings}\n---\n{body}\n"
        return files | {"config.yaml": json.dumps({"routing": {"encoder": "none"}} | config)}

    return files


@pytest.fixture
def project(start, files, probe):
    return lambda source, skills, **config: start(files(source, skills, **config))


@pytest.fixture
def clock(monkeypatch):
    """The policies' own time, which moves when a test adds to `now`."""
    clock = types.SimpleNamespace(now=1000.0, monotonic=lambda: clock.now)
    monkeypatch.setattr(policies, "time", clock)
    return clock


@pytest.fixture
def eventually():
    def eventually(holds):
        deadline = time.monotonic() + 20
        while not holds():
            assert time.monotonic() < deadline
            time.sleep(0.01)

    return eventually
