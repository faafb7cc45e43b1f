import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="Reads /proc, and only Linux caps memory")

# It leaves its own id and a child's in a file, and then does as it is told.
ACCIDENT = """
    import pathlib, re, subprocess
    def go():
        child = subprocess.Popen(["sleep", "60"])
        pathlib.Path(__file__).with_name("pids").write_text(f"{{os.getpid()}} {{child.pid}}")
        {accident}
    def pid(): return os.getpid()
"""
ISOLATED = "isolate: yes\ntimeout: 0.5s"


def is_running(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(") ")[2][0] != "Z"
    except OSError:
        return False


def pids(root):
    return (root / "tools/pids").read_text().split() if (root / "tools/pids").exists() else []


@pytest.mark.parametrize(
    ("accident", "writes", "code"),
    [
        ("while True: pass", "no", "TIMEOUT"),
        ("re.match('(a+)+$', 'a' * 99 + 'b')", "yes", "OUTCOME_UNKNOWN"),
        ("os._exit(0)", "no", "INTERNAL_ERROR"),
        ("os._exit(1)", "yes", "OUTCOME_UNKNOWN"),
        ("bytearray(400 * 2**20)", "no", "INTERNAL_ERROR"),
    ],
)
def test_an_accident_is_an_error_and_leaves_no_process(project, tmp_path, eventually, accident, writes, code):
    skills = {"go": (f"{ISOLATED}\nwrites: {writes}", "mine.go"), "pid": (ISOLATED, "mine.pid")}
    shop = project(ACCIDENT.format(accident=accident), skills, limits={"worker_megabytes": 200, "workers": 1})
    assert shop.run_sync("go", confirmed=True).error.code == code
    worker, child = pids(tmp_path)
    eventually(lambda: not is_running(worker) and not is_running(child))
    assert shop.run_sync("pid").status == "done"


def test_a_worker_stays_warm_is_replaced_when_dead_and_ends_with_the_dispatcher(project, eventually):
    source = "def pid(): return os.getpid()\ndef fail(): print('noise'); input()"
    shop = project(source, {"pid": (ISOLATED, "mine.pid"), "fail": (ISOLATED, "mine.fail")})
    first = shop.run_sync("pid").output["result"]
    assert shop.run_sync("fail").error.code == "INTERNAL_ERROR"
    assert shop.run_sync("pid").output["result"] == first != os.getpid()
    os.kill(first, 9)
    eventually(lambda: not is_running(first) and len(list(Path(f"/proc/{first}/task").glob("*"))) <= 1)
    second = shop.run_sync("pid").output["result"]
    shop.close()
    assert not is_running(second)


@pytest.mark.parametrize("accident", ["while True: pass", "re.match('(a+)+$', 'a' * 99 + 'b')"])
def test_a_killed_engine_leaves_no_process(write, files, eventually, accident):
    root = write(files(ACCIDENT.format(accident=accident), {"go": ("isolate: yes\ntimeout: 1s", "mine.go")}))
    script = "import skill_md; skill_md.Dispatcher().run_sync('go')"
    with subprocess.Popen([sys.executable, "-c", script], cwd=root) as engine:
        eventually(lambda: pids(root))
        engine.kill()
    worker, child = pids(root)
    eventually(lambda: not is_running(worker) and not is_running(child))


def test_results_and_errors_cross_as_they_do_in_process(project):
    source = """
        import dataclasses, decimal
        @dataclasses.dataclass
        class Loan:
            due: datetime.date
        def good(): return {"loans": [Loan(datetime.date(2027, 1, 2))], "fee": decimal.Decimal("1.5"), "n": {1: (2,)}}
        def bad(): return {"lock": threading.Lock()}
        async def refuse(): raise SkillError("TOO_MANY", left=3)
    """
    bodies = {name: f"mine.{name}\n## Errors\n- TOO_MANY: {{{{ left }}}} left." for name in ("good", "bad", "refuse")}
    shop = project(source, bodies | {f"far-{name}": (ISOLATED, body) for name, body in bodies.items()})
    for name in bodies:
        near, far = shop.run_sync(name), shop.run_sync(f"far-{name}")
        assert (far.output, far.error) == (near.output, near.error)
    assert far.reply == "3 left."


def test_a_call_that_finds_no_free_worker_is_refused_before_it_begins(project, tmp_path, eventually):
    skills = {"go": ("isolate: yes", "mine.go"), "pid": ("isolate: yes\ntimeout: 0.05s\nwrites: yes", "mine.pid")}
    shop = project(ACCIDENT.format(accident="child.wait()"), skills, limits={"workers": 1})
    with ThreadPoolExecutor() as pool:
        busy = pool.submit(shop.run_sync, "go")
        eventually(lambda: pids(tmp_path))
        error = shop.run_sync("pid", confirmed=True).error
        os.kill(int(pids(tmp_path)[1]), 9)
    assert (error.code, error.retryable, busy.result().status) == ("RATE_LIMITED", True, "done")


def test_an_edit_replaces_the_worker_and_a_broken_one_does_not(project, write, eventually, caplog):
    source = "import os\ndef pid(): return {{'pid': os.getpid(), 'edition': {}}}"
    shop = project(source.format(1), {"pid": (ISOLATED, "mine.pid")})
    first = shop.run_sync("pid").output["pid"]
    write({"tools/mine.py": source.format(2)})
    eventually(lambda: shop.run_sync("pid").output["edition"] == 2)
    assert not is_running(first)
    second = shop.run_sync("pid").output["pid"]
    write({"tools/mine.py": "def pid(:"})
    eventually(lambda: "SyntaxError" in caplog.text)
    os.kill(second, 9)
    eventually(lambda: (shop.run_sync("pid").output or {}).get("edition") == 2)


def test_a_child_that_a_tool_forks_answers_no_call(project):
    source = """
        def export():
            if os.fork() == 0:
                return {"from": "child"}
            os.wait()
            return {"from": "parent"}
        def echo(ctx):
            return {"from": ctx.user["id"]}
    """
    dispatcher = project(source, {name: ("isolate: yes", f"mine.{name}") for name in ("export", "echo")})
    turns = [
        dispatcher.run_sync(skill, user=user) for skill, user in (("export", "zed"), ("echo", "ann"), ("echo", "bo"))
    ]
    assert [turn.output["from"] for turn in turns] == ["parent", "ann", "bo"]
