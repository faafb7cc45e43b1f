"""`pack` and `install`."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated

import typer

from skill_md.cli.app import ConfigPath, SkillId, command, project
from skill_md.cli.streams import results, typed
from skill_md.errors import ProjectError


@command()
def pack(
    context: typer.Context,
    skill: SkillId,
    output: Annotated[
        Path | None, typer.Option("--output", "-o", metavar="FILE", help="The zip to write. Default: ID.zip.")
    ] = None,
    include: Annotated[
        list[Path] | None,
        typer.Option(
            metavar="FILE", help="A file to carry although it looks private, or no code names it. Repeatable."
        ),
    ] = None,
    config: ConfigPath = None,
) -> None:
    """Zip a skill with its tools and the skills that it uses."""
    from skill_md.authoring.sharing.packs import is_pack, make_pack
    from skill_md.authoring.sharing.preview import pack_summary, visible
    from skill_md.authoring.sharing.words import SharingError, worded
    from skill_md.authoring.sharing.writing import Write, write_all
    from skill_md.catalog.loader import Loader
    from skill_md.cli.views import pick_skill

    root, settings = project(context, config)
    with results() as out, refusals(settings.language, [root]):
        catalog = Loader(root, settings, settings.language).load()
        chosen = pick_skill(catalog, typed(skill))
        file = output or Path(f"{chosen.id}.zip")
        if os.path.lexists(file) and not is_pack(file):
            raise SharingError("not_a_pack", name=file)
        included = [path.parent.resolve() / path.name for path in include or ()]
        made = make_pack(root, settings, catalog, chosen, included, file.resolve())
        write_all([Write(file, file.read_bytes() if file.exists() else None, made.content)])
        ids = ", ".join(each.id for each in made.bundle.skills.values())
        done = worded(settings.language, "packed", skills=ids, name=typed(str(file)))
        print(visible("\n\n".join([*pack_summary(made, root, settings.language), done])), file=out)


@command()
def install(
    context: typer.Context,
    source: Annotated[
        str, typer.Argument(metavar="SOURCE", help="A zip, a folder, or a git URL that may end in #branch or #tag.")
    ],
    yes: Annotated[bool, typer.Option("--yes", "-y", help="Install without asking, if no file is replaced.")] = False,
    replace: Annotated[bool, typer.Option("--replace", help="With --yes, also replace files.")] = False,
    skill: Annotated[
        list[str] | None, typer.Option(metavar="ID", help="Take only this skill and what it uses. Repeatable.")
    ] = None,
    config: ConfigPath = None,
) -> None:
    """Show what a source would add to the project, ask, and add it. None of its code runs."""
    import tempfile

    from skill_md.authoring.sharing.plan import plan_install
    from skill_md.authoring.sharing.preview import preview, visible
    from skill_md.authoring.sharing.sources import open_source
    from skill_md.authoring.sharing.words import SharingError, worded
    from skill_md.authoring.sharing.writing import write_all
    from skill_md.cli.card import card

    root, settings = project(context, config)
    language, roots = settings.language, [root]
    with tempfile.TemporaryDirectory() as scratch, refusals(language, roots):
        opened = open_source(source, Path(scratch).resolve())
        roots.insert(0, opened.root)
        bundle = opened.bundle([typed(each) for each in skill or ()], settings, language)
        plan = plan_install(bundle, root, settings, Path(scratch, "project").resolve(), language)
        left_out = {typed(os.path.relpath(each, opened.root)) for each in (*bundle.hidden, *opened.left_out)}
        cards = [card(each, language) for each in plan.skills]
        print(visible("\n\n".join([*cards, *preview(plan, settings, sorted(left_out), language)])), end="\n\n")
        ids = ", ".join(dict.fromkeys(each.id for each in plan.skills))
        replaced = len(plan.replaced)
        sys.stdout.flush()
        if not plan.changes:
            print(worded(language, "unchanged", skills=ids))
            return
        if yes and replaced and not replace:
            raise SharingError("needs_replace", count=replaced)
        if not (yes or sys.stdin.isatty()):
            raise SharingError("needs_yes")
        question = worded(language, "question_replacing" if replaced else "question", skills=ids, count=replaced)
        if not (yes or _agrees(question, worded(language, "yes").split())):
            print(worded(language, "declined"), file=sys.stderr)
            raise typer.Exit(1)
        write_all(plan.changes)
        print(worded(language, "installed", skills=ids))


def _agrees(question: str, answers: list[str]) -> bool:
    print(question, end=" ", file=sys.stderr, flush=True)
    return sys.stdin.readline().strip().lower() in answers


@contextmanager
def refusals(language: str, roots: list[Path]) -> Iterator[None]:
    """Turn a SharingError or an OSError into a ProjectError, with its paths relative to one of `roots`."""
    from skill_md.authoring.sharing.words import SharingError, worded

    def shown(fact: object) -> object:
        if not isinstance(fact, Path):
            return fact
        return typed(str(next((fact.relative_to(root) for root in roots if fact.is_relative_to(root)), fact)))

    try:
        yield
    except (OSError, SharingError) as error:
        if isinstance(error, OSError):
            error = SharingError("system", name=Path(error.filename2 or error.filename or ""), problem=error.strerror)
        facts = {name: shown(fact) for name, fact in error.facts.items()}
        raise ProjectError(worded(language, f"refused.{error.reason}", **facts)) from None
