"""`forget`."""

import asyncio
import json
from contextlib import closing
from typing import Annotated

import typer

from skill_md.cli.app import ConfigPath, Format, ReportLanguage, command, project
from skill_md.errors import ProjectError
from skill_md.locales import sentence


@command()
def forget(
    context: typer.Context,
    user: Annotated[str, typer.Argument(metavar="USER", help="The user's id, exactly as it was sent.")],
    config: ConfigPath = None,
    form: Format = "text",
    lang: ReportLanguage = None,
) -> None:
    """Delete all that the store holds of one user. It can't be undone."""
    from skill_md.store.database import Database
    from skill_md.turn import forgetting

    root, settings = project(context, config)
    with closing(Database(root, settings.store)) as database:
        # A report of nothing deleted would pass for success.
        if not (database.is_postgres or (database.file and database.file.exists())):
            raise ProjectError(f"There is no store to delete from: store.url is {database.file or 'memory'}.")
        counts = asyncio.run(forgetting.forget(database, user))
    if form == "json":
        print(json.dumps(counts))
        return
    print(sentence(lang or settings.language, "usage", "forget.done", **counts))
    if counts["unattributed"]:
        print(sentence(lang or settings.language, "usage", "forget.unattributed", **counts))
