import os
import textwrap

import pytest
from llm_server import LlmServer

from skill_md import Dispatcher


@pytest.fixture(autouse=True)
def no_real_llm(monkeypatch):
    for name in list(os.environ):
        if name.startswith(("ANTHROPIC_", "OPENAI_")):
            monkeypatch.delenv(name)


@pytest.fixture
def write(tmp_path):
    """Writes files into a project that routes on n-grams, and returns its folder."""

    def write(files):
        config = {} if (tmp_path / "config.yaml").exists() else {"config.yaml": "routing: {encoder: none}\n"}
        for name, text in (config | files).items():
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / name).write_bytes(text if isinstance(text, bytes) else textwrap.dedent(text).encode())
        return tmp_path

    return write


@pytest.fixture
def start(write):
    """Writes files and starts a dispatcher on them."""
    started = []

    def start(files):
        started.append(Dispatcher(write(files)))
        return started[-1]

    yield start
    for dispatcher in started:
        dispatcher.close()


@pytest.fixture
def llm_server(monkeypatch):
    monkeypatch.setenv("ANTHROPIC_API_KEY", "dummy")
    monkeypatch.setenv("OPENAI_API_KEY", "dummy")
    with LlmServer() as server:
        yield server
