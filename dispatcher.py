"""Chat with the skills in this folder. Takes the options of `skill-md chat`."""

import sys
from pathlib import Path

from skill_md.cli import main

if __name__ == "__main__":
    main(["--config", str(Path(__file__).parent), "chat", *sys.argv[1:]])
