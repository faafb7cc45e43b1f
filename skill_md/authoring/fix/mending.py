"""`check --fix`. Every edit is parsed, and is kept only if the contract stays the same or gains a section."""

from collections.abc import Collection, Iterator

from skill_md.authoring.fix.slips import BRING_TO_LIFE, MENDS, Edits, Page
from skill_md.authoring.fix.standard import STEPS
from skill_md.authoring.project import BOM, LINE_END, Project, on_disk
from skill_md.catalog.discovery import printable
from skill_md.contract.findings import Finding, Report
from skill_md.contract.parser import parse
from skill_md.locales import lookup


class _SkillText:
    """One state of a file that is being mended, and what it parses as."""

    def __init__(self, text: str, folder: str) -> None:
        self.text, self.folder, self._report = text, folder, Report("")
        self.page = Page(LINE_END.split(text))
        self.contract = parse(text, self._report, folder)

    @property
    def meaning(self) -> object:
        """The digest leaves out tests and notes, and no edit may lose those either."""
        if not self.contract:
            return None
        tests = [[row.model_dump(exclude={"line"}) for row in rows] for rows in self.contract.tests]
        return self.contract.digest, self.contract.output, tests, len(self.contract.notes)

    def slips(self, rule: str) -> list[Finding]:
        return [slip for slip in self._report.findings if slip.rule == rule]

    def edited(self, edits: Edits) -> "_SkillText":
        endings = LINE_END.findall(self.text)
        usual = next(iter(endings), "\n")
        pieces = []
        for number, (line, ending) in enumerate(zip(self.page.lines, [*endings, ""], strict=True), 1):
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
    """The new text, and the rules and steps that changed it."""
    draft = _SkillText(text.removeprefix(BOM), folder)
    done = []
    for rule in MENDS:
        if (
            rule not in ignored
            and (draft.contract or rule in BRING_TO_LIFE)
            and (better := _without(rule, draft)) is not draft
        ):
            draft = better
            done.append(rule)
    if not (contract := draft.contract):
        return text, []
    for name, step in STEPS.items() if standard else ():
        attempts = map(draft.edited, step(draft.page, contract))
        if same := next((each for each in attempts if each.meaning == draft.meaning and each.text != draft.text), None):
            draft = same
            done.append(name)
    if text.startswith(BOM) and standard:  # the standard's validator finds no front matter behind one
        return draft.text, [*done, "bom"]
    return (BOM + draft.text if text.startswith(BOM) else draft.text), done


def _without(rule: str, draft: _SkillText) -> _SkillText:
    """One slip at a time, as an edit moves the lines after it. A slip that resists is passed over."""
    passed = 0
    while passed < len(slips := draft.slips(rule)):
        attempt = draft.edited(MENDS[rule](draft.page, slips[passed]))
        is_sound = attempt.contract if rule in BRING_TO_LIFE else attempt.meaning == draft.meaning
        if is_sound and len(attempt.slips(rule)) < len(slips):
            draft = attempt
        else:
            passed += 1
    return draft
