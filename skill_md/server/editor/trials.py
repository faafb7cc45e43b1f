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
from skill_md.server.editor.drafts import Drafts, with_page_advice
from skill_md.server.refusals import Refusal
from skill_md.turn.engine import Engine


class Trials:
    def __init__(self, engine: Engine, drafts: Drafts) -> None:
        self._engine, self._drafts, self._lock = engine, drafts, threading.Lock()
        self._bench: Bench | None = None
        self._on_bench: tuple[Path, str, Catalog] | None = None
        """The draft that the bench runs, and the live catalog when it was loaded."""

    def chat(self, path: Path, text: str, language: str, message: object) -> dict[str, Any]:
        """Answer a message with the draft. The reply gets a line for each tool that was kept from running."""
        with self._lock:
            bench = self._bench_for(path, text, language)
            turn, held_back = bench.chat(message)
            shown = views.shown(turn, bench.engine.catalog, language)
        notes = (sentence(language, "editor", "stood_in", tool=tool) for tool in dict.fromkeys(held_back))
        return shown | {"html": shown["html"] + "".join(f'<p class="stand-in">{escape(each)}</p>' for each in notes)}

    def test(self, path: Path, text: str, language: str) -> dict[str, Any]:
        """Run the draft's tests, and return their summary and their failures."""
        with self._lock:
            bench = self._bench_for(path, text, language)
            name = name_in(self._engine.root, path)
            catalog = bench.engine.catalog
            skills = [skill for skill in catalog.skills.values() if skill.path == name]
            if not skills:
                raise Refusal("NOT_DONE", problem=lookup(language, "editor", "page.editor.live.idle"))
            review = as_review([bench.run(case) for case in collect(catalog, skills)], language)
        findings = [with_page_advice(each, language).as_json() for each in review.findings]
        return {"summary": review.summary, "failed": review.failed, "findings": findings}

    def close(self) -> None:
        if self._bench:
            self._bench.close()

    def _bench_for(self, path: Path, text: str, language: str) -> Bench:
        """Return the bench, loaded with this draft. The caller holds the lock."""
        engine, live = self._engine, self._engine.catch_up()
        if not self._bench:
            self._bench = Bench(engine.root, engine.config, Setup(llm=bool(engine.llm), language="en"))
            trial = self._bench.engine  # it borrows the models, which take seconds and much memory to load
            trial.encoder, trial.reader, trial.router = engine.encoder, engine.reader, engine.router
        is_current = self._on_bench and self._on_bench[:2] == (path, text) and self._on_bench[2] is live
        if not is_current:
            if not (catalog := self._drafts.catalog(path, text, language)):
                raise Refusal("NOT_DONE", problem=lookup(language, "editor", "refused.broken"))
            # The saved skills have a say too, so a draft can't make a write run by denying that it is one.
            both = Catalog((*live.loaded, *catalog.loaded), pins=catalog.pins)
            may_write = (suspects(Project(engine.root, engine.config, each)) for each in (live, catalog, both))
            self._bench.take(catalog, set().union(*may_write))
            self._on_bench = path, text, live
        self._bench.language = language
        return self._bench
