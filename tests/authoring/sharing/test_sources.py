import json
import os
import random
import stat
import struct
import subprocess
import zipfile

import pytest
from lending_project import LENDING, RENEW_FILES, contract, free_form

from skill_md.authoring.sharing import names

POEM = free_form("poem")
PACK = {"skill-md-pack.json": json.dumps({"format": 1, "needs": {}, "later": 1}), "skills/poem/SKILL.md": POEM}


@pytest.mark.parametrize(
    "layout",
    [
        "{}", "./{}", "poem/{}", "poem-main/{}", "Downloads/poem/{}", "skills/poem/{}", "repo-main/skills/poem/{}",
        "skills/skills/poem/{}", "poem\\{}", "repo/.claude/skills/poem/{}", "repo/skills/.curated/poem/{}",
    ],
)  # fmt: skip
def test_zips_as_people_make_them(zipped, install, layout):
    files = {"SKILL.md": POEM, "references/forms.md": "Sonnet", ".DS_Store": "", "._SKILL.md": "", "empty/": ""}
    separator = "\\" if "\\" in layout else "/"
    files = {layout.format(name).replace("/", separator): text for name, text in files.items()}
    done = install(zipped(files | {"__MACOSX/poem/SKILL.md": "\0"}), "--yes")
    assert done.added == ["skills/poem/SKILL.md", "skills/poem/references/forms.md"]


@pytest.mark.parametrize(
    ("name", "encoding"), [("说明.md", "gbk"), ("说明診.md", "gbk"), ("说明.md", "utf-8"), ("résumé.md", "cp437")]
)
def test_names_in_an_encoding_that_the_zip_does_not_state(zipped, install, name, encoding):
    stand_in = "x" * len(name.encode(encoding))  # in GBK, the second byte of 診 is a backslash
    file = zipped({"SKILL.md": POEM, stand_in: "text"})
    file.write_bytes(file.read_bytes().replace(stand_in.encode(), name.encode(encoding)))
    assert install(file, "--yes").added == ["skills/poem/SKILL.md", f"skills/poem/{name}"]


def test_a_skill_with_no_name_is_called_after_its_folder_or_zip(zipped, install):
    text = "# Hours\n## Description\nOpening hours.\n## Reply\nNine.\n"
    assert install(zipped({"营业时间/SKILL.md": text}), "--yes").added == ["skills/营业时间/SKILL.md"]
    assert install(zipped({"SKILL.md": text}), "--yes").added == ["skills/given/SKILL.md"]


def test_of_a_plain_repository_only_the_skills_are_taken(zipped, install):
    files = {"README.md": "", "config.yaml": "theme: dark", "setup.py": "", "tools/build.py": "", "x/SKILL.md": POEM}
    files |= {"x/scripts/run.sh": "", "x/.env": "", "x/inner/SKILL.md": free_form("inner"), "z/SKILL.md": POEM}
    done = install(zipped(files | {link("AGENTS.md"): "README.md"}), "--yes")
    assert done.added == ["skills/x/SKILL.md", "skills/x/inner/SKILL.md", "skills/x/scripts/run.sh"]
    assert "second copy of a skill\n  AGENTS.md\n  x/.env\n  z/SKILL.md" in done.out


def test_a_pack_that_was_unzipped_and_zipped_again_installs(zipped, install):
    assert install(zipped({f"poem/{n}": text for n, text in PACK.items()}), "--yes").added == ["skills/poem/SKILL.md"]


def link(name, kind=stat.S_IFLNK):
    entry = zipfile.ZipInfo(name)
    entry.external_attr = (kind | 0o777) << 16
    return entry


@pytest.mark.parametrize(
    ("name", "reason"),
    [
        ("../out.py", "points outside"),
        ("skills/poem/../../../out.py", "points outside"),
        ("skills\\..\\..\\out.py", "points outside"),
        ("/out.py", "points outside"),
        ("C:\\out.py", "points outside"),
        ("config.yaml", "outside skills/ and tools/"),
        (".git/hooks/pre-commit", "outside skills/ and tools/"),
        ("skills/poem/skill.md", "the same path"),
        ("skills/Poem/other.md", "the same path"),
        ("skills/poem/./SKILL.md", "the same path"),
        ("skills/poem/SKILL.md/x", "the same path"),
        ("skills/poem/nul.txt", "every system"),
        ("skills/poem/a.md:stream", "every system"),
        ("skills/poem/SKILL.md.", "every system"),
        ("skills/poem/\x1b[2J", "every system"),
        ("skills/poem/" + "a/" * 40 + "b", "every system"),
        (link("skills/poem/notes"), "is a link"),
        (link("tools/poem.py"), "is a link"),
        (link("skills/poem/pipe", stat.S_IFIFO), "is a link"),
    ],
    ids=lambda value: getattr(value, "filename", value)[:30],
)
def test_a_bad_entry_refuses_the_whole_pack(zipped, install, name, reason):
    done = install(zipped(PACK | {name: "x"}), "--yes")
    assert (done.code, reason in done.error, "\x1b" in done.error) == (2, True, False)


@pytest.mark.parametrize(
    ("manifest", "reason"),
    [
        ('{"format": 2}', "Upgrade skill-md"),
        ("[]", "damaged"),
        ("{", "damaged"),
        ('{"format": 1, "needs": {"tool_folders": ["../x"]}}', "damaged"),
    ],
)
def test_a_manifest_that_cannot_be_read(zipped, install, manifest, reason):
    assert reason in install(zipped(PACK | {"skill-md-pack.json": manifest}), "--yes").error


def test_bombs_and_crowds(zipped, install):
    bomb = zipped(PACK | {"skills/poem/big": bytes(names.MAX_BYTES + 1)})
    assert "over the limit" in install(bomb, "--yes").error
    honest, lying = (struct.pack("<I", size) for size in (names.MAX_BYTES + 1, 10))
    bomb.write_bytes(bomb.read_bytes().replace(honest, lying))
    assert "can't be read as a zip" in install(bomb, "--yes").error
    assert "plain zip" in install(zipped(PACK, zipfile.ZIP_BZIP2), "--yes").error
    crowd = {f"skills/poem/{number}": "" for number in range(names.MAX_FILES)}
    assert "over the limit" in install(zipped(PACK | crowd), "--yes").error


def test_a_damaged_zip_never_crashes(zipped, install):
    file, chance = zipped(PACK), random.Random(1)
    whole = file.read_bytes()
    for _ in range(100):
        place = chance.randrange(len(whole))
        file.write_bytes(whole[:place] + chance.randbytes(1) + whole[place + 1 :])
        assert install(file).code == 2


@pytest.mark.parametrize("name", ["skills/loans/renew/notes.md", "tools/rules", "skills/loans/renew/SKILL.md", "tools"])
def test_a_folders_links_are_refused(folder, install, tmp_path, name):
    source = folder("source", LENDING | {"skills/loans/renew/notes.md": ""})
    (source / name).rename(tmp_path / "moved")
    (source / name).symlink_to(tmp_path / "moved")
    assert "is a link" in install(source, "--yes").error


def test_a_sources_config_cannot_reach_outside_it(folder, install):
    folder("private", {"keys.py": "def get(): ...\n"})
    source = folder("source", {"config.yaml": "tools: ../private", "skills/x/SKILL.md": contract("x", "keys.get")})
    assert "points outside" in install(source, "--yes").error


def git(repository, *arguments):
    identity = ["-c", "user.name=Ada", "-c", "user.email=ada@example.com"]
    done = subprocess.run(["git", *identity, *arguments], cwd=repository, capture_output=True, text=True, check=True)
    return done.stdout.strip()


@pytest.fixture
def repository(folder, monkeypatch):
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", os.devnull)
    monkeypatch.setenv("GIT_CONFIG_NOSYSTEM", "1")
    made = folder("repository", LENDING | {".gitattributes": "* filter=noisy -text\n"})
    for command in (["init"], ["add", "."], ["commit", "-m", "Start"], ["tag", "v1"]):
        git(made, *command)
    return made


def test_a_repository_installs_with_no_hook_or_filter(repository, install, folder, tmp_path, monkeypatch):
    touch = f"touch {tmp_path / 'ran'}"
    hooks = folder("hooks", dict.fromkeys(["post-checkout", "reference-transaction"], f"#!/bin/sh\n{touch}\n"))
    for hook in hooks.iterdir():
        hook.chmod(0o755)
    settings = f'[core]\nhooksPath = {hooks}\n[filter "noisy"]\nsmudge = {touch}\n[protocol]\nallow = always\n'
    settings += f'[url "ext::{touch} "]\ninsteadOf = file:///rewritten\n'
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", str(folder("home", {"gitconfig": settings}) / "gitconfig"))
    assert install(repository.as_uri(), "--yes", "--skill", "renew").added == RENEW_FILES
    assert "not allowed" in install("file:///rewritten", "--yes").error
    for source in (f"ext::{touch}", f"--upload-pack={touch}", f"a@b::{touch}"):
        assert "no git URL" in install(source, "--yes").error
    assert not (tmp_path / "ran").exists()


def test_a_tag_a_bare_repository_and_a_missing_branch(repository, install, tmp_path):
    git(repository, "rm", "-r", "skills/other")
    git(repository, "commit", "-m", "Drop a skill")
    git(tmp_path, "clone", "--bare", "repository", "bare.git")
    assert install(tmp_path / "bare.git", "--yes").added == RENEW_FILES
    assert install(f"{repository.as_uri()}#v1", "--yes").added == ["skills/other/SKILL.md", "tools/unrelated.py"]
    assert "git could not fetch" in install(f"{repository.as_uri()}#nothing", "--yes").error


@pytest.mark.parametrize(("mode", "content"), [("160000", "HEAD"), ("120000", "HEAD:config.yaml")])
def test_a_submodule_or_link_in_a_skill_is_refused(repository, install, mode, content):
    entry = f"{mode},{git(repository, 'rev-parse', content)},skills/other/more"
    git(repository, "update-index", "--add", "--cacheinfo", entry)
    git(repository, "commit", "-m", "Add more")
    assert "skills/other/more is a link, a submodule" in install(repository.as_uri(), "--yes").error


def test_a_large_repository_is_refused(repository, install, monkeypatch):
    monkeypatch.setattr(names, "MAX_BYTES", 1000)
    assert "over the limit" in install(repository.as_uri(), "--yes").error
