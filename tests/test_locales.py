from string import Formatter

import pytest

from skill_md.contract.findings import LEVELS
from skill_md.contract.vocabulary import term
from skill_md.locales import LANGUAGES, meanings, table


def placeholders(entry, path=""):
    """Each sentence's path in a table, with the names in its braces."""
    if isinstance(entry, str):
        return {path: {name for _, name, _, _ in Formatter().parse(entry) if name is not None}}
    inner = entry.items() if isinstance(entry, dict) else enumerate(entry)
    return {found: names for key, value in inner for found, names in placeholders(value, f"{path}.{key}").items()}


@pytest.mark.parametrize(
    "name", ["findings", "chat", "cli", "sharing", "drafting", "testing", "usage", "web", "editor"]
)
@pytest.mark.parametrize("language", [language for language in LANGUAGES if language != "en"])
def test_languages_have_the_same_keys_and_placeholders(language, name):
    assert placeholders(table(language, name)) == placeholders(table("en", name))


@pytest.mark.parametrize("language", LANGUAGES)
def test_import_says_the_same_in_each_language(language):
    own, english = (placeholders(table(each, "importing") | {"read": {}}) for each in (language, "en"))
    assert own == english


def test_every_rule_has_its_words_and_no_words_are_left_over():
    assert {rule for rule, words in table("en", "findings").items() if isinstance(words, list)} == LEVELS.keys()


@pytest.mark.parametrize("language", LANGUAGES)
def test_every_language_has_every_format_table(language):
    assert table(language, "format").keys() == table("en", "format").keys()


def test_no_heading_means_both_a_section_and_a_setting():
    assert not set(map(term, meanings("format", "sections"))) & set(map(term, meanings("format", "settings")))
