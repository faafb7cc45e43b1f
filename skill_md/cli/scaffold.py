"""Writes the files of `skill-md init` and `skill-md new`, and overwrites none."""

from collections.abc import Mapping
from pathlib import Path

from skill_md.errors import ProjectError

PACKAGE = Path(__file__).parent.parent
IGNORED = ".skill-md/\n/catalog/\nshop.db*\n__pycache__/\n"


def copy_demo(folder: Path) -> None:
    create(demo_files(folder))


def demo_files(folder: Path) -> dict[Path, str]:
    # A wheel carries the demo, and a checkout is the demo.
    demo = PACKAGE / "demo" if (PACKAGE / "demo").is_dir() else PACKAGE.parent
    sources = [demo / "config.yaml", demo / "dispatcher.py", *demo.glob("skills/**/*.md"), *demo.glob("tools/*.py")]
    files = {folder / source.relative_to(demo): source.read_text("utf-8") for source in sources}
    return files if (folder / ".gitignore").exists() else files | {folder / ".gitignore": IGNORED}


def create(files: Mapping[Path, str]) -> None:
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
