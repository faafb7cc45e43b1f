"""Writes the files of `skill-md init` and `skill-md new`, and overwrites none."""

from collections.abc import Mapping
from pathlib import Path

from skill_md.errors import ProjectError
from skill_md.locales import BY_CODE, DEFAULT_LANGUAGE

PACKAGE = Path(__file__).parent.parent
GITIGNORE = ".skill-md/\n/catalog/\nshop.db*\n__pycache__/\n"


def copy_demo(folder: Path, language: str = DEFAULT_LANGUAGE) -> None:
    create(project_files(folder, language))


def project_files(folder: Path, language: str, *, empty: bool = False) -> dict[Path, str]:
    """Return the text of each file of a new project: the demo shop, or if `empty` only its config and folders."""
    # A wheel carries the English demo, and a checkout is that demo.
    places = (BY_CODE[language].folder / "demo", PACKAGE / "demo", PACKAGE.parent)
    demo = next(place for place in places if place.is_dir())
    shop = [] if empty else [*demo.glob("skills/**/*.md"), *demo.glob("tools/*.py")]
    sources = [demo / "config.yaml", demo / "dispatcher.py", *shop]
    files = {folder / source.relative_to(demo): source.read_text("utf-8") for source in sources}
    if empty:  # Git keeps no empty folder.
        files |= {folder / name / ".gitkeep": "" for name in ("skills", "tools") if not (folder / name).is_dir()}
    return files if (folder / ".gitignore").exists() else files | {folder / ".gitignore": GITIGNORE}


def create(files: Mapping[Path, str]) -> None:
    """Write these files, and make the scripts executable. Raises ProjectError before the first if any exists."""
    if taken := [str(path) for path in files if path.exists() or path.is_symlink()]:
        raise ProjectError(f"Nothing was written, because these exist already: {', '.join(taken)}")
    for path, text in files.items():
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(text, "utf-8", newline="\n")
            if text.startswith("#!"):
                path.chmod(path.stat().st_mode | 0o111)
        except OSError as error:
            raise ProjectError(f"{path} can't be written: {error.strerror}.") from None
