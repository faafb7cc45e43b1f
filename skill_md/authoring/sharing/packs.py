"""The pack format: a zip of skills/, tools/ and a manifest. Every later release has to read format 1."""

import io
import json
import re
import stat
import zipfile
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from skill_md.authoring.sharing.bundle import Bundle, Needs, gather, needed_by, refuse_absent_fallbacks
from skill_md.authoring.sharing.names import normalised, refuse_excess
from skill_md.authoring.sharing.words import SharingError
from skill_md.catalog.discovery import FILE_NAME
from skill_md.catalog.skills import Catalog, Skill
from skill_md.config import Config

MANIFEST = "skill-md-pack.json"
FORMAT = 1

_PRIVATE_NAME = re.compile(
    r"(?i).*\.(?:(?:db|sqlite3?|duckdb)(?:-\w+|\.\w+)?|mdb|accdb|dump|log|env|pem|key|p12|pfx|jks|keystore|kdbx|bak)"
    r"|id_(?:rsa|dsa|ecdsa|ed25519)|.*~|(?:.*[_.-])?(?:secrets?|credentials?|passwords?|token|api[_-]?keys?)"
    r"(?:[_.-].*)?(?<!\.md)(?<!\.py)"
)
_KEY = re.compile(
    rb"-----BEGIN [A-Z ]{0,20}PRIVATE KEY-----|://[^\s:/@{}$<>]{1,100}:[^\s/@{}$<>]{6,100}@\w"
    rb"|\b(?:sk-[\w-]{32}|[rs]k_live_\w{16}|gh[pousr]_\w{30}|github_pat_\w{30}|xox[abp]-[\w-]{20}|AKIA[A-Z0-9]{16}"
    rb"|AIza[\w-]{35})"
)


@dataclass(frozen=True)
class Pack:
    """A pack's bytes, its bundle, and the files that were withheld as hidden or private."""

    bundle: Bundle
    content: bytes
    withheld: list[Path]


def make_pack(
    root: Path, config: Config, catalog: Catalog, skill: Skill, included: Sequence[Path], output: Path
) -> Pack:
    """Pack a skill with all that it needs. `output` is where the pack will go, and is never packed itself.

    `included` names files that go in although nothing leads to them, or although they look private.
    """
    skills = needed_by([skill], catalog, config)
    for needed in skills:
        refuse_absent_fallbacks(needed, catalog)
    if lost := next((file for file in included if not file.is_file()), None):
        raise SharingError("not_includable", name=lost)
    folders = [normalised(root / name) for name in config.tools]
    bundle = gather(root, config, skills, [file for file in included if any(map(file.is_relative_to, folders))])
    if lost := next((file for file in included if file not in bundle.files.values()), None):
        raise SharingError("not_includable", name=lost)
    bundle.files = {name: file for name, file in bundle.files.items() if file != output}
    judged = {name: file for name, file in bundle.files.items() if file not in included}
    withheld = [bundle.files.pop(name) for name, file in judged.items() if _is_private(name, file, bundle)]
    files = bundle.read()
    for name in sorted(judged.keys() & files.keys()):
        if key := _KEY.search(files[name]):
            raise SharingError("holds_key", name=judged[name], line=files[name].count(b"\n", 0, key.start()) + 1)
    manifest = {
        "format": FORMAT,
        "skills": [{"id": each.id, "version": each.contract.settings.version} for each in skills],
        "needs": bundle.needs.model_dump(exclude_none=True),
    }
    content = _zipped({MANIFEST: f"{json.dumps(manifest, ensure_ascii=False, indent=2)}\n".encode(), **files})
    refuse_excess(len(files) + 1, len(content))
    return Pack(bundle, content, [*bundle.hidden, *withheld])


def read_manifest(file: Path) -> Needs:
    """What a pack's manifest says that it needs. Keys that a later release adds are passed over."""
    refuse_excess(1, file.stat().st_size)
    try:
        manifest = json.loads(file.read_bytes())
        if manifest["format"] > FORMAT:
            raise SharingError("newer_format", format=manifest["format"], known=FORMAT)
        return Needs.model_validate(manifest["needs"])
    except (ValueError, LookupError, TypeError, RecursionError):
        raise SharingError("bad_manifest", name=MANIFEST) from None


def is_pack(file: Path) -> bool:
    try:
        with zipfile.ZipFile(file) as archive:
            return MANIFEST in archive.namelist()
    except (OSError, zipfile.BadZipFile):
        return False


def _is_private(name: str, file: Path, bundle: Bundle) -> bool:
    if name in bundle.imported or file.name.lower() == FILE_NAME:
        return False
    with file.open("rb") as stream:
        return bool(_PRIVATE_NAME.fullmatch(file.name)) or stream.read(16) == b"SQLite format 3\0"


def _zipped(files: dict[str, bytes]) -> bytes:
    """A zip that is the same anywhere: it has no dates, no modes, and no compression, which varies with zlib."""
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for name, content in files.items():
            entry = zipfile.ZipInfo(name)
            entry.create_system, entry.external_attr = 3, (stat.S_IFREG | 0o644) << 16
            archive.writestr(entry, content)
    return buffer.getvalue()
