"""`--fail-on`: the findings of a diff that should stop a merge."""

from collections.abc import Callable, Iterator

from hunch.evaluate.diff.results import DiffReport
from hunch.stats.compare import SIGNIFICANCE, holm


def _regressions(report: DiffReport) -> Iterator[str]:
    flipped = [
        (f"{name}.{each.name}", each)
        for name, each in report.named_questions()
        # The rows that --until-sure did not need may hold flips too.
        if each.flips or (report.until_sure and each.movement and each.movement.mean_absolute)
    ]
    tested = {name: each.gold.p for name, each in flipped if each.gold and each.gold.p is not None}
    # Without a correction, a spec of many questions would often fail by chance.
    adjusted = dict(zip(tested, holm(list(tested.values()))))
    for name, question in flipped:
        gold = question.gold
        if gold is None or (question.flips and gold.without_gold == question.flips):
            yield f"{name} cannot be judged: its answers change, and no row that flips has gold"
        elif gold.verdict == "worse" and adjusted.get(name, 0) < SIGNIFICANCE:
            yield f"{name} is worse: {gold.fixed:,} fixed, {gold.broken:,} broken"
    questions = report.named_questions()
    replaced = report.added or any(each.status == "added" for _, each in questions)
    for name, each in questions:
        if each.status == "removed" and replaced:
            yield f"{name}.{each.name} cannot be judged: it is gone; if it was renamed, make that a change of its own"
        elif each.left and not each.rows:
            yield f"{name}.{each.name} cannot be judged: none of its rows is left"


def _flips(report: DiffReport) -> Iterator[str]:
    for name, question in report.named_questions():
        if question.differs:
            what = "was removed" if question.status == "removed" else "changes some rows' answers or routes"
            yield f"{name}.{question.name} {what}"


def _exposures(report: DiffReport) -> Iterator[str]:
    for judgment in report.judgments:
        yield from (f"{each.name} is affected" for each in judgment.exposures if each.affected)


GATES: dict[str, Callable[[DiffReport], Iterator[str]]] = {
    "regression": _regressions,
    "flip": _flips,
    "exposure": _exposures,
}


def gate_failures(report: DiffReport) -> list[str]:
    failures = [f"{gate}: {reason}" for gate in report.fail_on for reason in GATES[gate](report)]
    compared = [each.rows + each.entered + each.left for _, each in report.named_questions()]
    if report.fail_on and not report.until_sure and not any(compared):
        failures.append("there are no rows to compare")
    return failures
