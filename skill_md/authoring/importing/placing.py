"""Puts what was imported into a project, beside what is there."""

import os
import re
import textwrap
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

import yaml

from skill_md.authoring.importing.model import Imported, ImportedSkill, LeftOut, Remarks
from skill_md.authoring.project import BOM, on_disk, with_all_groups
from skill_md.authoring.sharing.writing import Write
from skill_md.catalog.discovery import FOREIGN_NAME
from skill_md.catalog.loader import Loader
from skill_md.config import Config, Service, parse_config
from skill_md.errors import ProjectError
from skill_md.locales import lookup


def placed(imported: Imported, source: Path, config_file: Path, config: Config) -> tuple[list[Write], Imported]:
    """The writes that add an import to a project, and the import as it then stands.

    It has lost the skills whose id or place is taken, and its services are those that the user has to add.
    """
    root, remarks = config_file.parent, Remarks(config.language)
    if not config.skills:
        raise ProjectError(lookup(config.language, "sharing", "refused.no_folders"))
    skill_folders = [root / name for name in config.skills]
    taken = {skill.id for skill in Loader(root, with_all_groups(config)).load().loaded}
    is_in_place = any(map(source.is_relative_to, skill_folders)) and FOREIGN_NAME.fullmatch(source.name)
    # Another engine's file that has a folder of its own gets its SKILL.md beside it.
    goes_beside = is_in_place and len(imported.files) == 1 and source.parent not in skill_folders
    files: dict[Path, ImportedSkill] = {}
    for file in imported.files:
        path = (source.parent if goes_beside else skill_folders[0] / on_disk(file.folder)) / "SKILL.md"
        if file.id in taken or os.path.lexists(path):
            remarks.at(file.id).leave_out(LeftOut("taken"))
        elif len(file.text.encode()) > config.limits.skill_bytes:
            remarks.at(file.id).leave_out(LeftOut("too_large"))
        else:
            files[path] = file
    if is_in_place and files:
        remarks.add("source", name=source.name)
    called = {file.service for file in files.values()}
    services = {name: each for name, each in imported.services.items() if name in called}
    writes = [Write(path, None, file.text.encode()) for path, file in files.items()]
    edit, unwritten = _config_edit(services, config_file, config, remarks)
    return [*writes, *edit], remarks.added_to(replace(imported, files=tuple(files.values()), services=unwritten))


def services_text(services: Mapping[str, Service]) -> str:
    """The YAML of these services, as it stands under `services:` in config.yaml."""
    entries = {name: each.model_dump(exclude_defaults=True) for name, each in services.items()}
    return yaml.safe_dump(entries, allow_unicode=True, sort_keys=False, width=1000)


def _config_edit(
    services: Mapping[str, Service], file: Path, config: Config, remarks: Remarks
) -> tuple[list[Write], dict[str, Service]]:
    """The edit that adds the new services, or else those services, which the user has to add."""
    new = {name: each for name, each in services.items() if name not in config.services}
    for name, service in services.items():
        if name not in new and service != config.services[name]:
            remarks.at(name).add("service.kept", address=config.services[name].base_url)
        elif name in new:
            remarks.at(name).add("service.new", address=service.base_url)
            if variables := re.findall(r"\$\{(\w+)\}", " ".join([service.base_url, *service.headers.values()])):
                remarks.at(name).add("service.variables", names=", ".join(variables))
    if not new:
        return [], {}
    old = file.read_bytes() if file.exists() else None
    text = _with_services((old or b"").decode(), new)
    if not _reads_as(text, config.model_copy(update={"services": config.services | new})):
        return [], new
    return [Write(file.resolve(), old, text.encode())], {}


def _reads_as(text: str, config: Config) -> bool:
    try:
        return parse_config(text.removeprefix(BOM), "").model_dump() == config.model_dump()
    except ProjectError:
        return False


def _with_services(text: str, services: Mapping[str, Service]) -> str:
    """The text of config.yaml with these services added. Lines are only added, so comments and layout stay."""
    ending = "\r\n" if "\r\n" in text else "\n"
    heading = re.compile(r"(?m)^\ufeff?services:[ \t]*(?:#.*)?\r?\n(?=(?:[ \t]*(?:#.*)?\r?\n)*( *))")
    text += ending if text and not text.endswith("\n") else ""
    text += "" if heading.search(text) else f"services:{ending}"

    def added(found: re.Match[str]) -> str:
        return found[0] + textwrap.indent(services_text(services), found[1] or "  ").replace("\n", ending)

    return heading.sub(added, text, count=1)
