import pytest

SHOP = """
    import probe
    def find(order_id):
        probe.calls.append("find")
        return {"status": probe.status, "total": 20, "order_id": "another"}
    @tool(writes=True)
    def cancel(order_id, amount=None):
        probe.calls.append(("cancel", order_id, amount))
        return {"cancelled": True}
    def mail(): raise ConnectionError
"""
ORDER = "\n## Parameters\n| Name | Required | Description |\n|---|---|---|\n| order_id | yes | Order, 4 digits |\n"
FIND = f"mine.find{ORDER}## Output\n- status\n- total\n"


def steps(*rows):
    return f"{ORDER}## Steps\n| Step | Run | With | When | Else |\n|---|---|---|---|---|\n" + "".join(
        f"| {row} |\n" for row in rows
    )


@pytest.fixture
def chain(project, probe):
    def chain(*rows, status="packed", source=SHOP, others=None, confirmed=True, **caller):
        probe.status = status
        shop = project(source, {"chain": steps(*rows)} | ({"find": FIND} if others is None else others))
        return shop.run_sync("chain", {"order_id": "0042"}, confirmed=confirmed, **caller)

    return chain


def test_a_skill_and_a_tool_run_in_order_and_their_outputs_merge(chain, probe):
    turn = chain("order | find", "undo | mine.cancel | amount={{ order.total / 2 }}")
    assert turn.output == {"status": "packed", "total": 20, "cancelled": True}
    assert probe.calls == ["find", ("cancel", "0042", 10)]


def test_a_field_does_not_replace_the_confirmed_value(chain, probe):
    chain("order | mine.find", "undo | mine.cancel")
    assert probe.calls[-1] == ("cancel", "0042", None)


@pytest.mark.parametrize(
    ("status", "otherwise", "code", "calls"),
    [("packed", "TOO_LATE", None, 2), ("shipped", "TOO_LATE", "TOO_LATE", 1), ("shipped", "", None, 1)],
)
def test_a_false_condition_skips_or_fails(chain, probe, status, otherwise, code, calls):
    turn = chain("order | find", f'undo | mine.cancel | | order.status == "packed" | {otherwise}', status=status)
    assert (turn.error and turn.error.code, len(probe.calls)) == (code, calls)


def test_a_condition_on_a_field_that_no_tool_returned_allows_no_write(chain, probe):
    chain("order | mine.find", 'undo | mine.cancel | | order.stauts != "shipped"', status="shipped")
    assert probe.calls == ["find"]


def test_a_write_in_an_inner_skill_needs_a_yes_before_any_step(chain, probe):
    turn = chain("order | find", "undo | stop", others={"find": FIND, "stop": f"mine.cancel{ORDER}"}, confirmed=False)
    assert (turn.status, probe.calls) == ("confirm", [])


def test_a_failure_part_way_names_the_steps_that_ran_and_invites_no_repeat(chain, probe):
    turn = chain("order | find", "undo | mine.cancel", "tell | mine.mail", "again | mine.cancel")
    assert (turn.error.code, turn.error.retryable, len(probe.calls)) == ("UNAVAILABLE", False, 2)
    assert "undo" in turn.reply
    assert "tell" not in turn.reply


def test_a_steps_values_pass_the_inner_skills_table(chain, probe):
    assert (chain("order | find | order_id=abc").error.code, probe.calls) == ("INVALID_PARAMS", [])


@pytest.mark.parametrize(("roles", "code"), [([], "PERMISSION_DENIED"), (["clerk"], None)])
def test_a_step_is_no_way_around_roles(chain, probe, roles, code):
    turn = chain("order | find", others={"find": ("roles: clerk", FIND)}, roles=roles)
    assert (turn.error and turn.error.code, probe.calls) == (code, [] if code else ["find"])


def test_independent_reads_run_together(chain):
    source = "both = threading.Barrier(2, timeout=5)\ndef a(order_id): both.wait()\ndef b(): both.wait()"
    assert chain("a | mine.a", "b | mine.b", source=source, others={}).status == "done"


@pytest.mark.parametrize(
    ("first", "second", "row"),
    [
        ("@tool(writes=True)", "def b():", "b | mine.b"),
        ("", "@tool(writes=True)\ndef b():", "b | mine.b"),
        ("", "def b(card):", "b | mine.b"),
        ("", "def b(card=None):", "b | mine.b"),
        ("", "def b():", "b | mine.b | | a.card"),
        ("", "def b(n):", "b | mine.b | n={{ a.card }}"),
    ],
)
def test_writes_and_dependent_reads_wait(chain, probe, first, second, row):
    source = f"import probe\n{first}\ndef a(order_id): time.sleep(0.03); probe.calls.append('a'); return {{'card': 7}}"
    chain("a | mine.a", row, source=f"{source}\n{second} probe.calls.append('b')", others={})
    assert probe.calls == ["a", "b"]


@pytest.mark.parametrize(("wanted", "ran"), [("", "2.0"), (">=1.2,<2", "1.10"), ("==1.2", "1.2")])
def test_a_step_runs_the_highest_version_in_its_range(chain, wanted, ran):
    versions = {"a": "1.2", "b": "1.10", "c": "2.0"}
    source = "".join(f"def {name}(): return {{'ran': '{version}'}}\n" for name, version in versions.items())
    others = {name: (f"name: find\nversion: {version}", f"mine.{name}") for name, version in versions.items()}
    assert chain(f"order | find {wanted}", source=source, others=others).output == {"ran": ran}
