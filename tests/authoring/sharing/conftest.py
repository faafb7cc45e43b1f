import os
import zipfile
from types import SimpleNamespace

import pytest

from skill_md.cli import main


@pytest.fixture
def folder(tmp_path):
    """Makes a folder of files. A project's own config routes on n-grams."""

    def folder(name, files):
        for path, content in files.items():
            (tmp_path / name / path).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / name / path).write_bytes(content if isinstance(content, bytes) else content.encode())
        return tmp_path / name

    return folder


@pytest.fixture
def target(folder):
    return folder("target", {"config.yaml": "routing: {encoder: none}\n"})


@pytest.fixture
def zipped(tmp_path):
    def zipped(files, method=zipfile.ZIP_DEFLATED):
        with zipfile.ZipFile(tmp_path / "given.zip", "w", method) as archive:
            for name, content in files.items():
                archive.writestr(name, content)
        return tmp_path / "given.zip"

    return zipped


@pytest.fixture
def install(target, capsys):
    """`added` is what the command left in the project, folders included. A failure must have changed nothing."""

    def contents():
        return {p.relative_to(target).as_posix(): p.is_file() and p.read_bytes() for p in target.rglob("*")}

    def install(source, *options):
        before = contents()
        with pytest.raises(SystemExit) as stopped:
            main(["install", "--config", os.fspath(target), *options, "--", os.fspath(source)])
        out, error = capsys.readouterr()
        after = contents()
        assert stopped.value.code == 0 or after == before
        added = sorted(name for name in after.keys() - before.keys() if after[name] is not False)
        return SimpleNamespace(code=stopped.value.code, out=out, error=error, added=added)

    return install
