"""Reads a zip as a list of files, and writes such a list into a scratch folder."""

import re
import stat
import zipfile
import zlib
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from skill_md.authoring.project import on_disk
from skill_md.authoring.sharing.names import inside, is_litter, refuse_excess, refuse_unportable
from skill_md.authoring.sharing.words import SharingError

_IS_ENCRYPTED, _IS_UTF8 = 0x1, 0x800
_COMMON_HANZI = re.compile(rb"[\xb0-\xf7][\xa1-\xfe]")


class Member(NamedTuple):
    """A file of a zip or a repository, under the name that it has there."""

    name: str
    content: bytes | None
    """None for a link, a device or a submodule."""


def read_zip(file: Path) -> list[Member]:
    """The files in a zip. Raises SharingError if it is damaged or too large."""
    refuse_excess(0, file.stat().st_size)
    try:
        with zipfile.ZipFile(file) as archive:
            entries = archive.infolist()
            refuse_excess(len(entries), sum(entry.file_size for entry in entries))
            files = [(name, entry) for entry in entries if not (name := _name(entry)).endswith(("/", "\\"))]
            return [Member(name, _content(archive, entry)) for name, entry in files if not _is_folder(entry)]
    except (zipfile.BadZipFile, zlib.error, EOFError, ValueError, NotImplementedError, OverflowError) as error:
        raise SharingError("no_zip", name=file, problem=error) from None


def unpack(members: Sequence[Member], into: Path) -> list[Path]:
    """Write the files into a new folder, and return where the links would be.

    No link is made, so nothing can be written or read through one.
    """
    kept = [(name, content) for given, content in members if not is_litter(name := inside(given))]
    refuse_unportable(name for name, _ in kept)
    into.mkdir(parents=True)
    files = {into / on_disk(name): content for name, content in kept}
    for file, content in files.items():
        file.parent.mkdir(parents=True, exist_ok=True)
        if content is not None:
            file.write_bytes(content)
    return [file for file, content in files.items() if content is None]


def _name(entry: zipfile.ZipInfo) -> str:
    """An entry's name, decoded. macOS writes UTF-8 without saying so, and Chinese Windows writes GBK."""
    if not entry.flag_bits & _IS_UTF8:
        written = entry.orig_filename.encode("cp437")
        for encoding in ("utf-8", "gbk") if _COMMON_HANZI.search(written) else ("utf-8",):
            with suppress(UnicodeDecodeError):
                return written.decode(encoding)
    return entry.orig_filename


def _is_folder(entry: zipfile.ZipInfo) -> bool:
    return stat.S_ISDIR(entry.external_attr >> 16)


def _content(archive: zipfile.ZipFile, entry: zipfile.ZipInfo) -> bytes | None:
    if stat.S_IFMT(entry.external_attr >> 16) not in (0, stat.S_IFREG):
        return None
    # zipfile bounds what it inflates by the size that is asked for, but not for bzip2 or LZMA.
    if entry.flag_bits & _IS_ENCRYPTED or entry.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        raise SharingError("zip_method", name=_name(entry))
    with archive.open(entry) as stream:
        return stream.read(entry.file_size + 1)
