"""Findings about the project as a whole, which `check` adds to those of loading."""

from skill_md.catalog.skills import Catalog
from skill_md.config import Config
from skill_md.contract.findings import Finding, Report


def advice(catalog: Catalog, config: Config, language: str) -> list[Finding]:
    report = Report("config.yaml", language)
    texts = [trigger.text for skill in catalog.skills.values() for trigger in skill.contract.triggers]
    foreign = sum(any(letter.isalpha() and not letter.isascii() for letter in text) for text in texts)
    if config.routing.encoder == "english" and 2 * foreign > len(texts):
        report.add("encoder-english", 1, share=100 * foreign // len(texts))
    return report.findings
