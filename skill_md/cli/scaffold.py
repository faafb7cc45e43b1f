"""`skill-md init` and `skill-md new`. Neither overwrites a file."""

import keyword
import re
from collections.abc import Mapping
from pathlib import Path
from string import Template

from skill_md.catalog.loader import Loader
from skill_md.config import Config
from skill_md.contract.model import skill_id
from skill_md.contract.tools import tool_in
from skill_md.errors import ProjectError
from skill_md.locales import FOLDER

PACKAGE = Path(__file__).parent.parent
IGNORED = ".skill-md/\nshop.db*\n__pycache__/\n"

TOOL = '''\
def $name(topic: str) -> dict[str, str]:
    """Gets the parameters of the SKILL.md by name. Raise skill_md.SkillError("NOT_FOUND") to fail."""
    return {"answer": topic.upper()}
'''


def copy_demo(folder: Path) -> None:
    create(demo_files(folder))


def demo_files(folder: Path) -> dict[Path, str]:
    # A wheel carries the demo, and a checkout is the demo.
    demo = PACKAGE / "demo" if (PACKAGE / "demo").is_dir() else PACKAGE.parent
    sources = [demo / "config.yaml", demo / "dispatcher.py", *demo.glob("skills/**/*.md"), *demo.glob("tools/*.py")]
    files = {folder / source.relative_to(demo): source.read_text("utf-8") for source in sources}
    return files if (folder / ".gitignore").exists() else files | {folder / ".gitignore": IGNORED}


def write_skill(root: Path, config: Config, name: str) -> list[Path]:
    skill = skill_id(name)
    function = skill.replace("-", "_")
    # The Agent Skills rule for a name, and a function needs a letter first.
    if not re.fullmatch(r"[a-z][a-z0-9]*(-[a-z0-9]+)*", skill) or len(skill) > 64 or keyword.iskeyword(function):
        raise ProjectError(f"{name} can't be an id. Use English letters, digits and hyphens, such as gift-card.")
    if not (config.skills and config.tools):
        raise ProjectError("config.yaml needs a skills folder and a tools folder.")
    if not tool_in(f"{function}.{function}"):
        raise ProjectError(f"{name} can't be an id, because its tool would read as a file's name.")
    if any(each.id == skill for each in Loader(root, config).load().loaded):
        raise ProjectError(f"There is a skill called {skill} already.")
    words = skill.replace("-", " ")
    starter = Template((FOLDER / config.language / "starter.md").read_text("utf-8"))
    files = {
        root / config.skills[0] / skill / "SKILL.md": starter.substitute(
            id=skill, name=function, words=words, title=words.capitalize()
        ),
        root / config.tools[0] / f"{function}.py": Template(TOOL).substitute(name=function),
    }
    create(files)
    return list(files)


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
