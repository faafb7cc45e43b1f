"""What `check` says of the running catalog, as far as a caller may know it."""

import re
import threading
from collections.abc import Collection
from dataclasses import replace

from skill_md.authoring.check.run import checked
from skill_md.authoring.project import Project
from skill_md.catalog.loader import Loader
from skill_md.catalog.skills import Catalog
from skill_md.contract.findings import Finding
from skill_md.turn.engine import Engine


class Findings:
    """Runs `check` for the page. A large project takes seconds, so it runs off the loop, once for each catalog."""

    def __init__(self, engine: Engine) -> None:
        self._engine, self._lock = engine, threading.Lock()
        self._latest: dict[str, tuple[Catalog, tuple[Finding, ...]]] = {}

    def about(self, catalog: Catalog, visible: Collection[str], language: str, is_operator: bool) -> list[Finding]:
        """Return the findings that a caller may read, who can see the skills whose ids are `visible`."""
        hidden = catalog.skills.keys() - visible
        skill_of_file = {skill.path: skill.id for skill in catalog.loaded}
        hidden_names = [*hidden, *(path for path, skill in skill_of_file.items() if skill in hidden)]
        mention = re.compile(rf"(?a)(?<![\w-])(?:{'|'.join(map(re.escape, hidden_names))})(?![\w-])")

        def may_read(finding: Finding) -> bool:
            if hidden and mention.search(f"{finding.message} {finding.fix}"):
                return False
            skill = skill_of_file.get(finding.file)
            # Nobody knows the roles of a file that does not load, so only an operator hears of it.
            return skill in visible or (is_operator and skill not in hidden)

        return [finding for finding in self._all(catalog, language) if may_read(finding)]

    def _all(self, catalog: Catalog, language: str) -> tuple[Finding, ...]:
        root, config = self._engine.root, self._engine.config
        with self._lock:
            if language not in self._latest or self._latest[language][0] is not catalog:
                worded = catalog
                if catalog.findings and language != "en":  # the engine words its own for the log
                    worded = replace(catalog, findings=Loader(root, config, language).load().findings)
                self._latest[language] = catalog, checked(Project(root, config, worded), language).findings
            return self._latest[language][1]
