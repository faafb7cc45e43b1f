"""The command group, and the options that commands share."""

import sys
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from skill_md.cli.help_page import PlainCommand
from skill_md.cli.streams import inert
from skill_md.config import Config, read_project
from skill_md.locales import LANGUAGES

if TYPE_CHECKING:
    LanguageCode = str
else:
    LanguageCode = Literal[LANGUAGES]  # so that Typer offers a new language's folder as a choice

app = typer.Typer(
    help="Write a SKILL.md, drop in a tool, chat with it.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"]},
)
command = partial(app.command, cls=PlainCommand)

ConfigPath = Annotated[
    Path | None,
    typer.Option(
        "--config", "-c", metavar="PATH", help="The project's config.yaml or folder. Default: the current folder."
    ),
]
SkillId = Annotated[str, typer.Argument(metavar="ID", help="A skill's id, as `list` prints it.")]
Format = Annotated[Literal["text", "json"], typer.Option("--format", help="How to print the result.")]
ReportFormat = Annotated[
    Literal["text", "json", "markdown", "github", "html"], typer.Option("--format", help="How to print the report.")
]
ReportLanguage = Annotated[
    LanguageCode | None, typer.Option("--lang", help="The language of the report. Default: the config's.")
]
User = Annotated[str | None, typer.Option("--user", metavar="ID", help="The caller's id.")]
Roles = Annotated[
    list[str] | None, typer.Option("--role", metavar="ROLE", help="A role that the caller has. Repeat it for more.")
]
Days = Annotated[int, typer.Option(min=1, max=36_500, metavar="N", help="How far back to look.")]


def _print_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        print(f"skill-md {version('skill-md')}")
        raise typer.Exit


@app.callback()
def _before_any_command(
    context: typer.Context,
    config: ConfigPath = None,
    version: Annotated[bool, typer.Option("--version", callback=_print_version, help="Print the version.")] = False,
) -> None:
    context.obj = config


def project_path(context: typer.Context, config: Path | None) -> Path:
    """Return the project's config file or folder, by a --config after the command or before it."""
    return config or context.obj or Path()


def project(context: typer.Context, config: Path | None) -> tuple[Path, Config]:
    """Return the folder and the settings of the project that a command is for."""
    return read_project(project_path(context, config))


def tell(*lines: str) -> None:
    """Print for whoever runs the command, on stderr, which is no part of its result."""
    for line in lines:
        print(inert(line), file=sys.stderr)
