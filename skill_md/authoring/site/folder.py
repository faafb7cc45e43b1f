"""Writes the catalog into a folder that may hold other people's files."""

from collections.abc import Mapping
from pathlib import Path

from skill_md.authoring.reports.page import signature
from skill_md.authoring.site.pages import CARDS, GENERATOR
from skill_md.errors import ProjectError

SIGNED_WITHIN = 200


def publish(pages: Mapping[str, str], folder: Path) -> None:
    """Write the pages. Only one that an earlier run signed is replaced, or removed when its skill is gone."""
    files = {folder / name: html for name, html in pages.items()}
    try:
        if taken := [str(path) for path in files if (path.exists() or path.is_symlink()) and not _signed(path)]:
            raise ProjectError(
                f"Nothing was written, because `skill-md docs` did not write these: {', '.join(taken)}. "
                "Pick another folder with --out."
            )
        (folder / CARDS).mkdir(parents=True, exist_ok=True)
        for path in [*(folder / CARDS).glob("*.html")]:
            if path not in files and _signed(path):
                path.unlink()
        for path, html in files.items():
            path.write_text(html, "utf-8")
    except OSError as error:
        raise ProjectError(f"{error.filename or folder} can't be written: {error.strerror}.") from None


def _signed(path: Path) -> bool:
    if path.is_symlink() or not path.is_file():
        return False
    with path.open("rb") as file:
        return signature(GENERATOR).encode() in file.read(SIGNED_WITHIN)
