"""`skill-md doctor`."""

import json
import re
import socket
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest
import yaml
from command_line import skill_md
from llm_server import proposal
from strict_llm import Ending, Refusal

from skill_md.store.schema import answers
from skill_md.testing import Failure, ToolCall

HEALTHY = [proposal("weather", city="Oslo"), ToolCall("forecast", {"city": "Oslo"}), "Clear.", "One, two, three."]
MANUAL = re.findall(r"(?s)```yaml\n(.*?)```", (Path(__file__).parents[2] / "docs/llm.md").read_text("utf-8"))


@pytest.fixture
def failures(write):
    """The setting that is named for each part that failed."""

    def failures(files):
        run = skill_md(write(files), "doctor", "--format", "json")
        failed = [each for each in json.loads(run.stdout)["trials"] if each["status"] == "failed"]
        assert run.returncode == bool(failed)
        assert all(each["setting"] in each["message"] for each in failed)
        return {each["part"]: each["setting"] for each in failed}

    return failures


def config(**settings):
    return {"config.yaml": json.dumps({"routing": {"encoder": "none"}} | settings)}


@pytest.mark.parametrize("block", MANUAL)
def test_each_block_of_the_manual_keeps_to_its_providers_rules(failures, strict, block):
    settings = {"model": "claude-haiku-5-5"} | yaml.safe_load(block)["llm"]
    settings.pop("base_url", None)
    strict.script = list(HEALTHY)
    assert (failures(strict.config_for(**settings)), len(strict.requests), len(MANUAL)) == ({}, 4, 5)


@pytest.mark.parametrize(
    ("model", "settings", "setting", "mend"),
    [
        ("qwen3-32b", {"thinking_tokens": 4000}, "llm.extra_body", {"extra_body": {"enable_thinking": False}}),
        ("gpt-7", {}, "llm.effort", {"effort": "none"}),
        ("local", {}, "llm.thinking_tokens", {"thinking_tokens": 16000}),
        ("claude-haiku-4-5", {"reading_effort": "low"}, "llm.reading_effort", {"reading_effort": "default"}),
        ("gpt-4.1", {"extra_body": {"seeed": 1}}, "llm.extra_body", {"extra_body": {}}),
    ],
)
def test_the_setting_that_it_names_mends_the_failure(failures, strict, model, settings, setting, mend):
    strict.unknown_fields = {"seeed"}
    strict.script = HEALTHY[::3] if model == "gpt-7" else HEALTHY[model.startswith(("qwen", "claude")) :]
    assert set(failures(strict.config_for(model, **settings)).values()) == {setting}
    strict.script = list(HEALTHY)
    assert failures(strict.config_for(model, **settings | mend)) == {}


@pytest.mark.parametrize(
    ("script", "found"),
    [
        ([Refusal(401, "invalid key")], {"llm.reading": "OPENAI_API_KEY"}),
        ([Refusal(402, "Insufficient Balance")], {"llm.reading": "OPENAI_API_KEY"}),
        ([Refusal(404, "The model does not exist")], {"llm.reading": "llm.model"}),
        ([Refusal(404, "Not Found")], {"llm.reading": "llm.base_url"}),
        (["Hi!", "Hi!", *HEALTHY[1:]], {"llm.reading": "llm.model"}),
        ([HEALTHY[0], "It is sunny."], {"llm.tools": "llm.model"}),
        ([*HEALTHY[:3], Ending("sensitive")], {"llm.stream": "llm.model"}),
        ([*HEALTHY[:3], ""], {"llm.stream": "llm.base_url"}),
    ],
)
def test_each_failure_of_the_llm_has_its_setting(failures, strict, script, found):
    strict.script = list(script)
    assert failures(strict.config_for("gpt-4.1")) == found


@pytest.mark.parametrize(("answer", "setting"), [(Failure("silence"), "llm.timeout"), (b"<html>", "llm.base_url")])
def test_silence_and_a_web_page_are_told_apart(failures, llm_server, answer, setting):
    llm_server.script = [answer]
    found = failures(llm_server.config("anthropic", timeout=0.2 if setting == "llm.timeout" else 30))
    assert set(found.values()) == {setting}


@pytest.mark.parametrize(
    ("llm", "setting"),
    [
        ({"provider": "anthropic"}, "ANTHROPIC_API_KEY"),
        ({"provider": "openai"}, "llm.model"),
        ({"provider": "anthropic", "base_url": "${NO_SUCH_ADDRESS}"}, "llm.base_url"),
    ],
)
def test_an_llm_that_is_half_set_is_not_called(failures, monkeypatch, llm, setting):
    monkeypatch.delenv("ANTHROPIC_API_KEY", raising=False)
    assert failures(config(llm=llm)) == {"llm": setting}


@pytest.mark.parametrize("options", [["--lang", "en"], ["--lang", "zh"], ["--format", "json"]])
def test_it_prints_no_secret_that_a_server_repeats(write, strict, monkeypatch, options):
    monkeypatch.setenv("OPENAI_API_KEY", "sk-zebra-9911")
    address = strict.url.replace("//", "//ann:otter%2177@") + "/v1"
    strict.script = [Refusal(401, f"Wrong key sk-zebra-9911 (sk-ze****9911) or otter!77 at {address}")]
    run = skill_md(write(strict.config_for("gpt-4.1", base_url=address)), "doctor", *options)
    assert ("Wrong key" in run.stdout, re.findall("sk-ze|9911|otter", run.stdout + run.stderr)) == (True, [])


def test_a_key_that_was_pasted_with_more_is_named(failures, strict, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "“sk-zebra”")
    assert (failures(strict.config_for("gpt-4.1")), strict.requests) == ({"llm": "OPENAI_API_KEY"}, [])


def test_services_are_read_and_never_called_and_no_tool_is_imported(failures, monkeypatch, tmp_path):
    monkeypatch.setenv("SHOP_KEY", "密钥")
    monkeypatch.setenv("SHOP_URL", "shop.example")
    with socket.create_server(("127.0.0.1", 0)) as service:
        address = f"http://127.0.0.1:{service.getsockname()[1]}"
        services = {
            "fine": {"base_url": address, "headers": {"Accept": "text/plain"}},
            "unset": {"base_url": address, "headers": {"Authorization": "Bearer ${NO_SUCH_KEY}"}},
            "garbled": {"base_url": address, "headers": {"X-Key": "${SHOP_KEY}"}},
            "bare": {"base_url": "${SHOP_URL}"},
        }
        assert failures(config(services=services) | {"tools/shop.py": "open('imported', 'w')"}) == {
            "services.unset": "services.unset.headers.Authorization",
            "services.garbled": "services.garbled.headers.X-Key",
            "services.bare": "services.bare.base_url",
        }
        service.setblocking(False)
        with pytest.raises(BlockingIOError):
            service.accept()
    assert not (tmp_path / "imported").exists()


def test_a_broken_encoder_and_store_are_both_reported(failures):
    files = config(routing={"encoder": "model"}, store={"url": "notes.txt"})
    files |= {"model/tokenizer.json": "{}", "notes.txt": "no database " * 100}
    assert failures(files) == {"encoder": "routing.encoder", "store": "store.url"}


def test_a_store_that_only_reads_fails(failures, tmp_path):
    files = config(store={"url": "store.db"})
    assert failures(files) == {}
    with closing(sqlite3.connect(tmp_path / "store.db")) as store:
        store.execute(f"CREATE TRIGGER no_writes BEFORE INSERT ON {answers.name} BEGIN SELECT RAISE(FAIL, 'no'); END")
    assert failures(files) == {"store": "store.url"}
