"""A command's --help in the usual notation. Typer's own has {braces}, Python's types and 1<=x<=9."""

import re
from typing import Any

from typer.core import TyperArgument, TyperCommand


class PlainCommand(TyperCommand):
    def collect_usage_pieces(self, ctx: Any) -> list[str]:
        # Only a required argument is in braces, and it needs no mark.
        return [piece.strip("{}") for piece in super().collect_usage_pieces(ctx)]

    def format_options(self, ctx: Any, formatter: Any) -> None:
        sections: dict[str, list[tuple[str, str]]] = {"Arguments": [], "Options": []}
        for parameter in self.get_params(ctx):
            if not (record := parameter.get_help_record(ctx)):
                continue
            name, text = record
            text = re.sub(r"(\d+)<=x<=(\d+)", r"\1 to \2", text)
            if isinstance(parameter, TyperArgument):
                sections["Arguments"].append((parameter.display_name_raw, text))
            else:
                sections["Options"].append((re.sub(r"<(\S+\|\S+)>", r"\1", name), text))
        for heading, rows in sections.items():
            if rows:
                with formatter.section(heading):
                    formatter.write_dl(rows)
