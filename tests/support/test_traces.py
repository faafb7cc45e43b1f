"""The OpenTelemetry spans, through the real SDK."""

import pytest
from command_line import skill_md
from llm_server import proposal
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import SimpleSpanProcessor
from opentelemetry.sdk.trace.export.in_memory_span_exporter import InMemorySpanExporter
from opentelemetry.trace import StatusCode
from ticket_project import OFFICE

from skill_md.support import traces


@pytest.fixture
def spans(monkeypatch):
    """The global provider can be set only once, so the tracer is replaced."""
    exporter, provider = InMemorySpanExporter(), TracerProvider()
    provider.add_span_processor(SimpleSpanProcessor(exporter))
    monkeypatch.setattr(traces, "_tracer", provider.get_tracer("skill_md"))
    return exporter.get_finished_spans


def test_a_turns_calls_are_its_children(start, spans, llm_server):
    llm_server.script = [proposal("trip", start="Leeds", end="Paris")]
    turn = start(OFFICE | llm_server.config("anthropic")).send_sync("/trip leaving Leeds, bound for Paris")
    llm, tool, whole = spans()
    assert [span.name for span in spans()] == ["llm test", "tool office.guess", "turn"]
    assert llm.parent.span_id == tool.parent.span_id == whole.context.span_id
    assert llm.attributes["skill_md.prompt_tokens"] > llm.attributes["skill_md.answer_tokens"] > 0
    facts = {"status": "done", "skill": "trip", "version": "1.0", "llm_calls": 1, "trace_id": turn.trace_id}
    assert dict(whole.attributes) == {f"skill_md.{name}": fact for name, fact in facts.items()}
    assert not any("Paris" in span.to_json() for span in spans())


@pytest.mark.parametrize(("model", "ending"), [("claude-haiku-5-5", "end_turn"), ("gpt-6-luna", "stop")])
@pytest.mark.parametrize("text", ["/trip leaving Leeds, bound for Paris", "/poem"], ids=["whole", "streamed"])
def test_the_providers_own_counts_reach_the_span_and_the_log(start, spans, strict, tmp_path, model, ending, text):
    strict.script = [proposal("trip", start="Leeds", end="Paris")]
    poem = {"skills/poem/SKILL.md": "# Poem\n## Description\nWrite a poem.\n## Prompt\nRhyme.\n"}
    turn = start(OFFICE | poem | strict.config_for(model)).send_sync(text)
    attributes = {name.removeprefix("gen_ai."): value for name, value in spans()[0].attributes.items()}
    assert (
        attributes.items()
        >= {
            "operation.name": "chat",
            "request.model": model,
            "response.model": "served",
            "response.finish_reasons": (ending,),
            "usage.input_tokens": 777,
            "usage.output_tokens": 55,
            "usage.cache_read.input_tokens": 700,
            "usage.reasoning.output_tokens": 40,
        }.items()
    )
    assert "777" in skill_md(tmp_path, "log", turn.trace_id).stdout.replace(turn.trace_id, "")


def test_a_turn_joins_the_trace_of_the_program_that_asks(start, spans):
    office = start(OFFICE)
    with traces._tracer.start_as_current_span("request") as request:
        office.call_tool_sync("guess", {})
    assert next(span for span in spans() if span.name == "turn").parent.span_id == request.context.span_id


def test_failures_give_their_code_and_nothing_that_a_user_said(start, spans, llm_server):
    llm_server.script = [400]
    office = start(OFFICE | llm_server.config("openai"))
    caller = {"user": {"id": "ann-lee", "email": "ann@example.com"}, "conversation": "chat-zebra"}
    office.run_sync("unlock", {"pin": "hunter2"}, user=caller["user"])
    failed = [(span.name, span.status.status_code, span.status.description) for span in spans()]
    assert failed == [(name, StatusCode.ERROR, "INTERNAL_ERROR") for name in ("tool office.unlock", "turn")]
    for text in ("/walrus", "/trip my walrus wonders about the rain there", "cancel", "/unlock", "hunter2"):
        office.send_sync(text, **caller)
    office.run_sync("seats", {"walrus": 1})
    assert any(span.name == "llm test" and not span.status.is_ok for span in spans())
    exported = "".join(span.to_json() for span in spans())
    assert [word for word in ("hunter2", "walrus", "ann-lee", "example.com", "zebra") if word in exported] == []
