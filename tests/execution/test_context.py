import logging

import pytest
from command_line import skill_md

BOTH_WAYS = pytest.mark.parametrize("isolate", ["isolate: no", "isolate: yes"])
# The second tool needs a value that the first does not return, so only ctx.run reaches it.
TWO_TOOLS = "mine.go\n- mine.inner"


@BOTH_WAYS
def test_ctx_has_the_caller_the_modules_settings_and_a_traced_log(project, caplog, isolate):
    source = """
        def go(ctx):
            ctx.logger.info("%d looked up", 3)
            return {"user": ctx.user, "config": dict(ctx.config), "speaks": ctx.language, "was": ctx.config.pop("pin")}
    """
    caplog.set_level(logging.INFO, "skill_md")
    shop = project(source, {"go": (isolate, "mine.go")}, tool_settings={"mine": {"pin": "007"}, "other": {"a": "b"}})
    for _ in range(2):
        turn = shop.run_sync("go", user={"id": "ann", "desk": 4}, language="zh")
        assert turn.output == {
            "user": {"id": "ann", "desk": 4},
            "config": {"pin": "007"},
            "speaks": "zh",
            "was": "007",
        }
        assert f"[{turn.trace_id}] 3 looked up" in caplog.text


def test_the_chat_shows_progress(write, files):
    source = "def go(ctx):\n    ctx.progress('Half\\nway \\x1b[2J')\n    print('noise')"
    root = write(files(source, {"near": "mine.go", "far": ("isolate: yes", "mine.go")}))
    done = skill_md(root, "chat", stdin="/near\n/far\n")
    assert (done.stderr.count("… Half way"), done.stdout.count("done"), "\x1b" in done.stderr) == (2, 2, False)


@BOTH_WAYS
def test_run_reaches_what_the_skill_declares_and_nothing_else(project, isolate):
    source = """
        async def go(ctx):
            found = await ctx.run("mine.inner", days=[datetime.date(2027, 3, 2)])
            for name, values in [("mine.inner", {"days": []}), ("mine.hidden", {})]:
                try:
                    await ctx.run(name, **values)
                except SkillError as error:
                    found[name] = [error.code, error.facts]
            return found
        def inner(days):
            if not days:
                raise SkillError("DAY_NOT_FOUND", left=0)
            return {"year": days[0].year}
        def hidden(): ...
    """
    assert project(source, {"go": (isolate, TWO_TOOLS)}).run_sync("go").output == {
        "year": 2027,
        "mine.inner": ["DAY_NOT_FOUND", {"left": 0}],
        "mine.hidden": ["INTERNAL_ERROR", {}],
    }


def test_a_tool_that_runs_itself_is_stopped(project):
    shop = project("def go(ctx): ctx.run_sync('mine.go')", {"go": "mine.go"})
    assert shop.run_sync("go").error.code == "INTERNAL_ERROR"


@pytest.mark.parametrize(
    "idempotent",
    [False, True],
)
def test_a_retry_does_not_repeat_a_write_made_through_run(project, probe, idempotent):
    source = f"""
        import probe
        def go(ctx):
            ctx.run_sync("mine.inner", amount=5)
            raise ConnectionError
        @tool(writes=True, idempotent={idempotent})
        def inner(amount, ctx): probe.calls.append(ctx.idempotency_key)
    """
    shop = project(source, {"go": f"{TWO_TOOLS}\n## Errors\n- UNAVAILABLE: Down. retry 2"})
    assert (shop.run_sync("go", confirmed=True).error.retryable, len(set(probe.calls))) == (False, 1)


@BOTH_WAYS
def test_a_ctx_that_outlives_its_call_cannot_act_for_the_next_caller(project, isolate):
    source = """
        kept = []
        def go(ctx):
            kept.append(ctx)
            return kept[0].run_sync("mine.inner", n=1)
        def inner(n, ctx): return {"as": ctx.user["id"]}
    """
    shop = project(source, {"go": (isolate, TWO_TOOLS)}, limits={"workers": 2})
    first, *later = (shop.run_sync("go", user=user) for user in ("ann", "bob", "bob"))
    assert first.output == {"as": "ann"}
    assert "TIMEOUT" in [turn.error and turn.error.code for turn in later]


def test_a_tool_may_ask_the_llm(start, files, llm_server):
    llm_server.script = ["Blue."]
    source = "async def go(ctx): return await ctx.llm('Which colour?')"
    turn = start(files(source, {"go": "mine.go"}) | llm_server.config("anthropic")).run_sync("go")
    assert (turn.reply, turn.llm_calls) == ("Blue.", 1)
    assert "Which colour?" in str(llm_server.requests)


def test_with_no_llm_that_is_unavailable(project):
    assert project("def go(ctx): ctx.llm_sync('Hi')", {"go": "mine.go"}).run_sync("go").error.code == "UNAVAILABLE"
