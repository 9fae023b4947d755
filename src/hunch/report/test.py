"""What `test` prints: a summary that fits a screen, to which `--verbose` adds the tables."""

from collections.abc import Iterator, Mapping

from hunch.evaluate.test import results as out
from hunch.evaluate.test.run import TestReport
from hunch.report.figures import percent, with_interval
from hunch.report.test_figures import check_text, example_text, figure, status
from hunch.report.test_tables import group_table, question_tables, slice_tables
from hunch.report.text import counted, excerpt, money, short_path

_STRATA = {"agree": "agreeing", "disagree": "disputed", "random": "keyless"}
_OUTCOMES = {
    "failed": "FAILED",
    "warning": "passed with warnings",
    "measured": "measured; no checks are declared",
    "no_gold": "nothing measured: name a `gold` column, or run `hunch review`",
}


def outcome(report: out.Results) -> str:
    return _OUTCOMES.get(report.assessment or "", "passed")


def report_lines(report: TestReport, *, verbose: bool = False) -> Iterator[str]:
    # In a large project, a judgment with nothing wrong gets one line a question.
    brief = not verbose and len(report.judgments) > 3
    for name, judgment in report.judgments.items():
        sliced = any(question.slices for question in judgment.questions.values())
        if brief and not sliced and judgment.assessment in ("measured", "no_gold") and not judgment.metrics:
            for each, question in judgment.questions.items():
                yield f"{name}.{each}: {counted(question.rows, 'row')}, {_headline(question)}"
                yield from _indented(_cautions(question, brief=True), 2)
        else:
            yield from _judgment(name, judgment, report.texts[name], verbose)
            yield ""
    yield _tally(report)
    if report.asked.answers:
        yield f"asked {counted(report.asked.answers, 'answer')}, {money(report.asked.cost)}"
    written = {
        "results": report.results_file,
        "receipt": report.receipt_file,
        "mistakes": report.mistakes_file,
    }
    yield from (f"{what}: {short_path(path)}" for what, path in written.items() if path)


def _tally(report: TestReport) -> str:
    judgments = report.judgments.values()
    passed = [check.passed for each in judgments for _, check in each.checks()]
    passed += [example.passed for each in judgments for example in each.examples]
    held = f": {sum(passed)} of {counted(len(passed), 'check')} held" if passed else ""
    return outcome(report) + held + (f" (on a sample of {report.sample:,})" if report.sample else "")


def _indented(lines: Iterator[str], spaces: int) -> Iterator[str]:
    return (" " * spaces + line for line in lines)


def _judgment(
    name: str, judgment: out.JudgmentResult, texts: Mapping[str, str], verbose: bool
) -> Iterator[str]:
    yield f"{name}: {counted(judgment.rows, 'row')}, {judgment.model or 'a union'}"
    if judgment.blocked:
        yield f"  {counted(judgment.blocked, 'row')} left out, for want of an answer that was refused upstream"
    for each, question in judgment.questions.items():
        yield f"  {each}: {_headline(question)}"
        yield from _indented(_question(question), 4)
        yield from _indented(slice_tables(question, verbose), 4)
        if verbose:
            yield from _indented(question_tables(question, texts), 4)
        yield from (f"    {status(check)} {check_text(check)}" for check in question.checks)
    for each, multi in judgment.multi.items():
        yield f"  {each}: {_multi(multi)}"
        yield from (f"    {status(check)} {check_text(check)}" for check in multi.checks)
    for each, metric in judgment.metrics.items():
        yield f"  {each}: {with_interval(metric.rate, metric.ci)}, {metric.fired:,} of {counted(metric.rows, 'row')}"
        yield from _indented(_metric(metric, verbose), 4)
        yield from (f"    {status(check)} {check_text(check)}" for check in metric.checks)
    if examples := judgment.examples:
        yield f"  examples: {sum(each.passed for each in examples)} of {len(examples)} passed"
        shown = [each for each in examples if verbose or not each.passed]
        yield from (f"    {status(each)} {each.name}: {example_text(each)}" for each in shown)


def _headline(question: out.QuestionResult) -> str:
    if (accuracy := question.accuracy) is None:
        return "no gold"
    value = with_interval(accuracy.value, accuracy.ci, "95% interval ")
    weighted = "weighted " if question.weighted else ""
    if accuracy.basis == "estimate":
        return f"estimated {weighted}accuracy {value}"
    return f"{weighted}accuracy {value} on {counted(question.gold.rows, 'row')} with gold"


def _question(question: out.QuestionResult) -> Iterator[str]:
    if question.accuracy:
        yield from _basis(question.accuracy, question.gold)
        figures = [f"calibration error {question.calibration_error:.3f}"]
        if question.auroc is not None and question.auroc_ci:
            figures.append("AUROC {:.3f} ({:.3f}–{:.3f})".format(question.auroc, *question.auroc_ci))
        if majority := question.majority:
            figures.append(f"always {excerpt(majority.label, 24)!r} would score {percent(majority.value)}")
        yield "; ".join(figures)
    if act := question.act:
        bars = act.threshold
        at = ", ".join(f"{k} {v:g}" for k, v in bars.items()) if isinstance(bars, dict) else f"{bars:g}"
        wrong = f"; {with_interval(act.wrong, act.wrong_ci)} of those wrong" if act.judged else ""
        yield f"act {at}: automates {with_interval(act.automated, act.automated_ci)}{wrong}"
    if question.recall and (lowest := question.recall.lowest_act):
        yield f"min_recall holds from a `no` threshold of {lowest.threshold:g}, leaving {percent(lowest.read)} to read"
    if rule := question.baseline:
        ahead = "the model is ahead" if rule.model_ahead else "the model does NOT beat it"
        yield f"baseline {excerpt(rule.rule, 40)}: {with_interval(rule.accuracy, rule.ci.get('accuracy'))}; {ahead}"
    if order := question.order_stability:
        flips = f"{order.flips} of {counted(order.rows * order.permutations, 'answer')}"
        yield f"other option orders change {flips}, {with_interval(order.rate, order.ci)}; p moves {order.movement:.3f}"
    if question.mistakes and (total := question.mistakes.total):
        ids = ", ".join(excerpt(each.id, 20) for each in question.mistakes.most_confident[:3])
        yield f"{counted(total, 'mistake')}; most confident: {ids}"
    yield from _cautions(question)


def _basis(accuracy: out.Accuracy, gold: out.GoldCounts) -> Iterator[str]:
    if accuracy.reviewed:
        counts = (
            f"{each.reviewed:,} of {each.of:,} {_STRATA[name]}" for name, each in accuracy.reviewed.items()
        )
        yield f"from verdicts on {', '.join(counts)} rows"
    elif gold.review:
        yield "no estimate yet: it takes spot checks of each kind of row, which `hunch review` draws"
    if accuracy.on_key:
        yield f"against the key alone: {figure(accuracy.on_key)}"


def _cautions(question: out.QuestionResult, brief: bool = False) -> Iterator[str]:
    gold = question.gold

    def values(rows: Mapping[str, int]) -> str:
        listed = [f"{excerpt(cell, 24)!r} ×{count:,}" for cell, count in rows.items()]
        return f": {', '.join(listed[:4])}{', …' if listed[4:] else ''}" if listed else ""

    for rows, what in (
        (question.refused, "refused by the engine, and counted as wrong"),
        (gold.unreadable_rows, f"left out, with gold that cannot be read{values(gold.unreadable)}"),
        # Usual in the branches of a tree.
        (
            0 if brief else gold.not_offered_rows,
            f"wrong, with gold that is no option{values(gold.not_offered)}",
        ),
        (gold.learnt, "left out: the engine learnt from them"),
        (gold.excluded, f"excluded by reviewers ({question.needs_context:,} for want of context)"),
    ):
        if rows:
            yield f"{counted(rows, 'row')} {what}"
    if gold.unapplied_verdicts:
        yield f"{counted(gold.unapplied_verdicts, 'verdict')} not applied: the text has changed, or the option is gone"


def _multi(multi: out.MultiResult) -> str:
    if not multi.gold_rows:
        return "no row has gold for every option"
    exact = with_interval(multi.exact_set_accuracy, multi.exact_set_ci)
    overlap = with_interval(multi.mean_overlap, multi.mean_overlap_ci)
    return f"exact sets {exact}, overlap {overlap}, on {counted(multi.gold_rows, 'row')}"


def _metric(metric: out.MetricResult, verbose: bool) -> Iterator[str]:
    if verbose:
        yield f"rule: {metric.rule}"
    if metric.undecided:
        yield f"{counted(metric.undecided, 'row')} refused by the engine; in checks they count against the limit"
    if metric.gold:
        shares = {"on gold": metric.gold_rate, "missed": metric.missed, "false alarms": metric.false_alarms}
        found = "; ".join(f"{name} {with_interval(s.rate, s.ci)}" for name, s in shares.items() if s)
        yield f"{found} ({metric.gold.basis}, {counted(metric.gold.rows, 'row')})"
    yield from group_table(metric, verbose)
    if higher := metric.higher:
        on_gold = f"; on gold {with_interval(higher.gold.difference, higher.gold.ci)}" if higher.gold else ""
        yield f"{' minus '.join(higher.groups)}: {with_interval(higher.difference, higher.ci)}{on_gold}"
