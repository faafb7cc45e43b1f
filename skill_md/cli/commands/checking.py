"""`check`."""

from dataclasses import replace

import typer

from skill_md.cli.app import ConfigPath, Format, app, project
from skill_md.cli.streams import inert, results


@app.command()
def check(
    context: typer.Context,
    config: ConfigPath = None,
    form: Format = "text",
) -> None:
    """Load every skill and report what is wrong. Exits 1 on an error."""
    from skill_md.catalog.loader import Loader
    from skill_md.cli.views import check_json, check_text
    from skill_md.review.advice import advice

    root, settings = project(context, config)
    with results() as out:
        catalog = Loader(root, settings, settings.language).load()
        catalog = replace(catalog, findings=(*catalog.findings, *advice(catalog, settings, settings.language)))
        print(check_json(catalog) if form == "json" else inert(check_text(catalog)), file=out)
    raise typer.Exit(any(finding.level == "error" for finding in catalog.findings))
