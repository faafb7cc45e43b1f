"""`check`."""

from typing import Annotated

import typer

from skill_md.cli.app import ConfigPath, ReportFormat, ReportLanguage, command, project, tell
from skill_md.cli.streams import inert, results
from skill_md.errors import ProjectError
from skill_md.locales import lookup

Fix = Annotated[bool, typer.Option("--fix", help="First mend the slips whose meaning is plain.")]
Standard = Annotated[bool, typer.Option("--standard", help="With --fix, also make each file a valid Agent Skill.")]


@command()
def check(
    context: typer.Context,
    config: ConfigPath = None,
    form: ReportFormat = "text",
    lang: ReportLanguage = None,
    mend: Fix = False,
    standard: Standard = False,
) -> None:
    """Hold every skill against itself, its tools and the other skills. Exits 1 on an error."""
    from skill_md.authoring.check.run import checked, refuse_bad_ignores, review_of
    from skill_md.authoring.fix.mending import fix
    from skill_md.authoring.project import Project
    from skill_md.authoring.reports.render import render
    from skill_md.catalog.loader import Loader
    from skill_md.cli.views import check_json

    root, settings = project(context, config)
    language = lang or settings.language
    if standard and not mend:
        raise ProjectError(lookup(language, "checks", "fix.needs_fix"))
    refuse_bad_ignores(settings, language)
    with results() as out:
        loader = Loader(root, settings, language)
        if mend:
            done = "\n".join(fix(Project(root, settings, loader.load()), language, standard=standard))
            tell(done or lookup(language, "checks", "fix.nothing"))
        loaded = Project(root, settings, loader.load())
        catalog = checked(loaded, language)
        review = review_of(loaded, catalog, language)
        print(check_json(catalog) if form == "json" else inert(render(review, form, root)), file=out)
    raise typer.Exit(review.failed)
