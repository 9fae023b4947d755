"""What `compare` prints, and the cells that its page shares."""

from collections.abc import Iterator

from hunch.evaluate.compare import CompareReport, QuestionComparison, Standing
from hunch.report.figures import percent, with_interval
from hunch.report.text import aligned, counted, money

HEADER = (
    "Candidate",
    "Accuracy",
    "Calibration error",
    "Automated",
    "Per 1,000 rows",
    "Latency",
    "Against the best",
)
METHOD = "Intervals are 95%. Each p is from a paired sign test, with Holm's correction for every pair of candidates."


def compare_lines(report: CompareReport) -> Iterator[str]:
    for name, question in report.questions.items():
        yield f"{name}: {counted(question.rows, 'row')} with gold"
        yield from aligned([HEADER, *table(report, question)], "  ")
    yield conclusion(report)
    yield f"asked {counted(report.asked.answers, 'answer')}, {money(report.asked.cost)}. {METHOD}"


def table(report: CompareReport, question: QuestionComparison) -> Iterator[tuple[str, ...]]:
    for label, standing in sorted(question.candidates.items(), key=lambda each: -each[1].accuracy.value):
        price, accuracy = report.candidates[label], standing.accuracy
        yield (
            label,
            with_interval(accuracy.value, (accuracy.low, accuracy.high)),
            f"{standing.calibration_error:.3f}",
            percent(standing.automated),
            "unknown" if price.cost_per_1000 is None else f"${price.cost_per_1000:.4f}",
            "cached" if price.seconds is None else f"{price.seconds * 1000:,.0f} ms",
            _against_the_best(standing),
        )


def _against_the_best(standing: Standing) -> str:
    if standing.behind is None:
        return "best"
    return f"{100 * standing.behind.value:+.1f} points, p={standing.p:.3f}" + (
        ", worse" if standing.worse else ""
    )


def conclusion(report: CompareReport) -> str:
    if report.recommended is None:
        return "Each candidate is measurably worse than another on some question."
    gaps = [each.candidates[report.recommended].behind for each in report.questions.values()]
    most = -min((gap.low for gap in gaps if gap), default=0.0)
    doubt = f" These rows leave room for it to be up to {100 * most:.1f} points behind." if most > 0 else ""
    return f"The cheapest that is not measurably worse: {report.recommended}.{doubt}"
