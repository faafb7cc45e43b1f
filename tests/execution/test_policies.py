from concurrent.futures import ThreadPoolExecutor

import pytest

from skill_md.execution import policies

# Each call takes the next entry of probe.script: an error to raise, or nothing.
SCRIPTED = """
    import probe
    @tool({facts})
    def go(ctx, sku=None):
        probe.calls.append(ctx.idempotency_key)
        if probe.script and (error := probe.script.pop(0)):
            raise SkillError(error) if isinstance(error, str) else error
        return {{"calls": len(probe.calls), "rows": []}}
    def spare(sku=None): return {{"spare": sku}}
    @tool(writes=True)
    def change(): ...
"""
SKU = "\n## Parameters\n| Name |\n|---|\n| sku |\n"
RETRIES = "\n## Errors\n- TIMEOUT: Slow. retry 2\n- UNAVAILABLE: Down. retry 2\n"
WRITE, IDEMPOTENT = "writes=True", "writes=True, idempotent=True"


@pytest.fixture
def scripted(project, probe):
    def scripted(*script, facts="", settings="", sections="", others=None, **config):
        probe.script = list(script)
        skills = {"go": (settings, f"mine.go{SKU}{sections}"), "spare": f"mine.spare{SKU}", "change": "mine.change"}
        dispatcher = project(SCRIPTED.format(facts=facts), skills | (others or {}), **config)
        return lambda skill="go", sku="a", **caller: dispatcher.run_sync(
            skill, {} if skill == "change" else {"sku": sku}, confirmed=True, **caller
        )

    return scripted


@pytest.mark.parametrize(
    ("facts", "sections", "error", "code", "calls"),
    [
        ("", "", TimeoutError, "TIMEOUT", 1),
        ("", RETRIES, TimeoutError, "TIMEOUT", 3),
        ("", RETRIES, "STOCK_UNAVAILABLE", "STOCK_UNAVAILABLE", 3),
        ("", RETRIES, ValueError, "INTERNAL_ERROR", 1),
        (WRITE, RETRIES, TimeoutError, "OUTCOME_UNKNOWN", 1),
        (WRITE, RETRIES, ConnectionResetError, "OUTCOME_UNKNOWN", 1),
        (WRITE, "\n## Errors\n- OUTCOME_UNKNOWN: Unsure. retry 2", TimeoutError, "OUTCOME_UNKNOWN", 1),
        (IDEMPOTENT, "", TimeoutError, "OUTCOME_UNKNOWN", 1),
        (IDEMPOTENT, RETRIES, TimeoutError, "OUTCOME_UNKNOWN", 3),
    ],
)
def test_what_is_retried(scripted, probe, facts, sections, error, code, calls):
    turn = scripted(*[error] * 4, facts=facts, sections=sections)()
    assert (turn.error.code, len(probe.calls)) == (code, calls)


def test_a_retry_keeps_its_key_and_a_new_run_gets_another(scripted, probe):
    run = scripted(ConnectionResetError, facts=IDEMPOTENT, sections=RETRIES)
    assert [run().status, run().status] == ["done", "done"]
    assert probe.calls[0] == probe.calls[1] != probe.calls[2]


def test_a_write_stays_unknown_when_its_retry_is_refused(scripted):
    error = scripted(TimeoutError, *[ConnectionRefusedError] * 2, facts=IDEMPOTENT, sections=RETRIES)().error
    assert (error.base, error.retryable) == ("OUTCOME_UNKNOWN", False)


def test_a_writes_own_timeout_code_is_not_retryable(scripted):
    assert not scripted("GATEWAY_TIMEOUT", facts=WRITE)().error.retryable


def test_the_pause_grows_varies_and_has_a_ceiling(monkeypatch):
    monkeypatch.setattr(policies, "FIRST_BACKOFF", 0.1)
    first, third, tenth = ([policies.backoff(tries) for _ in range(20)] for tries in (0, 2, 9))
    assert max(first) < min(third) < max(third) < min(tenth) < max(tenth) <= 2


def test_five_outages_open_the_circuit_until_a_probe_succeeds(scripted, probe, clock):
    run = scripted(*[TimeoutError] * 6)
    assert [run().error.code for _ in range(6)] == ["TIMEOUT"] * 5 + ["UNAVAILABLE"]
    assert (len(probe.calls), run("spare").status) == (5, "done")
    clock.now += 61
    assert [run().error.code, run().error.code] == ["TIMEOUT", "UNAVAILABLE"]
    clock.now += 61
    assert [run().status, run().status] == ["done", "done"]


@pytest.mark.parametrize("between", [None, "SKU_NOT_FOUND"])
def test_any_answer_starts_the_count_again(scripted, between):
    run = scripted(*[ConnectionError] * 4, between, *[ConnectionError] * 4)
    assert [run().status for _ in range(10)][-1] == "done"


@pytest.mark.parametrize(
    ("facts", "error", "answered_by"),
    [
        ("", ConnectionError, "spare"),
        ("", TimeoutError, "spare"),
        ("", ValueError, "spare"),
        ("", "SKU_NOT_FOUND", "go"),
        (WRITE, TimeoutError, "go"),
        (WRITE, ValueError, "go"),
        (IDEMPOTENT, ConnectionRefusedError, "spare"),
    ],
)
def test_when_the_fallback_answers(scripted, facts, error, answered_by):
    turn = scripted(error, facts=facts, settings="fallback: spare")()
    assert (turn.skill, turn.output) == (answered_by, {"spare": "a"} if answered_by == "spare" else None)


def test_a_row_may_name_a_fallback(scripted):
    assert scripted("SOLD_OUT", sections="\n## Errors\n- SOLD_OUT: None left. fallback spare")().skill == "spare"


@pytest.mark.parametrize(
    "spare", [("", "mine.change"), ("roles: clerk", f"mine.spare{SKU}"), ("fallback: go", f"mine.go{SKU}")]
)
def test_a_fallback_that_writes_is_forbidden_or_fails_leaves_the_first_error(scripted, probe, spare):
    turn = scripted(TimeoutError, ValueError, settings="fallback: spare", others={"spare": spare})()
    assert (turn.skill, turn.error.code) == ("go", "TIMEOUT")
    assert len(probe.calls) <= 2


def test_the_cache_is_for_one_user_and_the_same_values_until_it_expires(scripted, clock):
    run = scripted(settings="cache: 60s")
    turns = [run(user="ann"), run(user="ann"), run(user="bob"), run(user="ann", sku="b"), run(user="ann")]
    assert [turn.output["calls"] for turn in turns] == [1, 1, 2, 3, 1]
    clock.now += 61
    assert run(user="ann").output["calls"] == 4


def test_neither_a_failure_nor_a_callers_change_is_cached(scripted):
    run = scripted(TimeoutError, settings="cache: 60s")
    assert run().error
    for _ in range(3):
        output = run().output
        assert output == {"calls": 2, "rows": []}
        output["rows"].append("mine")


def test_a_write_empties_that_users_cache(scripted):
    run = scripted(settings="cache: 60s")
    run(user="ann"), run(user="bob"), run("change", user="ann")
    assert [run(user="ann").output["calls"], run(user="bob").output["calls"]] == [3, 2]


def test_a_read_that_a_write_overtook_is_not_cached(project, probe):
    source = """
        import probe
        def read():
            seen = len(probe.calls)
            probe.entered.set(), probe.gate.wait()
            return {"seen": seen}
        @tool(writes=True)
        def change(): probe.calls.append(1)
    """
    shop = project(source, {"read": ("cache: 60s", "mine.read"), "change": "mine.change"})
    with ThreadPoolExecutor() as pool:
        pool.submit(shop.run_sync, "read", user="ann")
        probe.entered.wait(20)
        shop.run_sync("change", user="ann", confirmed=True)
        probe.gate.set()
    assert shop.run_sync("read", user="ann").output == {"seen": 1}


@pytest.mark.parametrize(("limit", "size"), [("MAX_CACHED_RESULTS", 2), ("MAX_CACHED_CHARACTERS", 50)])
def test_a_full_cache_drops_what_was_used_least_lately(scripted, monkeypatch, limit, size):
    monkeypatch.setattr(policies, limit, size)
    run = scripted(settings="cache: 60s")
    assert [run(sku=sku).output["calls"] for sku in "abacab"] == [1, 2, 1, 3, 1, 4]


@pytest.mark.parametrize(
    ("roles", "calls"), [([], 0), (["clerk"], 0), (["night"], 0), (["clerk", "night"], 1), (["boss", "night"], 1)]
)
def test_a_caller_needs_a_role_of_the_skill_and_one_of_the_tool(scripted, probe, roles, calls):
    turn = scripted(facts="roles=['night']", settings="roles: clerk, boss")(roles=roles)
    assert (turn.error and turn.error.code, len(probe.calls)) == (None if calls else "PERMISSION_DENIED", calls)


def test_each_user_has_a_rate_that_refills(scripted, probe, clock):
    run = scripted(limits={"runs_per_minute": 2})
    *allowed, refused = (run(user="ann") for _ in range(3))
    assert [turn.status for turn in allowed] == ["done", "done"]
    assert (refused.error.code, refused.error.retryable, len(probe.calls)) == ("RATE_LIMITED", True, 2)
    assert run(user="bob").status == "done"
    clock.now += 30
    assert [run(user="ann").status for _ in range(2)] == ["done", "error"]


def test_the_caller_gets_a_whole_result_and_the_llm_only_its_start(start, files, llm_server):
    llm_server.script = [500]
    skills = {
        "long": "mine.long",
        "note": "mine.note\n## Parameters\n| Name | Type | Required |\n|---|---|---|\n| day | date | yes |",
    }
    source = "def long(): return 'START ' + 'word ' * 300 + 'END'\ndef note(day): ..."
    shop = start(files(source, skills) | llm_server.config("anthropic"))
    assert shop.send_sync("/long").output["result"].endswith("END")
    shop.send_sync("/note whenever the bakery reopens after its holiday")
    prompt = str(llm_server.requests[0])
    assert ("START" in prompt, "word END" in prompt) == (True, False)
