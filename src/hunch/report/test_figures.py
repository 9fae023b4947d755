"""Figures and checks in words, the same in the terminal, on GitHub and in JUnit XML."""

from hunch.evaluate.test.checks import HIGHER, is_ceiling
from hunch.evaluate.test.results import Check, ExampleResult, Figure
from hunch.report.figures import with_interval

_PLAIN_NUMBERS = ("max_calibration_error", "min_auroc")


def figure(found: Figure | None) -> str:
    return with_interval(found.value, found.ci) if found else "–"


def status(outcome: Check | ExampleResult) -> str:
    return "PASS" if outcome.passed else "FAIL" if outcome.severity == "error" else "WARN"


def check_text(check: Check) -> str:
    if check.value is None:
        return f"{check.check} cannot be evaluated: {check.reason}"

    def shown(value: float) -> str:
        # More digits where fewer would make a figure look equal to its limit.
        digits = 4 if 0 < abs(value - check.limit) < 0.001 else 1
        return f"{value:.{digits + 2}f}" if check.check in _PLAIN_NUMBERS else f"{value:.{digits}%}"

    at_most = is_ceiling(check.check)
    signs = (">", "≤") if at_most else ("≤", ">") if check.check == HIGHER else ("<", "≥")
    subject = f"{'upper' if at_most else 'lower'} bound " if check.bound else ""
    limit = f"{check.limit:g}" if check.check in _PLAIN_NUMBERS else f"{check.limit * 100:g}%"
    text = f"{check.check}: {subject}{shown(check.value)} {signs[check.passed]} {limit}"
    if check.unsure and check.ci:
        text += f", but the interval reaches {shown(check.ci[at_most])}"
    return text


def example_text(example: ExampleResult) -> str:
    return "; ".join(
        f"{each.question} "
        + ("was refused" if each.got is None else f"is {each.got} ({each.p:.2f})")
        + ("" if each.passed else f", expected {each.expected}")
        for each in example.answers
    )
