import gc
import os
import secrets
import shutil
import sys
import textwrap

import pytest
import sqlalchemy
from encoders import shared_encoder
from llm_server import InProcessLlm, LlmServer
from strict_llm import StrictLlm

from skill_md import Dispatcher
from skill_md.config import StoreConfig
from skill_md.llm.client import LlmClient
from skill_md.llm.tokens import token_counter
from skill_md.understanding.routing import encoder

POSTGRES = "SKILL_MD_TEST_POSTGRES"


def pytest_configure():
    """The workers, and the processes that tests start, inherit these settings."""
    # Without bytecode, each process spends a second compiling the package.
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
    sys.dont_write_bytecode = False
    # Each core has a worker already, and a library's idle threads spin.
    for name in ("OPENBLAS_NUM_THREADS", "OMP_NUM_THREADS", "RAYON_NUM_THREADS"):
        os.environ.setdefault(name, "1")
    # With all that the tests import, the default spends a sixth of the time on collections.
    gc.set_threshold(20_000)


@pytest.fixture(autouse=True)
def no_real_llm(monkeypatch):
    for name in list(os.environ):
        if name.startswith(("ANTHROPIC_", "OPENAI_")):
            monkeypatch.delenv(name)


@pytest.fixture(autouse=True)
def one_encoder(monkeypatch):
    monkeypatch.setattr(encoder, "ModelEncoder", shared_encoder)


@pytest.fixture(scope="session")
def add_store(tmp_path_factory):
    """Gives a project a copy of an empty store, which is quicker than migrating one."""
    model = tmp_path_factory.mktemp("empty")
    (model / "config.yaml").write_text("routing: {encoder: none}\n")
    Dispatcher(model).close()

    def add_store(root):
        if not (file := root / StoreConfig().url).parent.exists():
            file.parent.mkdir()
            shutil.copy(model / StoreConfig().url, file)
        return root

    return add_store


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
def start(write, add_store):
    """Writes files and starts a dispatcher on them."""
    started = []

    def start(files):
        started.append(Dispatcher(add_store(write(files))))
        return started[-1]

    yield start
    for dispatcher in started:
        dispatcher.close()


@pytest.fixture
def provider():
    """Whose SDK talks to `llm`. None, unless the test is marked `through_each_sdk`."""


@pytest.fixture
def llm(request, provider, monkeypatch):
    """A model that follows its `script` and keeps its `requests`, for a project that has its `config()`."""
    if provider:
        return request.getfixturevalue("llm_server")
    llm = InProcessLlm()
    # No key is set, so a process that is given the same config has no LLM to call.
    monkeypatch.setattr(LlmClient, "has_key", True)
    monkeypatch.setattr(LlmClient, "_prepare", lambda client: (llm, token_counter(client.config.tokenizer)))
    return llm


@pytest.fixture
def llm_server(monkeypatch, provider):
    """The same on loopback, for a real SDK or another process."""
    monkeypatch.setenv("ANTHROPIC_API_KEY", "dummy")
    monkeypatch.setenv("OPENAI_API_KEY", "dummy")
    with LlmServer(provider) as server:
        yield server


@pytest.fixture
def strict(monkeypatch):
    """A server that also enforces the rules of the requested model's provider."""
    monkeypatch.setenv("ANTHROPIC_API_KEY", "dummy")
    monkeypatch.setenv("OPENAI_API_KEY", "dummy")
    with StrictLlm() as server:
        yield server


@pytest.fixture(params=["sqlite", "postgres"])
def url(request, tmp_path):
    """Of an empty store."""
    if request.param == "sqlite":
        yield sqlalchemy.URL.create("sqlite", database=str(tmp_path / "store.db"))
        return
    if not os.environ.get(POSTGRES):
        pytest.skip(f"needs PostgreSQL: set {POSTGRES} to its URL")
    server = sqlalchemy.make_url(os.environ[POSTGRES]).set(drivername="postgresql+psycopg")
    engine, schema = sqlalchemy.create_engine(server, isolation_level="AUTOCOMMIT"), f"test_{secrets.token_hex(6)}"
    with engine.connect() as connection:
        connection.exec_driver_sql(f"CREATE SCHEMA {schema}")
        yield server.update_query_dict({"options": f"-csearch_path={schema}"})
        connection.exec_driver_sql(f"DROP SCHEMA {schema} CASCADE")
    engine.dispose()
