"""`import`."""

import os
import textwrap
from pathlib import Path
from typing import Annotated

import typer

from skill_md.cli.app import ConfigPath, command, project, project_path, tell
from skill_md.cli.streams import results, typed


@command("import")
def import_file(
    context: typer.Context,
    file: Annotated[Path, typer.Argument(metavar="FILE", help="An .xlsx, .csv, .json or .yaml file.")],
    operation: Annotated[
        list[str] | None,
        typer.Option("--operation", "-o", metavar="NAME", help='An id, a tag or "GET /path" to take. Repeatable.'),
    ] = None,
    everything: Annotated[bool, typer.Option("--all", help="Take every operation, however many there are.")] = False,
    name: Annotated[
        str | None, typer.Option("--name", metavar="NAME", help="The id of an FAQ's skill, or the service's name.")
    ] = None,
    encoding: Annotated[
        str | None, typer.Option("--encoding", metavar="NAME", help="Such as big5. By default it is detected.")
    ] = None,
    config: ConfigPath = None,
) -> None:
    """Write skills from an FAQ spreadsheet, OpenAPI, or another engine's skills. No skill is overwritten."""
    from skill_md.authoring.importing.convert import MAX_BYTES, convert
    from skill_md.authoring.importing.model import Options, Remarks
    from skill_md.authoring.importing.placing import placed, services_text
    from skill_md.authoring.sharing.writing import write_all
    from skill_md.cli.commands.sharing import refusals

    root, settings = project(context, config)
    given = project_path(context, config)
    config_file = root / ("config.yaml" if given.is_dir() else given.name)
    words = Remarks(settings.language)
    chosen = tuple(map(typed, operation or ()))
    options = Options(
        settings.language, typed(name or ""), chosen, everything, encoding or "", settings.limits.skill_bytes
    )
    with results() as out, refusals(settings.language, [root]):
        with file.open("rb") as source:
            imported = convert(source.read(MAX_BYTES + 1), typed(file.name), options)
        if imported.choices:
            print(*imported.choices, sep="\n", file=out)
            raise words.refusal("choose", count=len(imported.choices))
        writes, imported = placed(imported, file.resolve(), config_file, settings)
        write_all(writes)
        out.writelines(f"{typed(os.path.relpath(each.path))}\n" for each in writes)
        tell(*imported.remarks)
        if imported.services:
            tell(words.worded("service.unwritten"), textwrap.indent(services_text(imported.services), "  "))
        tell(words.worded("summary", written=len(imported.files), left_out=imported.left_out))
    raise typer.Exit(1 if imported.left_out or not imported.files else 0)
