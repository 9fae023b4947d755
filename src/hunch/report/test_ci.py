"""A test's outcome for CI: Markdown for GitHub's job summary, and JUnit XML. Neither holds row text."""

from collections.abc import Iterator, Sequence
from xml.etree import ElementTree

from hunch.evaluate.test.results import Check, ExampleResult, Interval, JudgmentResult
from hunch.evaluate.test.run import TestReport
from hunch.report.figures import percent, span
from hunch.report.test import outcome
from hunch.report.test_figures import check_text, example_text, status
from hunch.report.text import escaped, printable


def summary_markdown(report: TestReport) -> Iterator[str]:
    sample = f" (sample of {report.sample:,})" if report.sample else ""
    yield f"### hunch test {escaped(report.name)}: {outcome(report)}{sample}\n"
    yield "| Judgment | Of | Accuracy or rate | 95% interval | Checks |\n|---|---|---|---|---|"
    for name, judgment in report.judgments.items():
        for cells in _summary_rows(judgment):
            yield f"| {' | '.join(escaped(printable(cell)) for cell in (name, *cells))} |"
    yield ""


def _summary_rows(judgment: JudgmentResult) -> Iterator[Sequence[str]]:
    def row(name: str, value: float | None, ci: Interval | None, checks: Sequence[Check]) -> Sequence[str]:
        notable = [f"{status(each)} {check_text(each)}" for each in checks if each.unsure or not each.passed]
        return (
            name,
            percent(value),
            span(ci) if ci else "",
            "; ".join(notable) or ("passed" if checks else ""),
        )

    for name, question in judgment.questions.items():
        value, ci = (question.accuracy.value, question.accuracy.ci) if question.accuracy else (None, None)
        yield row(name, value, ci, question.checks)
    for name, multi in judgment.multi.items():
        yield row(f"{name} (exact sets)", multi.exact_set_accuracy, multi.exact_set_ci, multi.checks)
    for name, metric in judgment.metrics.items():
        yield row(f"{name} (metric)", metric.rate, metric.ci, metric.checks)
    if examples := judgment.examples:
        failed = [f"{status(each)} {each.name}" for each in examples if not each.passed]
        yield (
            "examples",
            f"{len(examples) - len(failed)} of {len(examples)}",
            "",
            "; ".join(failed) or "passed",
        )


def junit_xml(report: TestReport) -> str:
    """A suite for each judgment, and a case for each check and example. A warning is a skipped case."""
    root = ElementTree.Element("testsuites", name=_xml_text(report.name))
    for name, judgment in report.judgments.items():
        suite = ElementTree.SubElement(root, "testsuite", name=_xml_text(name))
        for subject, check in judgment.checks():
            _add_case(suite, f"{subject}.{check.check}", check, check_text(check))
        for example in judgment.examples:
            _add_case(suite, f"example: {example.name}", example, example_text(example))
    for element in (root, *root):
        for total, tag in (("tests", "testcase"), ("failures", "failure"), ("skipped", "skipped")):
            element.set(total, str(len(element.findall(f".//{tag}"))))
        element.set("errors", "0")
    ElementTree.indent(root)
    return f'<?xml version="1.0" encoding="utf-8"?>\n{ElementTree.tostring(root, "unicode")}\n'


def _add_case(suite: ElementTree.Element, name: str, result: Check | ExampleResult, text: str) -> None:
    case = ElementTree.SubElement(suite, "testcase", classname=suite.attrib["name"], name=_xml_text(name))
    if result.passed:
        ElementTree.SubElement(case, "system-out").text = _xml_text(text)
    else:
        tag = "failure" if result.severity == "error" else "skipped"
        ElementTree.SubElement(case, tag, message=_xml_text(text))


def _xml_text(text: str) -> str:
    """XML has no way to write control characters, or these two."""
    return printable(text).replace("\ufffe", "").replace("\uffff", "")
