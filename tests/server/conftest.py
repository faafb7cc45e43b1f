import subprocess
import threading
from contextlib import ExitStack

import pytest
from browsing import BROWSER
from playwright.sync_api import expect, sync_playwright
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


@pytest.fixture(scope="module")
def browser():
    expect.set_options(timeout=30_000)
    with sync_playwright() as playwright:
        only_loopback = "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"
        yield playwright.chromium.launch(executable_path=BROWSER, args=[only_loopback])


@pytest.fixture
def visit(browser):
    """Opens a server's page. A script's error, a breach of the CSP or a request to another host fails the test."""
    faults = []

    def visit(http, place="", locale="en-GB"):
        page = browser.new_page(locale=locale, viewport={"width": 1280, "height": 800})
        page.on("pageerror", lambda error: faults.append(error))
        page.on("console", lambda line: "Failed to load resource" in line.text or faults.append(line.text))
        page.on("request", lambda request: request.url.startswith(str(http.base_url)) or faults.append(request.url))
        page.goto(f"{http.base_url}{place}")
        return page

    yield visit
    for context in browser.contexts:
        context.close()
    assert faults == []
