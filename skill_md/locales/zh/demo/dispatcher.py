"""和这个文件夹里的技能对话。可用的选项与 `skill-md chat` 相同。"""

import sys
from pathlib import Path

try:
    from skill_md.cli import main
except ModuleNotFoundError as error:
    sys.exit(f"没有安装 {error.name}。请在 skill-md 的源码目录运行 `pip install -e .`，它会装好全部依赖。")

if __name__ == "__main__":
    main(["--config", str(Path(__file__).parent), "chat", *sys.argv[1:]])
