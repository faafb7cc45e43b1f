"""A language is one folder: adding one changes nothing for the others."""

import json
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import skill_md

PACKAGE = Path(skill_md.__file__).parent
TEXTS = [
    "I want 3 seats for two adults tomorrow at 4pm, for 2 hours",
    "Refund $1,200.50 of order 1000000002, 5 kg",
    "Emma",
    "the second one",
    "yes please",
    "明天下午三点订两张票",
    "查 order",
    "12345",
]
# Run in a copy of the package, since the folders are listed once, on import.
PROBE = """
import json, sys
from datetime import datetime
from pathlib import Path

from skill_md import locales
from skill_md.contract.findings import Report
from skill_md.contract.parser import parse
from skill_md.understanding.routing.router import Router
from skill_md.values.dates import find_dates
from skill_md.values.grammar import languages_in
from skill_md.values.numbers import find_numbers
from skill_md.values.text import fold
from skill_md.values.times import find_durations, find_times
from skill_md.values.types import Conventions

texts, files = json.load(sys.stdin)
contracts = [parse(Path(file).read_text("utf-8"), Report(file), Path(file).parent.name) for file in files]
router, today = Router(contracts, None), Conventions(datetime(2026, 1, 14))

def values(folded):
    found = [*find_numbers(folded), *find_durations(folded), *find_times(folded), *find_dates(folded, today)]
    return languages_in(folded), repr(found)

json.dump({
    "languages": locales.LANGUAGES,
    "detected": [locales.language_of(text) for text in texts],
    "values": [values(fold(text)) for text in texts],
    "routes": [repr(router.route(text)) for text in texts],
    "contracts": [(each.digest, repr([p.measure for p in each.parameters])) for each in contracts],
    "joined": [locales.phrases("format", "actions").pattern, locales.meanings("speech", "commands")],
}, sys.stdout)
"""


def probe(folder, texts=TEXTS):
    files = sorted(map(str, PACKAGE.parent.glob("skills/**/SKILL.md")))
    assert files
    given = json.dumps([texts, files])
    done = subprocess.run([sys.executable, "-c", PROBE], cwd=folder, input=given, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)


@pytest.fixture
def locales(tmp_path):
    """Those of a copy of the package, with es/ and de/, which sort after and before en/, as copies of it."""
    folder = shutil.copytree(PACKAGE, tmp_path / "skill_md") / "locales"
    for code in ("es", "de"):
        shutil.copytree(folder / "en", folder / code)
    return folder


def test_a_copy_of_english_changes_nothing_in_how_english_and_chinese_are_read(locales, tmp_path):
    before, after = probe(PACKAGE.parent), probe(tmp_path)
    assert (before.pop("languages"), after.pop("languages")) == (["en", "zh"], ["en", "de", "es", "zh"])
    assert before["detected"] == ["en", "en", "en", "en", "en", "zh", "zh", None]
    assert after == before


def test_a_language_in_the_same_script_is_told_by_its_common_words(locales, tmp_path):
    speech = locales / "es/speech.toml"
    speech.write_text(speech.read_text("utf-8").replace('"a", "an", "the",', '"el", "mi", "quiero",', 1), "utf-8")
    assert probe(tmp_path, ["Quiero mi pedido", "I want the order", "Emma"])["detected"] == ["es", "en", "en"]


def test_a_new_language_is_a_choice_on_the_command_line(locales, tmp_path):
    done = subprocess.run([sys.executable, "-m", "skill_md", "check", "-h"], cwd=tmp_path, capture_output=True)
    assert b"--lang en|de|es|zh" in done.stdout
