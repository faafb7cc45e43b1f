"""`list` and `show`."""

import typer

from skill_md.cli.app import ConfigPath, SkillId, command, project, tell
from skill_md.cli.streams import inert, results, typed


@command("list")
def list_skills(context: typer.Context, config: ConfigPath = None) -> None:
    """List the skills that run."""
    from skill_md.catalog.loader import Loader
    from skill_md.cli.views import left_out, skill_table

    root, settings = project(context, config)
    with results() as out:
        catalog = Loader(root, settings, settings.language).load()
        print(inert(skill_table(catalog.skills.values(), settings.language)), file=out)
        tell(*left_out(catalog, settings.language))


@command()
def show(context: typer.Context, skill: SkillId, config: ConfigPath = None) -> None:
    """Print a skill's contract as the engine understood it."""
    from skill_md.catalog.loader import Loader
    from skill_md.cli.card import card
    from skill_md.cli.views import pick_skill

    root, settings = project(context, config)
    with results() as out:
        chosen = pick_skill(Loader(root, settings).load(), typed(skill))
        print(inert(card(chosen, settings.language)), file=out)
