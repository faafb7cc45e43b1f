"""`doctor`."""

import json
from typing import Any

import typer

from skill_md.cli.app import ConfigPath, Format, ReportLanguage, command, project
from skill_md.cli.streams import inert
from skill_md.locales import sentence


@command()
def doctor(
    context: typer.Context, config: ConfigPath = None, form: Format = "text", lang: ReportLanguage = None
) -> None:
    """Try the LLM, the encoder, the store and the services' settings. Exits 1 on a failure."""
    import asyncio

    from skill_md.authoring.doctor.llm_trials import llm_trials
    from skill_md.authoring.doctor.local_trials import local_trials
    from skill_md.authoring.doctor.report import lines_of, row_of, secrets_of
    from skill_md.authoring.doctor.trial import Trial

    root, settings = project(context, config)
    language = lang or settings.language
    secrets = secrets_of(settings)
    rows: list[dict[str, Any]] = []

    def show(trial: Trial) -> None:
        rows.append(row_of(trial, secrets, language))
        if form == "text":
            print(inert("\n".join(lines_of(rows[-1], language))), flush=True)

    async def try_llm() -> None:
        async for trial in llm_trials(settings.llm):
            show(trial)

    for trial in local_trials(root, settings):
        show(trial)
    asyncio.run(try_llm())
    failures = sum(row["status"] == "failed" for row in rows)
    if form == "json":
        print(json.dumps({"failures": failures, "trials": rows}, ensure_ascii=False, indent=2))
    else:
        print(sentence(language, "doctor", "summary", count=failures))
    raise typer.Exit(bool(failures))
