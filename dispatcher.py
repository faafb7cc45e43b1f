"""Chat with the skills in this folder. Takes the options of `skill-md chat`."""

import sys
from pathlib import Path

try:
    from skill_md.cli import main
except ModuleNotFoundError as error:
    sys.exit(f"{error.name} is not installed. In skill-md's own folder, `pip install -e .` installs all that it needs.")

if __name__ == "__main__":
    main(["--config", str(Path(__file__).parent), "chat", *sys.argv[1:]])
