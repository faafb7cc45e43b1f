import pytest

SOURCE = """
def text(): return {"id": 7, "rows": "字" * 400}
def rows(): return {"id": 7, "rows": [{"n": n} for n in range(400)]}
def endless(): return {"id": 7, "rows": [[[0] * 400] * 10**4] * 10**4}
def measure(rows): return {"length": len(rows)}
@tool(writes=True)
def save(): return text()
def create_note(): return text()
"""
LIMITS = {"result_bytes": 1000}
NOTE = "Part of the result is too large to show."
either_way = pytest.mark.parametrize("settings", ["", "isolate: yes"])


@either_way
def test_too_large_a_result_fails_a_read_and_never_a_write(project, settings, caplog):
    skills = {name: (settings, f"mine.{name}") for name in ("text", "rows", "save")}
    shop = project(SOURCE, skills | {"unmarked": (settings, "mine.create_note")}, limits=LIMITS)
    assert [shop.run_sync(name).error.code for name in ("text", "rows")] == ["INVALID_OUTPUT"] * 2
    assert "limits.result_bytes, 1000, with rows" in caplog.text
    for turn in (shop.run_sync(name, confirmed=True) for name in ("save", "unmarked")):
        assert (turn.status, turn.output, turn.reply.endswith(NOTE)) == ("done", {"id": 7}, True)


def test_a_huge_result_is_not_encoded(project):
    assert project(SOURCE, {"go": "mine.endless"}, limits=LIMITS).run_sync("go").error.code == "INVALID_OUTPUT"


def test_only_what_leaves_the_skill_counts(project):
    steps = "## Steps\n| Step | Run |\n|---|---|\n| first | text |\n| second | mine.measure |\n"
    skills = {"text": "mine.text", "outer": steps + '## Tools\n- mine.measure\n## Output\n{"length": 1}'}
    assert project(SOURCE, skills, limits=LIMITS).run_sync("outer").output == {"length": 400}


@pytest.mark.parametrize(
    ("template", "reply"), [("Saved {{ id }}.", "Saved 7."), ("Saved {{ rows | length }}.", "Go: done.\n- id: 7")]
)
def test_a_reply_never_tells_of_a_field_that_was_left_out(project, template, reply):
    shop = project(SOURCE, {"go": f"# Go\n## Tools\n- mine.save\n- mine.rows\n## Reply\n{template}"}, limits=LIMITS)
    assert shop.run_sync("go", confirmed=True).reply == f"{reply}\n{NOTE}"
