"""A shop whose replicas share a store. Each test that takes it runs on SQLite, and on PostgreSQL if there is one."""

import json
import socket
import subprocess
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import pytest
import sqlalchemy
from command_line import COMMAND

from skill_md import Dispatcher

TOOLS = """
import pathlib, time
from skill_md import tool
ROOT = pathlib.Path(__file__).parent.parent
def note(*words):
    with (ROOT / "calls").open("a") as file:
        file.write(" ".join(map(str, words)) + "\\n")
    while (ROOT / f"hold-{words[1]}").exists():
        time.sleep(0.01)
def quote(seats):
    note("quote", seats)
    return {"price": seats * 10}
@tool(writes=True)
def pay(price):
    note("pay", price)
    return {"paid": price}
@tool(writes=True)
def send(account):
    note("send", account)
@tool(writes=True)
def reset(account, code, ctx):
    note("reset", code)
    ctx.logger.warning("trying %s for %s", code, account)
def login(password):
    raise ValueError(f"no account has {password}")
def ring(phone):
    raise ValueError(f"{phone} is engaged")
"""
PARAMETERS = "## Parameters\n| Name | Type | Required | Description |\n|---|---|---|---|\n"
STEPS = "## Steps\n| Step | Run |\n|---|---|\n"
SKILLS = {
    "pay": f"{PARAMETERS}| price | integer | yes | |\n## Tools\n- till.pay\n",
    "quote": f"{PARAMETERS}| seats | integer | yes | |\n## Tools\n- till.quote\n",
    "buy": f"{PARAMETERS}| seats | integer | yes | |\n"
    f"{STEPS}| offer | till.quote |\n| check | confirm |\n| pay | till.pay |\n",
    "reset": f"## Confirm\nno\n{PARAMETERS}| account | email | yes | |\n| code | secret | yes | 6 digits |\n"
    f"{STEPS}| mail | till.send |\n| wait | ask code |\n| finish | till.reset |\n",
    "shelve": f"{PARAMETERS}| account | file | yes | |\n## Tools\n- till.send\n",
    "login": f"{PARAMETERS}| password | secret | yes | |\n## Tools\n- till.login\n",
    "ring": f"{PARAMETERS}| phone | phone | yes | |\n## Tools\n- till.ring\n",
}


class Process:
    """A replica that can be killed."""

    def __init__(self, root):
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
        self._process = subprocess.Popen([*COMMAND, "chat", "--json"], cwd=root, encoding="utf-8", **pipes)

    def send(self, text, **fields):
        """The turn, or None if the process died first."""
        try:
            print(json.dumps({"text": text, **fields}), file=self._process.stdin, flush=True)
        except OSError:
            return None
        line = self._process.stdout.readline()
        return json.loads(line) if line.endswith("\n") else None

    def kill(self):
        self._process.kill()
        self._process.wait()

    def close(self):
        self.kill()
        self._process.stdout.close()
        with suppress(OSError):
            self._process.stdin.close()


class Shop:
    def __init__(self, root, url):
        self.root, self.url, self.is_postgres = root, url, url.get_backend_name() == "postgresql"
        self.engine = sqlalchemy.create_engine(url, poolclass=sqlalchemy.NullPool)
        self.threads, self.opened = ThreadPoolExecutor(20), []
        self.configure()

    def configure(self, url=None, **settings):
        """For the replicas that start from now on."""
        store = {"url": (url or self.url).render_as_string(hide_password=False), **settings}
        (self.root / "config.yaml").write_text(f"routing: {{encoder: none}}\nstore: {json.dumps(store)}\n")

    def replica(self):
        self.opened.append(replica := Dispatcher(self.root))
        return replica

    def process(self):
        self.opened.append(process := Process(self.root))
        return process

    def sql(self, statement):
        with self.engine.begin() as connection:
            result = connection.exec_driver_sql(statement)
            return result.all() if result.returns_rows else None

    def everything_stored(self):
        return str([self.sql(f"SELECT * FROM skill_md_{name}") for name in ("conversations", "answers", "turns")])

    def end_leases(self):
        self.sql("UPDATE skill_md_conversations SET held_until = 0")

    def age(self, seconds):
        for table, column in (("conversations", "saved_at"), ("answers", "saved_at"), ("turns", "at")):
            self.sql(f"UPDATE skill_md_{table} SET {column} = {column} - {seconds}")

    @property
    def calls(self):
        file = self.root / "calls"
        return file.read_text().splitlines() if file.exists() else []

    def stuck_in(self, call, send, text, **fields):
        """Send a message whose tool call waits for `release`, and give the turn to come."""
        (self.root / f"hold-{call.split()[1]}").touch()
        turn = self.threads.submit(send, text, **fields)
        self.wait_for(lambda: call in self.calls)
        return turn

    def release(self):
        for file in self.root.glob("hold-*"):
            file.unlink()

    @staticmethod
    def wait_for(condition):
        deadline = time.monotonic() + 60
        while not condition():
            assert time.monotonic() < deadline
            time.sleep(0.01)

    def close(self):
        self.release()
        for each in self.opened:
            each.close()
        self.threads.shutdown()


@pytest.fixture
def shop(write, url):
    skills = {
        f"skills/{name}/SKILL.md": f"# {name}\n## Description\nAbout {name}.\n{text}" for name, text in SKILLS.items()
    }
    shop = Shop(write(skills | {"tools/till.py": TOOLS}), url)
    yield shop
    shop.close()


class Cable:
    """A loopback proxy before the tests' PostgreSQL."""

    def __init__(self, url):
        self._server, self._listener = (url.host, url.port or 5432), socket.create_server(("127.0.0.1", 0))
        self._ends, self._frozen, self._is_cut = [], set(), False
        self.url = url.set(host="127.0.0.1", port=self._listener.getsockname()[1])
        threading.Thread(target=self._accept, daemon=True).start()

    def cut(self):
        self._is_cut = True
        for end in self._ends:
            with suppress(OSError):
                end.shutdown(socket.SHUT_RDWR)

    def freeze(self):
        """The connections of now stay open, and carry nothing more."""
        self._frozen.update(self._ends)

    def mend(self):
        self._is_cut = False

    def close(self):
        self._ends.append(self._listener)
        self.cut()
        for end in self._ends:
            end.close()

    def _accept(self):
        with suppress(OSError):
            while True:
                near, _ = self._listener.accept()
                far = socket.create_connection(self._server)
                self._ends += [near, far]
                for ends in ((near, far), (far, near)):
                    threading.Thread(target=self._carry, args=ends, daemon=True).start()

    def _carry(self, source, target):
        with suppress(OSError):
            while not self._is_cut and (data := source.recv(65536)):
                if source not in self._frozen:
                    target.sendall(data)
        with suppress(OSError):
            target.shutdown(socket.SHUT_RDWR)


class Lock:
    """SQLite is out of reach while another program holds its lock."""

    def __init__(self, shop):
        self.url, self._connection = shop.url, shop.engine.connect()

    def cut(self):
        self._connection.exec_driver_sql("BEGIN EXCLUSIVE")

    def mend(self):
        self._connection.rollback()

    def close(self):
        self._connection.close()


@pytest.fixture
def outage(shop, monkeypatch):
    """Can `cut` the replicas off from the store, and `mend` that."""
    if not shop.is_postgres:
        monkeypatch.setattr("skill_md.store.database.PATIENCE_SECONDS", 0.5)
    outage = Cable(shop.url) if shop.is_postgres else Lock(shop)
    shop.configure(outage.url)
    yield outage
    outage.close()
