"""What config.yaml says about single skills: their defaults and versions."""

from skill_md.catalog.skills import Catalog
from skill_md.config import Config
from skill_md.contract.findings import Report
from skill_md.contract.model import Contract, Parameter, skill_id
from skill_md.contract.parameter_types import why_refused
from skill_md.contract.versions import release_of


def with_defaults(contract: Contract, config: Config, report: Report) -> Contract:
    """The contract with the defaults that config.yaml gives its parameters."""
    given = next((values for name, values in config.defaults.items() if skill_id(name) == contract.id), None)
    if not given:
        return contract
    parameters = (
        _with_default(each, given[each.name], report) if each.name in given else each for each in contract.parameters
    )
    return contract.but(parameters=tuple(parameters))


def _with_default(parameter: Parameter, default: str, report: Report) -> Parameter:
    if why := why_refused(parameter.type, default, parameter.name, report):
        report.add("config-default", parameter.line, word=default, why=why)
    return parameter.but(default=default, is_worked_out=False)


def check_overrides(catalog: Catalog, config: Config, report: Report) -> None:
    """Report the skills, versions and parameters that config.yaml names and the catalog lacks."""
    for setting, names in (("versions", config.versions), ("defaults", config.defaults)):
        for name in names:
            if not any(skill.id == skill_id(name) for skill in catalog.loaded):
                report.add("config-skill", 1, word=name, name=setting, among=catalog.versions)
    for name, shares in config.versions.items():
        loaded_versions = [skill.contract.settings.version for skill in catalog.versions.get(skill_id(name), ())]
        for version in shares if loaded_versions else ():
            if release_of(version) not in map(release_of, loaded_versions):
                report.add("config-version", 1, name=name, word=version, versions=", ".join(loaded_versions))
    for name, values in config.defaults.items():
        versions = catalog.versions.get(skill_id(name), ())
        known = {parameter for skill in versions for parameter in skill.contract.by_name}
        for parameter in sorted(values.keys() - known) if versions else ():
            report.add("config-parameter", 1, name=name, word=parameter, among=known)
