"""What config.yaml says about single skills: their defaults and versions."""

from skill_md.catalog.skills import Catalog
from skill_md.config import Config
from skill_md.contract.findings import Report
from skill_md.contract.model import Contract, skill_id
from skill_md.contract.settings import ANY_DAY
from skill_md.contract.versions import release_of
from skill_md.values.display import explain
from skill_md.values.types import BadValue
from skill_md.values.validation import validate


def with_defaults(contract: Contract, config: Config, report: Report) -> Contract:
    given = next((values for name, values in config.defaults.items() if skill_id(name) == contract.id), None)
    if not given:
        return contract
    parameters = []
    for parameter in contract.parameters:
        default = given.get(parameter.name)
        try:
            if default is not None:
                validate(parameter.type, default, ANY_DAY)
        except BadValue as bad:
            why = explain(bad.problem, parameter.type, parameter.name, report.language)
            report.add("config-default", parameter.line, word=default, why=why)
        parameters.append(parameter if default is None else parameter.but(default=default, is_worked_out=False))
    return contract.but(parameters=tuple(parameters))


def check_overrides(catalog: Catalog, config: Config, report: Report) -> None:
    for setting, names in (("versions", config.versions), ("defaults", config.defaults)):
        for name in names:
            if not any(skill.id == skill_id(name) for skill in catalog.loaded):
                report.add("config-skill", 1, word=name, name=setting, among=catalog.versions)
    for name, shares in config.versions.items():
        there = [skill.contract.settings.version for skill in catalog.versions.get(skill_id(name), ())]
        for version in shares if there else ():
            if release_of(version) not in map(release_of, there):
                report.add("config-version", 1, name=name, word=version, versions=", ".join(there))
    for name, values in config.defaults.items():
        versions = catalog.versions.get(skill_id(name), ())
        known = {parameter for skill in versions for parameter in skill.contract.by_name}
        for parameter in sorted(values.keys() - known) if versions else ():
            report.add("config-parameter", 1, name=name, word=parameter, among=known)
