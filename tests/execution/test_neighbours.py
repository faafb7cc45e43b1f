"""What a tool does to the streams and the event loop costs neither the chat nor the other tools."""

import json

import pytest
from command_line import skill_md_process

from skill_md.support.background import in_thread

either_way = pytest.mark.parametrize("settings", ["", "isolate: yes"])
RUDE = {
    "read": "return sys.stdin.read() + subprocess.run(['cat'], stdout=subprocess.PIPE, text=True).stdout",
    "close": "sys.stdin.close(); sys.stdout.close(); sys.stderr.close(); sys.stdout.buffer.close()",
    "reread": "assert not [*sys.stdin]",
    "within": "with sys.stdout as out: out.write('a')",
    "wrap": "io.TextIOWrapper(sys.stdout.buffer, encoding='utf-8').close()",
    "detach": "sys.stdout = io.TextIOWrapper(sys.stdout.detach(), encoding='utf-8', line_buffering=True)",
    "descriptors": "os.close(0); os.close(sys.stdout.fileno()); os.close(2)",
}


@either_way
def test_a_tool_cannot_take_the_chats_streams(write, files, settings):
    source = "import io, subprocess\nAT_IMPORT = sys.stdin.read()\n"
    source += "".join(f"def {name}():\n    {body}\n" for name, body in RUDE.items())
    source += "def speak(ctx):\n    print('spoken')\n    ctx.progress('half')\n    return AT_IMPORT"
    root = write(files(source, {name: (settings, f"mine.{name}") for name in (*RUDE, "speak")}))
    # Padded, so that the chat has not read them all before the first tool runs.
    lines = [json.dumps({"text": f"/{each}"}) + " " * 9000 for name in RUDE for each in (name, "speak")]
    done = skill_md_process(root, "chat", "--json", stdin="\n".join(lines))
    turns = [json.loads(line) for line in done.stdout.splitlines()]
    assert [turn["status"] for turn in turns] == ["done"] * len(lines), done.stderr
    assert turns[0]["output"] == turns[1]["output"] == {"result": ""}
    assert (done.returncode, done.stderr.count("spoken"), done.stderr.count("half")) == (0, len(RUDE), len(RUDE))


@either_way
def test_a_tool_cannot_stop_the_loop(project, settings):
    source = """
    loops = []
    async def stop(): asyncio.get_running_loop().stop()
    async def stop_and_wait():
        asyncio.get_running_loop().stop()
        await asyncio.sleep(0.01)
    async def cancel():
        for task in asyncio.all_tasks():
            task.cancel()
    async def count():
        await asyncio.sleep(0.01)
        loops.append(asyncio.get_running_loop())
        return len(set(loops))
    """
    rude = ["stop", "stop_and_wait", "cancel"]
    shop = project(source, {name.replace("_", "-"): (settings, f"mine.{name}") for name in (*rude, "count")})
    for name in rude:
        assert shop.run_sync(name.replace("_", "-")).status == "done"
        assert shop.run_sync("count").output == {"result": 1}


def test_a_write_that_another_tool_cancels_has_an_unknown_outcome(project, probe):
    source = """
    import probe
    @tool(writes=True)
    async def pay():
        probe.entered.set()
        await asyncio.Event().wait()
    async def cancel():
        for task in asyncio.all_tasks():
            task.cancel()
    """
    shop = project(source, {"pay": "mine.pay", "halt": "mine.cancel"})
    paying = in_thread(lambda: shop.run_sync("pay", confirmed=True))
    assert probe.entered.wait(20)
    shop.run_sync("halt")
    assert paying.result(20).error.code == "OUTCOME_UNKNOWN"
