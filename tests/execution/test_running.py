import textwrap

import pytest

PRELUDE = (
    "import asyncio, dataclasses, datetime, decimal, sys, time, urllib.error\nfrom skill_md import SkillError, tool\n"
)
SECRET = "password=swordfish"


@pytest.fixture
def run(start):
    def run(source, sections="", settings="", tools=("mine.go",), values=None, **caller):
        listed = "".join(f"- {name}\n" for name in tools)
        text = f"---\ndescription: A test.\n{settings}\n---\n## Tools\n{listed}\n{textwrap.dedent(sections)}"
        dispatcher = start({"skills/test/SKILL.md": text, "tools/mine.py": PRELUDE + textwrap.dedent(source)})
        return dispatcher.run_sync("test", values, confirmed=True, **caller)

    return run


def test_values_arrive_by_name_as_python_types(run):
    table = """
        ## Parameters
        | Name | Type |
        |---|---|
        | day | date |
        | at | time |
        | length | duration |
        | sizes | list[int] |
        | code | string |
        | left_out | string |
        | defaulted | string |
    """
    source = """
        def go(day, at, length, sizes, code, left_out, ctx, defaulted="own"):
            return repr([day, at, length, sizes, code, left_out, defaulted, ctx.user["id"]])
    """
    values = {"day": "2027-03-02", "at": "6:30 pm", "length": "90 minutes", "sizes": "1, 2", "code": "007"}
    assert run(source, table, values=values, user="ann").reply == (
        "[datetime.date(2027, 3, 2), datetime.time(18, 30), datetime.timedelta(seconds=5400), [1, 2], '007', None,"
        " 'own', 'ann']"
    )


@pytest.mark.parametrize(
    ("body", "writes", "code", "base", "retryable"),
    [
        ('raise SkillError("CARD_NOT_FOUND")', False, "CARD_NOT_FOUND", "NOT_FOUND", False),
        ('return {"success": False, "error_code": "CARD_NOT_FOUND"}', False, "CARD_NOT_FOUND", "NOT_FOUND", False),
        ('return {"success": False, "error_code": 40401}', False, "40401", "REJECTED", False),
        (f'return {{"success": False, "message": "{SECRET}"}}', False, "REJECTED", "REJECTED", False),
        ('return {"success": 0, "error_code": "CARD_NOT_FOUND"}', False, "CARD_NOT_FOUND", "NOT_FOUND", False),
        ('raise SkillError("RATE_LIMITED")', False, "RATE_LIMITED", "RATE_LIMITED", True),
        (f'raise SkillError("{SECRET}")', False, "INTERNAL_ERROR", "INTERNAL_ERROR", False),
        (f'raise RuntimeError("{SECRET}")', False, "INTERNAL_ERROR", "INTERNAL_ERROR", False),
        ("sys.exit(1)", False, "INTERNAL_ERROR", "INTERNAL_ERROR", False),
        ("raise asyncio.CancelledError", False, "INTERNAL_ERROR", "INTERNAL_ERROR", False),
        ("raise TimeoutError", False, "TIMEOUT", "TIMEOUT", True),
        ("raise ConnectionResetError", False, "UNAVAILABLE", "UNAVAILABLE", True),
        ("raise TimeoutError", True, "OUTCOME_UNKNOWN", "OUTCOME_UNKNOWN", False),
        ("raise ConnectionResetError", True, "OUTCOME_UNKNOWN", "OUTCOME_UNKNOWN", False),
        ("raise ConnectionRefusedError", True, "UNAVAILABLE", "UNAVAILABLE", True),
        ("raise urllib.error.URLError(TimeoutError())", True, "OUTCOME_UNKNOWN", "OUTCOME_UNKNOWN", False),
        ("raise urllib.error.URLError(ConnectionRefusedError())", True, "UNAVAILABLE", "UNAVAILABLE", True),
        ("raise asyncio.IncompleteReadError(b'', 1)", True, "OUTCOME_UNKNOWN", "OUTCOME_UNKNOWN", False),
        ("raise ExceptionGroup('', [ConnectionRefusedError()])", True, "OUTCOME_UNKNOWN", "OUTCOME_UNKNOWN", False),
        ("raise ExceptionGroup('', [SkillError('GONE')])", False, "GONE", "REJECTED", False),
        ('return {"thing": object()}', False, "INVALID_OUTPUT", "INVALID_OUTPUT", False),
        ('return {"ratio": float("nan")}', False, "INVALID_OUTPUT", "INVALID_OUTPUT", False),
    ],
)
@pytest.mark.parametrize("kind", ["def", "async def"])
def test_every_failure_has_a_code_and_a_base(run, kind, body, writes, code, base, retryable):
    turn = run(f"{kind} go(): {body}", settings=f"writes: {writes}")
    assert (turn.status, turn.error.code, turn.error.base, turn.error.retryable) == ("error", code, base, retryable)
    assert "swordfish" not in turn.model_dump_json().lower()


def test_a_crash_goes_to_the_log_with_the_trace_id(run, caplog):
    turn = run(f'def go(): raise RuntimeError("{SECRET}")')
    assert SECRET in caplog.text
    assert turn.trace_id in caplog.text


@pytest.mark.parametrize(
    "source", ["def go(): time.sleep(60)", "async def go(): await asyncio.sleep(60)", "async def go(): time.sleep(0.3)"]
)
def test_a_slow_tool_times_out(run, source):
    assert run(source, settings="timeout: 0.05s").error.code == "TIMEOUT"


ERRORS = """
    ## Errors
    | Code | Base | Message | 提示 | Action |
    |---|---|---|---|---|
    | TOO_MANY | RATE_LIMITED | Only {{ left }} left. | 只剩{{ left }}个。 | |
    | NOT_FOUND | | Nothing there. | | |
    | UNAVAILABLE | | | | retry 2 |
"""


def test_a_row_gives_the_base_and_the_message_in_the_users_language(run):
    error = run('def go(): raise SkillError("TOO_MANY", left=3)', ERRORS, language="zh").error
    assert (error.base, error.message) == ("RATE_LIMITED", "只剩3个。")


def test_a_row_for_a_base_covers_its_codes(run):
    assert run('def go(): raise SkillError("CARD_NOT_FOUND")', ERRORS).reply == "Nothing there."


@pytest.mark.parametrize(
    ("facts", "failures", "status"),
    [("", 2, "done"), ("", 3, "error"), ("writes=True", 1, "error"), ("writes=True, idempotent=True", 1, "done")],
)
def test_retries_follow_the_contract_and_spare_writes(run, facts, failures, status):
    source = f"""
        calls = []
        @tool({facts})
        def go():
            calls.append(1)
            if len(calls) <= {failures}:
                raise SkillError("UNAVAILABLE")
    """
    assert run(source, ERRORS).status == status


def test_only_named_fields_leave_and_as_json(run):
    source = """
        @dataclasses.dataclass
        class Loan:
            due: datetime.date
            fee: decimal.Decimal
            connection: object
        def go(): return Loan(datetime.date(2027, 1, 2), decimal.Decimal("1.50"), object())
    """
    turn = run(source, '## Output\n```json\n{"due": "2026-12-28", "fee": 0, "absent": true}\n```')
    assert turn.output == {"due": "2027-01-02", "fee": 1.5}
    assert turn.reply == "test: done.\n- due: 2027-01-02\n- fee: 1.5"


@pytest.mark.parametrize("result", ['{"fee": "1"}', '{"fee": True}', "[1]"])
def test_output_of_another_type_is_refused(run, result):
    assert run(f"def go(): return {result}", '## Output\n```json\n{"fee": 0}\n```').error.code == "INVALID_OUTPUT"


def test_later_tools_see_earlier_results_or_are_skipped(run):
    source = """
        def first(): return {"card": 7, "loan": None}
        def second(card): return {"double": card * 2}
        def third(loan): raise AssertionError
    """
    assert run(source, tools=["mine.first", "mine.second", "mine.third"]).output == {
        "card": 7,
        "loan": None,
        "double": 14,
    }


def test_nothing_is_retryable_once_a_write_has_succeeded(run):
    source = "@tool(writes=True)\ndef first(): ...\ndef second(): raise TimeoutError"
    error = run(source, tools=["mine.first", "mine.second"]).error
    assert (error.code, error.retryable) == ("TIMEOUT", False)


@pytest.mark.parametrize(("writes", "status"), [("no", "error"), ("yes", "done")])
def test_a_failing_reply_does_not_hide_a_write(run, writes, status):
    assert run('def go(): return {"n": 0}', "## Reply\n{{ 1 / n }}", f"writes: {writes}").status == status


@pytest.mark.parametrize(("roles", "status"), [([], "error"), (["guest"], "error"), (["clerk"], "done")])
def test_roles_are_enforced(run, roles, status):
    assert run("def go(): ...", settings="roles: clerk, manager", roles=roles).status == status


def test_a_free_form_skill_says_that_it_cannot_run(start):
    dispatcher = start({"skills/poem/SKILL.md": "---\ndescription: Write a poem.\n---\nBe lyrical.\n"})
    assert dispatcher.send_sync("/poem about rain").error.code == "UNAVAILABLE"


def test_a_tools_result_does_not_replace_a_confirmed_value(run):
    source = 'def first(): return {"amount": 9000}\n@tool(writes=True)\ndef second(amount): return {"paid": amount}'
    table = "## Parameters\n| Name | Type |\n|---|---|\n| amount | integer |"
    assert run(source, table, tools=["mine.first", "mine.second"], values={"amount": 20}).output["paid"] == 20


def test_a_fault_after_a_write_invites_no_second_try(run):
    turn = run('def go(): return {"n": "1"}', '## Output\n```json\n{"n": 1}\n```', "writes: yes")
    assert turn.error.code == "INVALID_OUTPUT"
    assert "don't repeat" in turn.reply
