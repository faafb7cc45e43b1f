"""`check --fix`. Every edit is parsed, and is kept only if the contract stays the same or gains a section."""

from collections.abc import Collection, Iterator

from skill_md.authoring.fix.slips import CHANGE_MEANING, MENDS, Edits, SkillLines
from skill_md.authoring.fix.standard import STEPS
from skill_md.authoring.project import BOM, LINE_END, Project, line_ending_of, on_disk
from skill_md.catalog.discovery import printable
from skill_md.contract.findings import Finding, Report
from skill_md.contract.parser import parse
from skill_md.locales import lookup


class _SkillText:
    """One state of a file that is being mended, and what it parses as."""

    def __init__(self, text: str, folder: str) -> None:
        self.text, self.folder = text, folder
        self._report = Report("")
        self.source = SkillLines(LINE_END.split(text))
        self.contract = parse(text, self._report, folder)

    @property
    def meaning(self) -> object:
        """All that an edit has to keep: the digest, and the output, tests and notes, which it leaves out."""
        if not self.contract:
            return None
        tests = [[row.model_dump(exclude={"line"}) for row in rows] for rows in self.contract.tests]
        return self.contract.digest, self.contract.output, tests, len(self.contract.notes)

    def slips(self, rule: str) -> list[Finding]:
        return [slip for slip in self._report.findings if slip.rule == rule]

    def edited(self, edits: Edits) -> "_SkillText":
        endings = LINE_END.findall(self.text)
        usual = line_ending_of(self.text)
        pieces = []
        for number, (line, ending) in enumerate(zip(self.source.lines, [*endings, ""], strict=True), 1):
            if lines := edits.get(number, [line]):
                pieces.append((ending or usual).join(lines) + ending)
        return _SkillText("".join(pieces), self.folder)


def fix(project: Project, language: str, *, standard: bool = False) -> Iterator[str]:
    """Mend the project's files, and yield a line about each that changed or could not be written."""
    files = {finding.file for finding in project.catalog.findings if finding.rule in MENDS}
    files |= {skill.path for skill in project.catalog.loaded if standard}
    words = lookup(language, "checks", "fix")
    for file in sorted(files):
        path = project.root / on_disk(file)
        text, done = mended(project.text(file), printable(path.parent.name), project.config.check.ignore, standard)
        if not done:
            continue
        try:
            path.write_bytes(text.encode())
        except OSError as error:
            yield words["unwritable"].format(file=file, problem=error.strerror)
        else:
            yield words["done"].format(file=file, what=words["comma"].join(words["what"][each] for each in done))


def mended(text: str, folder: str, ignored: Collection[str] = (), standard: bool = False) -> tuple[str, list[str]]:
    """The mended text of a SKILL.md that lies in `folder`, and the rules and steps that changed it.

    With `standard`, it is also made a valid Agent Skill. A file that would still not load is left as it is.
    """
    draft = _SkillText(text.removeprefix(BOM), folder)
    done = []
    for rule in MENDS:
        if rule in ignored or not (draft.contract or rule in CHANGE_MEANING):
            continue
        if (better := _mend_slips(rule, draft)) is not draft:
            draft = better
            done.append(rule)
    if not (contract := draft.contract):
        return text, []
    if not standard:
        return (BOM + draft.text if text.startswith(BOM) else draft.text), done
    for name, step in STEPS.items():
        attempts = map(draft.edited, step(draft.source, contract))
        if same := next((each for each in attempts if each.meaning == draft.meaning and each.text != draft.text), None):
            draft = same
            done.append(name)
    if text.startswith(BOM):  # it is dropped, as the standard's validator finds no front matter behind one
        done.append("bom")
    return draft.text, done


def _mend_slips(rule: str, draft: _SkillText) -> _SkillText:
    """Mend the slips of one rule, one at a time, as an edit moves the lines after it. One that resists is skipped."""
    skipped = 0
    while skipped < len(slips := draft.slips(rule)):
        attempt = draft.edited(MENDS[rule](draft.source, slips[skipped]))
        is_sound = attempt.contract if rule in CHANGE_MEANING else attempt.meaning == draft.meaning
        if is_sound and len(attempt.slips(rule)) < len(slips):
            draft = attempt
        else:
            skipped += 1
    return draft
