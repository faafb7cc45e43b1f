"""`docs`."""

from pathlib import Path
from typing import Annotated

import typer

from skill_md.cli.app import ConfigPath, LanguageCode, command, project, tell
from skill_md.cli.streams import results


@command()
def docs(
    context: typer.Context,
    config: ConfigPath = None,
    folder: Annotated[
        Path | None, typer.Option("--out", metavar="FOLDER", help="Where to write. Default: catalog, in the project.")
    ] = None,
    lang: Annotated[LanguageCode | None, typer.Option(help="The language of the pages. Default: the config's.")] = None,
) -> None:
    """Write a static catalog with a card for each skill. Exits 1 when an error keeps a skill out."""
    from skill_md.authoring.site.folder import publish
    from skill_md.authoring.site.pages import INDEX, pages
    from skill_md.catalog.loader import Loader
    from skill_md.cli.views import left_out

    root, settings = project(context, config)
    language = lang or settings.language
    folder = folder or root / "catalog"
    with results() as out:
        catalog = Loader(root, settings, language).load()
        publish(pages(catalog.skills.values(), language), folder)
        print(folder / INDEX, file=out)
    losses = left_out(catalog, language)
    tell(*losses)
    raise typer.Exit(bool(losses))
