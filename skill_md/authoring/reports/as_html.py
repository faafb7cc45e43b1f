"""A report as one page that needs no other file."""

from skill_md.authoring.reports.escaping import code, literal
from skill_md.authoring.reports.model import Review
from skill_md.authoring.reports.outline import excerpt, grade, groups, moved_heading, place, verdict, word
from skill_md.authoring.reports.page import element, page, rendered, table
from skill_md.contract.findings import Finding


def as_html(review: Review) -> str:
    language, name = review.language, f"skill-md {review.command}"
    badge = element("span", "badge error" if review.failed else "badge good", verdict(review))
    parts = [element("header", "top", element("h1", "title", name, badge), rendered(literal(review.summary)))]
    for heading, findings in groups(review):
        parts += [rendered(f"## {literal(heading)}"), *(_finding(finding, language) for finding in findings)]
    if review.moved:
        columns = [word(language, f"report.{key}") for key in ("message", "before", "after")]
        nowhere = word(language, "report.nowhere")
        rows = ([move.text, *(each or nowhere for each in move.places)] for move in review.moved)
        parts += [rendered(f"## {moved_heading(review)}"), table(columns, rows)]
    return page(f"{name}: {verdict(review)}", language, name, *parts)


def _finding(finding: Finding, language: str) -> str:
    level = element("span", "badge", word(language, f"level.{grade(finding)}"))
    source = excerpt(finding)
    return element(
        "article",
        f"entry {grade(finding)}",
        element("header", "place", level, rendered(code(place(finding)), code(finding.rule))),
        rendered(literal(finding.message), source and f"```\n{source}\n```"),
        finding.fix and element("div", "fix", rendered(word(language, "report.fix", fix=literal(finding.fix)))),
    )
