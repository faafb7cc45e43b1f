"""Runs a draft, in a chat or on its Tests, on an engine of its own in which no write runs."""

import threading
from html import escape
from pathlib import Path
from typing import Any

from skill_md.authoring.check.writes import suspects
from skill_md.authoring.project import Project, name_in
from skill_md.authoring.test.bench import Bench, Setup
from skill_md.authoring.test.outcomes import as_review
from skill_md.authoring.test.suite import collect
from skill_md.catalog.skills import Catalog
from skill_md.locales import lookup, sentence
from skill_md.server import views
from skill_md.server.editor.drafts import Drafts, advised
from skill_md.server.refusals import Refusal
from skill_md.turn.engine import Engine


class Trials:
    def __init__(self, engine: Engine, drafts: Drafts) -> None:
        self._engine, self._drafts, self._lock = engine, drafts, threading.Lock()
        self._bench: Bench | None = None
        self._taken: tuple[Path, str, Catalog] | None = None

    def chat(self, path: Path, text: str, language: str, message: object) -> dict[str, Any]:
        """The turn as the page shows it, with a line under the reply for each tool that did not run."""
        with self._lock:
            bench = self._with(path, text, language)
            turn, held_back = bench.chat(message)
            shown = views.shown(turn, bench.engine.catalog, language)
        notes = (sentence(language, "editor", "stood_in", tool=tool) for tool in dict.fromkeys(held_back))
        return shown | {"html": shown["html"] + "".join(f'<p class="stand-in">{escape(each)}</p>' for each in notes)}

    def test(self, path: Path, text: str, language: str) -> dict[str, Any]:
        with self._lock:
            bench, name = self._with(path, text, language), name_in(self._engine.root, path)
            catalog = bench.engine.catalog
            if not (own := [each for each in catalog.skills.values() if each.path == name]):
                raise Refusal("NOT_DONE", problem=lookup(language, "editor", "page.editor.live.idle"))
            review = as_review([bench.run(case) for case in collect(catalog, own)], language)
        findings = [advised(each, language).as_json() for each in review.findings]
        return {"summary": review.summary, "failed": review.failed, "findings": findings}

    def close(self) -> None:
        if self._bench:
            self._bench.close()

    def _with(self, path: Path, text: str, language: str) -> Bench:
        engine, live = self._engine, self._engine.catch_up()
        if not self._bench:
            self._bench = Bench(engine.root, engine.config, Setup(llm=bool(engine.llm), language="en"))
            trial = self._bench.engine  # it borrows the models, which take seconds and much memory to load
            trial.encoder, trial.reader, trial.router = engine.encoder, engine.reader, engine.router
        if not (self._taken and self._taken[:2] == (path, text) and self._taken[2] is live):
            if not (catalog := self._drafts.catalog(path, text, language)):
                raise Refusal("NOT_DONE", problem=lookup(language, "editor", "refused.broken"))
            # The saved skills have a say too, so a draft can't make a write run by denying that it is one.
            both = Catalog((*live.loaded, *catalog.loaded), pins=catalog.pins)
            held = (suspects(Project(engine.root, engine.config, each)) for each in (live, catalog, both))
            self._bench.take(catalog, set().union(*held))
            self._taken = path, text, live
        self._bench.language = language
        return self._bench
