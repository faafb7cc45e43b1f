import subprocess
import threading
from contextlib import ExitStack

import pytest
from served_project import KEYS, PROJECT, client_of, configured, secret

from skill_md.config import read_project
from skill_md.server.access import Gate
from skill_md.server.running import Server, address_of, listen
from skill_md.turn.engine import Engine


@pytest.fixture(autouse=True)
def dummy_keys(monkeypatch):
    for name in KEYS:
        monkeypatch.setenv(f"{name.upper()}_KEY", secret(name))


@pytest.fixture
def serve(write, add_store, tmp_path):
    """Serves the project and these files on a free loopback port, and returns a client, which has the `engine`."""

    def serve(files=None, *, base=PROJECT, edit=False, **settings):
        root, config = read_project(write(base | (configured(**settings) if settings else {}) | (files or {})))
        engine, gate = Engine(add_store(root), config), Gate(config.server)
        engine.watch(lambda catalog: None)
        listener = listen("127.0.0.1", 0, has_keys=gate.has_keys, edit=edit)
        server = Server(engine, gate, root if edit else None)
        client = client_of(address_of(listener))
        thread = threading.Thread(target=server.run, args=[[listener]])
        thread.start()
        stack.callback(thread.join)
        stack.callback(setattr, server, "should_exit", True)
        stack.callback((tmp_path / "release").touch)
        client.engine = engine
        return stack.enter_context(client)

    with ExitStack() as stack:
        yield serve


@pytest.fixture
def http(serve):
    return serve()


@pytest.fixture
def commit(tmp_path):
    def commit():
        for words in ("init", "add skills tools config.yaml", "-c user.name=a -c user.email=a@example.com commit -m a"):
            subprocess.run(["git", *words.split()], cwd=tmp_path, check=True, capture_output=True)

    return commit
