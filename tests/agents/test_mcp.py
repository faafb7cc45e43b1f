"""The official client, on the current and the previous protocol version."""

import asyncio
import os
import re
from contextlib import asynccontextmanager

import pytest
from command_line import COMMAND, skill_md, skill_md_process
from mcp import Client, MCPError, StdioServerParameters, types
from ticket_project import OFFICE, paid

from skill_md.agents import mcp_server
from skill_md.agents.mcp_server import CODE, McpServer
from skill_md.config import read_project
from skill_md.turn.engine import Engine

pytestmark = pytest.mark.anyio
VERSIONS = {"auto": "2026-07-28", "legacy": "2025-11-25"}
YES = types.ElicitResult(action="accept", content={"yes": True})


@pytest.fixture
def anyio_backend():
    return "asyncio"


@pytest.fixture(params=VERSIONS)
def mode(request):
    return request.param


@pytest.fixture
def root(write):
    return write(OFFICE)


@pytest.fixture
def connect(root, mode):
    """In this process, which is quicker than a start."""

    @asynccontextmanager
    async def connect(dialog=None, elicit_only=False, **options):
        engine = Engine(*read_project(root))
        server = McpServer(engine, {}, elicit_only=elicit_only).server
        async with Client(server, mode=mode, elicitation_callback=dialog, **options) as client:
            client.engine = engine
            yield client
        await engine.close()

    return connect


class Dialog:
    def __init__(self, answer=YES, meanwhile=lambda: None):
        self.answer, self.meanwhile, self.questions = answer, meanwhile, []

    async def __call__(self, context, request):
        self.questions.append(request.message)
        self.meanwhile()
        return self.answer


def launch(root, *flags):
    return StdioServerParameters(command=COMMAND[0], args=[*COMMAND[1:], "mcp", *flags], cwd=root, env=dict(os.environ))


def text(result):
    return result.content[0].text


def code_in(result):
    return re.search(rf'{CODE}="(\w+)"', text(result))[1]


async def listed(client):
    return {tool.name: tool for tool in (await client.list_tools()).tools}


async def test_over_stdio_with_a_noisy_tool_and_a_live_edit(root, mode):
    heard, reports, dialog = asyncio.Queue(), [], Dialog()

    async def report(done, total, message):
        reports.append(message)

    server = launch(root, "--user", "ann", "--role", "manager")
    async with Client(server, mode=mode, elicitation_callback=dialog, message_handler=heard.put) as client:
        assert client.protocol_version == VERSIONS[mode]
        assert client.server_capabilities.tools.list_changed
        assert "takings" in await listed(client)
        result = await client.call_tool("seats", {"row": 2}, progress_callback=report)
        assert (text(result), result.structured_content) == ("4 are free.", {"free": 4, "caller": "ann"})
        assert reports == ["Counting"]
        assert not (await client.call_tool("buy", {"count": 2})).is_error
        assert (dialog.questions, paid(root)) == (["That is 20. Buy?"], [2])

        def edit():
            (root / "skills/bar").mkdir()
            (root / "skills/bar/SKILL.md").write_text("# Bar\n## Description\nThe bar.\n## Reply\nOpen.\n")

        async with asyncio.timeout(30):
            if mode == "auto":
                async with client.listen(tools_list_changed=True) as changes:
                    edit()
                    await anext(aiter(changes))
            else:
                edit()
                while not isinstance(message := await heard.get(), types.ToolListChangedNotification):
                    assert not isinstance(message, Exception)
        assert "bar" in await listed(client)
        assert text(await client.call_tool("bar")) == "Open."
        while not heard.empty():  # a stray line on stdout would arrive as an exception
            assert not isinstance(heard.get_nowait(), Exception)
    trace = result.meta["skill-md/turn"]["trace_id"]
    assert "office.seats" in skill_md(root, "log", trace).stdout


async def test_a_write_that_the_client_gives_up_on_is_finished_and_logged(root):
    began = asyncio.Event()

    async def report(*progress):
        began.set()

    async with Client(launch(root)) as client:
        call = asyncio.create_task(client.call_tool("tip", {"count": 7}, progress_callback=report))
        await began.wait()
        call.cancel()
        await asyncio.wait([call])
    assert paid(root) == [7]
    assert re.search(r"done +tip", skill_md(root, "log", "--last", "5").stdout)


def test_stdout_holds_nothing_else_and_stderr_names_what_is_kept_back(root):
    ended = skill_md_process(root, "mcp")
    assert (ended.returncode, ended.stdout) == (0, "")
    assert "not offered: deposit" in ended.stderr


async def test_the_caller_has_attributes_and_one_that_is_lacking_is_named(root, write):
    source = "## Parameters\n| Name | Required | Source |\n|---|---|---|\n| town | yes | user.town |\n"
    write({"skills/home/SKILL.md": f"# Home\n## Description\nHome.\n{source}## Reply\nIn {{{{ town }}}}.\n"})
    assert "--user gives no town" in skill_md(root, "mcp", "--user", "ann").stderr
    refused = skill_md(root, "mcp", "--user", '{"town": "武汉"}')
    assert (refused.returncode, "--user takes an id" in refused.stderr) == (2, True)
    async with Client(launch(root, "--user", '{"id": "ann", "town": "武汉"}')) as client:
        assert text(await client.call_tool("home")) == "In 武汉."


async def test_choices_come_with_their_labels(connect, write):
    choices = (
        "## Parameters\n| Name | Required | Values |\n|---|---|---|\n| show | yes | from bill.shows: {{ name }} |\n"
    )
    tool = "def shows():\n    return [{'show': 'a7', 'name': 'Hamlet'}, {'show': 'b9', 'name': 'Cats'}]\n"
    write({"skills/see/SKILL.md": f"# See\n## Description\nA show.\n{choices}## Reply\nOK\n", "tools/bill.py": tool})
    async with connect() as client:
        assert '- a7: Hamlet\n- b9: Cats\nChoices for show: ["a7", "b9"]' in text(await client.call_tool("see"))


async def test_tools_are_typed_and_annotated(connect):
    async with connect() as client:
        tools = await listed(client)
    assert tools.keys().isdisjoint({"takings", "deposit"})
    assert tools["seats"].input_schema["required"] == ["row"]
    assert tools["seats"].output_schema["properties"]["free"] == {"type": ["number", "null"]}
    assert {name for name, tool in tools.items() if not tool.annotations.read_only_hint} == {"buy", "donate", "tip"}
    assert (tools["buy"].annotations.destructive_hint, tools["buy"].annotations.idempotent_hint) == (True, False)
    assert {name for name, tool in tools.items() if CODE in tool.input_schema["properties"]} == {"buy", "donate"}
    assert "Only if they say yes" in tools["buy"].description


async def test_a_read_that_may_open_a_ticket_is_not_called_read_only(connect, write):
    errors = "## Errors\n| Code | Action |\n|---|---|\n| UNAVAILABLE | handoff |\n"
    desk = "# Desk\n## Description\nA person.\n## Writes\nyes\n## Tools\n- office.guess\n"
    guess = "skills/guess/SKILL.md"
    write({guess: OFFICE[guess] + errors, "skills/desk/SKILL.md": desk, "config.yaml": "handoff: desk"})
    async with connect() as client:
        hints = {name: tool.annotations for name, tool in (await listed(client)).items()}
    assert [hints[name].read_only_hint for name in ("guess", "seats", "trip")] == [False, False, True]
    assert not hints["guess"].destructive_hint


async def test_chinese_and_dotted_ids_are_called_by_names_that_every_client_takes(connect):
    async with connect() as client:
        tools = {tool.title: tool for tool in (await listed(client)).values()}
        assert all(re.fullmatch(r"[A-Za-z0-9_-]{1,64}", tool.name) for tool in tools.values())
        (city,) = tools["查天气"].input_schema["required"]
        assert (await client.call_tool(tools["查天气"].name, {city: "武汉"})).structured_content == {"city": "武汉"}
        assert text(await client.call_tool(tools["hours.v2"].name)) == "Nine to five."


async def test_failures_are_results_with_a_code(connect):
    async with connect() as client:
        for name, arguments, code in [
            ("seats", {"row": 9}, "ROW_NOT_FOUND"),
            ("seats", {"row": "many"}, "INVALID_PARAMS"),
            ("seats", {"row": 1, "user": "ann"}, "INVALID_PARAMS"),
            ("takings", {"roles": ["manager"]}, "PERMISSION_DENIED"),
            ("unlock", {"pin": "739104"}, "INTERNAL_ERROR"),
        ]:
            result = await client.call_tool(name, arguments)
            assert (result.is_error, result.structured_content, text(result).partition(":")[0]) == (True, None, code)
            assert "739104" not in result.model_dump_json()
        with pytest.raises(MCPError, match="No tool is called 'nothing'"):
            await client.call_tool("nothing")


async def test_a_fallbacks_answer_keeps_to_the_output_schema(connect):
    async with connect() as client:
        result = await client.call_tool("seats", {"row": 8})
    assert (result.structured_content, result.content[1].text) == ({}, '{"free": "some"}')


@pytest.mark.parametrize(
    "answer",
    [
        types.ElicitResult(action="decline"),
        types.ElicitResult(action="cancel", content={"yes": True}),
        types.ElicitResult(action="accept", content={"yes": False}),
        types.ElicitResult(action="accept"),
    ],
)
async def test_nothing_but_a_ticked_box_is_a_yes(connect, root, answer):
    async with connect(Dialog(answer)) as client:
        assert text(await client.call_tool("donate", {"count": 2})).startswith("CANCELLED")
    assert paid(root) == []


async def test_with_a_dialog_the_model_has_no_say(connect, root):
    async with connect(Dialog(types.ElicitResult(action="decline"))) as client:
        assert CODE not in (await listed(client))["donate"].input_schema["properties"]
        assert (await client.call_tool("donate", {"count": 2, CODE: "yes"})).is_error
    assert paid(root) == []


async def test_a_price_that_changes_under_the_dialog_is_shown_again(connect, root):
    dialog = Dialog(meanwhile=lambda: (root / "price.txt").write_text("50"))
    async with connect(dialog) as client:
        await client.call_tool("buy", {"count": 2})
    assert (dialog.questions, paid(root)) == (["That is 20. Buy?", "That is 100. Buy?"], [2])


async def test_an_edit_under_the_dialog_voids_the_yes(connect, root):
    def edit():
        file = root / "skills/donate/SKILL.md"
        file.write_text(file.read_text() + "## Timeout\n5s\n")
        client.engine.reload()

    async with connect(Dialog(meanwhile=edit)) as client:
        assert (await client.call_tool("donate", {"count": 2})).is_error
    assert paid(root) == []


@pytest.mark.parametrize("links_only", [False, True])
async def test_without_forms_a_code_works_once_and_for_its_own_call(connect, root, links_only):
    links = types.ElicitationCapability(url=types.UrlElicitationCapability())
    async with connect(Dialog() if links_only else None, elicitation_capabilities=links) as client:
        first = await client.call_tool("donate", {"count": 2})
        assert "Please confirm: donate\n- Count: 2" in text(first)
        assert (await client.call_tool("donate", {"count": 3, CODE: code_in(first)})).is_error
        assert (await client.call_tool("donate", {"count": 2, CODE: True})).is_error
        assert paid(root) == []
        agreed = {"count": 2, CODE: code_in(await client.call_tool("donate", {"count": 2}))}
        results = await asyncio.gather(*(client.call_tool("donate", agreed) for _ in range(10)))
    assert ([each.structured_content for each in results if not each.is_error], paid(root)) == ([{"paid": 2}], [2])


async def test_a_code_expires(connect, root, monkeypatch):
    monkeypatch.setattr(mcp_server, "VALID_MINUTES", -1)
    async with connect() as client:
        code = code_in(await client.call_tool("donate", {"count": 2}))
        assert "expired" in text(await client.call_tool("donate", {"count": 2, CODE: code}))
    assert paid(root) == []


async def test_elicit_only_takes_no_yes_through_the_model(connect, root):
    async with connect(elicit_only=True) as client:
        assert CODE not in (await listed(client))["donate"].input_schema["properties"]
        assert text(await client.call_tool("donate", {"count": 2})).startswith("PERMISSION_DENIED")
    async with connect(Dialog(), elicit_only=True) as client:
        await client.call_tool("donate", {"count": 3})
    assert paid(root) == [3]
