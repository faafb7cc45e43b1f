"""Turns a file's bytes into skills. It reads no other file, fetches nothing and writes nothing."""

from contextlib import suppress
from pathlib import PurePath

import charset_normalizer

from skill_md.authoring.importing.documents import mapping, read_documents
from skill_md.authoring.importing.engines import from_engine
from skill_md.authoring.importing.model import Imported, Options, Remarks
from skill_md.authoring.importing.openapi import from_openapi
from skill_md.authoring.importing.questions import from_csv, from_sheets
from skill_md.authoring.importing.workbooks import read_workbook
from skill_md.locales import words

MAX_MEGABYTES = 20
MAX_BYTES = MAX_MEGABYTES * 1024 * 1024
WORKBOOKS, TABLES, DOCUMENTS = (".xlsx", ".xlsm"), (".csv", ".tsv", ".txt"), (".json", ".yaml", ".yml")


def convert(content: bytes, file_name: str, options: Options | None = None) -> Imported:
    """Import a file: the skills to write, their services and the remarks. Raises ProjectError if it can't be read."""
    options, path = options or Options(), PurePath(file_name)
    remarks, ending = Remarks(options.language), path.suffix.lower()
    if ending not in (*WORKBOOKS, *TABLES, *DOCUMENTS):
        raise remarks.refusal("kind", name=path.name)
    if len(content) > MAX_BYTES:
        raise remarks.refusal("too_large", megabytes=MAX_MEGABYTES)
    if ending in WORKBOOKS:
        imported = from_sheets(read_workbook(content, remarks), path.stem, options, remarks)
    elif ending in TABLES:
        imported = from_csv(_decoded(content, options, remarks), path.stem, options, remarks)
    else:
        documents = read_documents(_decoded(content, options, remarks), ending == ".json", remarks)
        first = mapping(documents[0] if documents else None)
        if "openapi" in first or "swagger" in first:
            imported = from_openapi(first, path.stem, options, remarks)
        else:
            imported = from_engine(documents, options, remarks)
    return remarks.added_to(imported)


def _decoded(content: bytes, options: Options, remarks: Remarks) -> str:
    """The file's text, in the encoding that was asked for, or else in UTF-8 or the likeliest one."""
    if not options.encoding:
        with suppress(UnicodeDecodeError):  # a detector takes a long file with one accent for Windows-1252
            return content.decode("utf-8-sig")
    candidates = [options.encoding] if options.encoding else list(words("importing", "read.encodings"))
    # It samples, and so would miss the few lines that tell. And a table has more punctuation than it allows by default.
    non_ascii = b"\n".join(line for line in content.split(b"\n") if not line.isascii())
    sample = content if b"\0" in content or options.encoding else non_ascii
    found = charset_normalizer.from_bytes(sample, cp_isolation=candidates, threshold=100, enable_fallback=False).best()
    if found is None:
        raise remarks.refusal("encoding", encodings=", ".join(candidates))
    if not (options.encoding or found.encoding.startswith("utf")):
        remarks.add("encoding", encoding=found.encoding)
    return content.decode(found.encoding, "replace").removeprefix("\ufeff")
