"""Results as a review, as JSON and as JUnit XML."""

import json
import re
from collections.abc import Sequence
from itertools import groupby
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from skill_md.authoring.reports.model import Review
from skill_md.authoring.test.suite import TestResult, labels
from skill_md.contract.findings import Finding
from skill_md.locales import sentence

# XML can't hold these, even escaped.
_NOT_XML = re.compile("[\0-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")


def as_review(results: Sequence[TestResult], language: str, notices: Sequence[str] = ()) -> Review:
    """The results as a report. `notices` say what the engine lacked, which may be why a test failed."""
    counts, findings = _counts(results), tuple(result.finding for result in results if result.finding)
    summary = sentence(
        language,
        "testing",
        "summary",
        **counts,
        conversations=sum(result.case.kind == "conversation" for result in results),
        triggers=sum(result.case.kind == "trigger" for result in results),
        not_for=sum(result.case.kind == "not-for" for result in results),
    )
    if notices:
        summary += " " + sentence(language, "testing", "notices", notices=" ".join(notices))
    return Review(command="test", summary=summary, failed=bool(counts["failed"]), findings=findings, language=language)


def as_json(results: Sequence[TestResult], notices: Sequence[str] = ()) -> str:
    tests = [
        {name: getattr(result.case, name) for name in ("kind", "skill", "file", "line", "name")}
        | {
            key: finding and finding.as_json(("rule", "line", "message", "fix"))
            for key, finding in (("failure", result.failure), ("skip", result.skip))
        }
        for result in results
    ]
    return json.dumps({**_counts(results), "tests": tests, "notices": [*notices]}, ensure_ascii=False, indent=2)


def as_junit(results: Sequence[TestResult], notices: Sequence[str] = ()) -> bytes:
    suites = Element("testsuites", _totals(results), name="skill-md")
    for file, group in groupby(results, lambda result: result.case.file):
        in_file = list(group)
        name = in_file[0].case.skill or file
        suite = SubElement(suites, "testsuite", _totals(in_file), name=name)
        for result, label in zip(in_file, labels([result.case for result in in_file]), strict=True):
            place = {"classname": name, "name": label, "file": file, "line": str(result.case.line)}
            test = SubElement(suite, "testcase", place, time=f"{result.seconds:.3f}")
            if failure := result.failure:
                SubElement(test, "failure", type=failure.rule, message=failure.message).text = explained(failure)
            elif result.skip:
                SubElement(test, "skipped", message=result.skip.message)
        if notices:
            SubElement(suite, "system-err").text = "\n".join(notices)
    indent(suites)
    return _NOT_XML.sub("\ufffd", f'<?xml version="1.0" encoding="utf-8"?>\n{tostring(suites, "unicode")}\n').encode()


def explained(failure: Finding) -> str:
    """A failure with its place, its source line and its fix, on a line each."""
    lines = f"{failure.file}:{failure.line}: {failure.message}", failure.source, failure.fix
    return "\n  ".join(filter(None, lines))


def _counts(results: Sequence[TestResult]) -> dict[str, int]:
    failed, skipped = sum(bool(each.failure) for each in results), sum(bool(each.skip) for each in results)
    return {"passed": len(results) - failed - skipped, "failed": failed, "skipped": skipped}


def _totals(results: Sequence[TestResult]) -> dict[str, str]:
    counts = _counts(results)
    return {
        "tests": str(len(results)),
        "failures": str(counts["failed"]),
        "errors": "0",
        "skipped": str(counts["skipped"]),
        "time": f"{sum(result.seconds for result in results):.3f}",
    }
