"""The finding that loading, `check`, `test` and `diff` all report, and the rules of loading (see findings.toml)."""

import difflib
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

from skill_md.locales import did_you_mean, lookup
from skill_md.support.shortening import shortened

Level = Literal["breaking", "error", "warning", "info"]

# Where the skill could run wrongly it is an error. Where the meaning is plain it is a warning.
_RULES: dict[Level, str] = {
    "error": """
        file-unreadable file-too-large file-encoding file-empty folder-missing front-matter-open front-matter-invalid
        fence-open nesting-too-deep merge-conflict id-invalid id-duplicate setting-invalid setting-conflict
        setting-misspelt cache-on-write section-duplicate section-empty table-expected table-extra-cells column-missing
        column-duplicate parameter-name parameter-duplicate type-unknown required-unclear values-missing values-invalid
        pattern-invalid range-invalid default-invalid one-of-unclear mark-unknown tool-unclear tool-missing tool-import
        tool-argument output-invalid template-invalid template-name error-code error-duplicate base-unknown
        action-parameter front-matter-misplaced pattern-in-words tool-duplicate group-missing
        step-invalid step-name step-reads step-else step-with step-expression step-skill step-version step-cycle
        step-depth step-broken step-argument config-default config-skill config-version config-parameter
        condition-name condition-invalid condition-value rule-incomplete source-invalid lookup-invalid lookup-writes
        service-missing handoff-parameter condition-lone condition-types field-parent field-invalid source-field
        skill-cycle source-skill condition-field condition-field-list endings-invalid write-lost
    """,
    "warning": """
        front-matter-text front-matter-hash front-matter-key id-spelling setting-unknown heading-space heading-level
        heading-spelling heading-missing table-drawing table-short-row column-spelling column-unknown almost-contract
        description-missing text-ignored parameter-prose example-invalid output-unclear template-braces error-no-code
        action-unknown rules-prose writes-denied file-name tool-unused-value reply-verbatim
        test-table test-prose test-empty test-say test-expect test-ending test-ask test-name test-value test-stub
        test-caller limit-unenforced question-incomplete question-duplicate questions-ignored file-foreign
        question-wrapped questions-unread go-to-missing default-verbatim default-order template-field
        template-field-list heading-unread tool-lost number-unread limits-differ output-sentence setting-remark
        choices-unread
    """,
}
LEVELS = {rule: level for level, rules in _RULES.items() for rule in rules.split()}
MAX_FINDINGS = 200
MAX_QUOTE = 200
MISSPELT = 0.8
"""How alike an unknown word and a known one must be for the first to be read as the second."""
JSON_KEYS = ("rule", "level", "file", "line", "message", "fix")


@dataclass(frozen=True, kw_only=True)
class Finding:
    """What one rule has to say about one line. Any text in it may be an author's or a stranger's."""

    rule: str
    level: Level
    file: str
    """Relative to the project."""
    line: int
    message: str
    fix: str = ""
    skill: str | None = None
    source: str = ""
    """The line that it points at, as the file has it."""
    accepted: bool = False
    """A break that a higher major version or --accept lets pass."""
    facts: Mapping[str, str] = field(default_factory=dict, compare=False)
    """What the message was filled in with, which `check --fix` goes by."""

    def as_json(self, keys: Iterable[str] = JSON_KEYS) -> dict[str, Any]:
        return {key: getattr(self, key) for key in keys}


class Report:
    """Collects the findings of one file."""

    def __init__(self, file: str, language: str = "en") -> None:
        self.file = file
        self.language = language
        self.findings: list[Finding] = []
        self.written_in: str | None = None
        """The language of the file's headings, and so of the words that a fix tells its author to write."""

    @property
    def failed(self) -> bool:
        return any(finding.level == "error" for finding in self.findings)

    def add(self, rule: str, line: int, *, among: Iterable[str] = (), **facts: object) -> None:
        """Report a rule once, with the facts that fill in its message. `among` holds words that the fix may suggest.

        Past MAX_FINDINGS only one more error is kept, so that the file still fails.
        """
        if len(self.findings) >= MAX_FINDINGS and (LEVELS[rule] != "error" or self.findings[-1].level == "error"):
            return
        texts = {name: str(fact) for name, fact in facts.items()}
        message, fix = message_and_fix(self.language, "findings", rule, texts, among)
        finding = Finding(
            rule=rule, level=LEVELS[rule], file=self.file, line=line, message=message, fix=fix, facts=texts
        )
        if finding not in self.findings:
            self.findings.append(finding)


def message_and_fix(
    language: str, table: str, key: str, facts: Mapping[str, object], among: Iterable[str] = ()
) -> tuple[str, str]:
    """A rule's two sentences, filled in. With `among`, the fix suggests the one that is closest to the fact `word`."""
    quoted = {name: shortened(str(fact), MAX_QUOTE) for name, fact in facts.items()}
    message, fix = (text.format(**quoted) for text in lookup(language, table, key))
    meant = closest(quoted.get("word", ""), among) if among else None
    return message, did_you_mean(language, meant) + fix


def first_errors(findings: Sequence[Finding]) -> list[Finding]:
    """The first error of each file that has one."""
    firsts = {each.file: each for each in reversed(findings) if each.level == "error"}
    return [*reversed(firsts.values())]


def closest(word: str, among: Iterable[str], similarity: float = 0.6) -> str | None:
    """The known word that is most like this one, if any is alike enough."""
    return next(iter(difflib.get_close_matches(word[:MAX_QUOTE], list(among), 1, similarity)), None)


def misspelling_of(word: str, among: Iterable[str]) -> str | None:
    """The known word that this one is a slip for. It is stricter than a suggestion, as the slip may be acted on."""
    alike = [known for known in among if known[:1] == word[:1] and abs(len(known) - len(word)) <= 1]
    return closest(word, alike, MISSPELT) if alike else None
