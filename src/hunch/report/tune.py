"""What `tune` prints."""

from collections.abc import Iterator

from hunch.evaluate.tune import Act, TunedQuestion, TuneReport
from hunch.report.figures import percent, unreadable_text
from hunch.report.text import counted, printable


def tune_lines(report: TuneReport) -> Iterator[str]:
    limit = f"{100 * report.max_error:g}%"
    yield f"the `act` that automates most with at most {limit} of acted rows wrong, at 95% confidence"
    for name, question in report.questions.items():
        yield printable(f"{name}: {_finding(question, limit)}")
        yield from (printable(f"  {line}") for line in _details(question))


def _finding(question: TunedQuestion, limit: str) -> str:
    labels = counted(question.labels, "label")
    if question.act is not None:
        return (
            f"act {_act(question.act)} automates {percent(question.automated)}, with {percent(question.error)} wrong "
            f"(at most {percent(question.error_bound)}) on {labels}"
        )
    if question.more_labels is None:
        return f"no threshold qualifies: on {labels}, even the most confident answers are wrong too often for {limit}"
    advice = "add gold, or spot checks with `hunch review --audit N`"
    if not question.labels:
        return f"no labels to tune on; it takes at least {question.more_labels:,}: {advice}"
    return f"no threshold qualifies on {labels}; about {question.more_labels:,} more would do: {advice}"


def _details(question: TunedQuestion) -> Iterator[str]:
    if current := question.current:
        wrong = "" if current.error is None else f", with {percent(current.error)} wrong"
        when = "was" if question.written else "now"
        yield f"{when}: act {_act(current.act)} automates {percent(current.automated)}{wrong}"
    if question.key_in_doubt:
        yield "a spot check found the gold column wrong, so where it agrees only the spot checks count"
    if question.left_out:
        yield f"left out {counted(question.left_out, 'labelled row')}: no fair sample"
    if question.unreadable_gold:
        yield unreadable_text(question.unreadable_gold)
    if question.escalates and question.act is not None:
        yield "the bound leaves out escalated answers, so --write does not set this one"
    if question.written:
        yield "written to the spec"


def _act(act: Act) -> str:
    if isinstance(act, dict):
        return "{" + ", ".join(f"{label}: {bar:g}" for label, bar in act.items()) + "}"
    return f"{act:g}"
