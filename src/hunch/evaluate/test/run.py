"""A test from start to finish: answer, measure, check, and write the files."""

from collections.abc import Mapping, Sequence
from datetime import UTC, datetime
from pathlib import Path

from msgspec.structs import replace

from hunch.disk import remove
from hunch.errors import UsageError, did_you_mean
from hunch.evaluate.gold import Gold, gold_of
from hunch.evaluate.scored import Scored, score
from hunch.evaluate.test import files
from hunch.evaluate.test import results as out
from hunch.evaluate.test.checks import FLIP_RATE, assess, checked, worst_of
from hunch.evaluate.test.columns import extras_for, groups_of
from hunch.evaluate.test.metrics import measure_metric
from hunch.evaluate.test.probes import OrderProbe, try_example
from hunch.evaluate.test.questions import (
    MOST_LISTED,
    measure_multi,
    measure_question,
    mistakes_of,
    why_unmeasurable,
    without_gold,
)
from hunch.labels.reviews_file import read_reviews
from hunch.runner.agreement import use_local_answers
from hunch.runner.backlog import Backlog
from hunch.runner.inputs import refuse_input
from hunch.runner.job import Job
from hunch.runner.run import git_sha
from hunch.runner.session import Session
from hunch.runner.setup import Setup
from hunch.spec.model import Judgment
from hunch.spec.state import shown_text
from hunch.stats.rates import Estimate
from hunch.store.answers import Spend


class TestReport(out.Results, frozen=True, kw_only=True):
    """The results, unrounded, and what their file leaves out."""

    # The spec's file or folder.
    name: str
    asked: Spend
    # By judgment and id: the redacted text of each listed mistake.
    texts: Mapping[str, Mapping[str, str]]
    results_file: Path
    receipt_file: Path | None
    mistakes_file: Path | None


class Tester:
    """Making one refuses all that can be refused before anything is paid."""

    def __init__(
        self,
        setup: Setup,
        node: str | None = None,
        *,
        by: Sequence[str] = (),
        mistakes: Path | None = None,
        receipt: bool = False,
    ) -> None:
        if receipt and setup.target:
            raise UsageError(f"a receipt records the spec as written, not the target {setup.target!r}")
        self._results = files.results_path(setup)
        self._receipt = files.receipt_path(setup) if receipt else None
        self._mistakes = mistakes
        # Earlier results must not pass for those of a test that did not finish.
        remove(self._results)
        self.job = job = Job(setup, [node] if node else ())
        self._judgments = [job.project.judgment(node)] if node else _asked_for(job)
        self._reviews = {each.reviews: read_reviews(each.reviews) for each in self._judgments}
        columns = {each.name: job.columns[each.name] for each in self._judgments}
        self._by = {name: [column for column in by if column in own] for name, own in columns.items()}
        anywhere = [column for own in columns.values() for column in own]
        for column in (column for column in by if column not in anywhere):
            raise UsageError(f"--by: there is no column {column!r}{did_you_mean(column, anywhere)}")
        if mistakes:
            refuse_input(setup, mistakes)
            # This tries the format and the folder, and clears an earlier test's mistakes.
            files.write_mistakes(mistakes, {})

    def run(self, session: Session) -> TestReport:
        job, setup = self.job, self.job.setup
        extras = {each.name: extras_for(job, each, self._by[each.name]) for each in self._judgments}
        use_local_answers(job, session)
        scored = score(job, session, extras.keys(), extras=extras)
        examples, orders = self._probe(session, scored)
        self._golds = golds = {
            name: gold_of(each, self._reviews[each.judgment.reviews]) for name, each in scored.items()
        }
        judgments = {
            name: self._measure(scored[name], golds[name], examples[name], orders[name]) for name in scored
        }
        assessment = worst_of(map(assess, judgments.values()))
        report = TestReport(
            version=2,
            command="test",
            at=datetime.now(UTC).isoformat(timespec="seconds"),
            git_sha=git_sha(job.project.folder),
            passed=assessment != "failed",
            assessment=assessment,
            sample=setup.sample,
            source="traffic" if setup.options.traffic else setup.options.source,
            target=setup.target,
            cost=session.total.cost,
            judgments=judgments,
            name=job.project.path.resolve().name,
            asked=session.total,
            texts={name: _texts(scored[name], golds[name]) for name in scored},
            results_file=self._results,
            receipt_file=self._receipt,
            mistakes_file=self._mistakes,
        )
        if self._mistakes:
            files.write_mistakes(self._mistakes, golds)
        if self._receipt:
            files.write_results(self._receipt, report, receipt=True)
        files.write_results(self._results, report)
        return report

    def mistakes(self, most: int) -> list[files.MistakeRow]:
        """After `run`: each question's most confident, as the mistakes file has them."""
        golds = [gold for each in self._golds.values() for gold in each.values()]
        return [row for gold in golds for rows in files.mistake_rows(gold, most) for row in rows]

    def _probe(
        self, session: Session, scored: Mapping[str, Scored]
    ) -> tuple[dict[str, list[out.ExampleResult]], dict[str, dict[str, out.OrderResult | None]]]:
        probes: dict[str, dict[str, OrderProbe]] = {name: {} for name in scored}
        for judgment in self._judgments:
            for question in () if judgment.is_union else judgment.questions:
                entry = judgment.tests.get(question.name)
                if entry and entry.order_stability and question.type == "choice":
                    probe = OrderProbe(self.job, scored[judgment.name], question.name, entry.order_stability)
                    probes[judgment.name][question.name] = probe

        def examples(backlog: Backlog) -> dict[str, list[out.ExampleResult]]:
            return {
                each.name: [
                    try_example(self.job, each, example, session, backlog) for example in each.examples
                ]
                for each in self._judgments
            }

        def orders(backlog: Backlog) -> dict[str, dict[str, out.OrderResult | None]]:
            return {
                name: {question: probe.measure(session, backlog) for question, probe in own.items()}
                for name, own in probes.items()
            }

        return session.settle(lambda backlog: (examples(backlog), orders(backlog)))

    def _measure(
        self,
        scored: Scored,
        golds: Mapping[str, Gold],
        examples: list[out.ExampleResult],
        orders: Mapping[str, out.OrderResult | None],
    ) -> out.JudgmentResult:
        judgment, setup = scored.judgment, self.job.setup
        obstacle = _obstacle(scored)
        filtered = any(each.where for each in setup.project.lineage(judgment.name))
        all_rows = setup.reads_own_rows and not filtered
        slices = {column: groups_of(scored, column) for column in self._by[judgment.name]}
        no_gold = {
            name: why_unmeasurable(gold, self.job.columns[judgment.name]) for name, gold in golds.items()
        }
        questions = {}
        for name, gold in golds.items():
            fields, evidence = measure_question(gold, slices, all_rows=all_rows)
            evidence |= without_gold(no_gold[name])
            if order := orders.get(name):
                evidence[FLIP_RATE] = Estimate(order.rate, *order.ci)
            elif fields["type"] == "choice":
                union = "a union asks nothing; set it on the branches"
                evidence[FLIP_RATE] = union if judgment.is_union else "the engine refused every row"
            checks = checked(judgment.tests.get(name), evidence, obstacle)
            questions[name] = out.QuestionResult(**fields, **checks, order_stability=order)
        result = out.JudgmentResult(
            spec_hash=judgment.spec_hash,
            model=judgment.model,
            rows=scored.size,
            blocked=scored.blocked,
            questions=questions,
            multi={
                parent: measure_multi(
                    scored,
                    parent,
                    [golds[option.name] for option in options],
                    next(filter(None, (no_gold[option.name] for option in options)), None),
                    obstacle,
                )
                for parent, options in judgment.multis.items()
            },
            metrics={
                name: measure_metric(scored, metric, golds, obstacle)
                for name, metric in judgment.metrics.items()
            },
            examples=examples,
        )
        return replace(result, assessment=assess(result))


def _asked_for(job: Job) -> list[Judgment]:
    """A file brings in the judgments that it reads from, but only its own are tested."""
    named = job.project.named and job.project.judgment(job.project.named)
    return [each for each in job.judgments if not named or each.file == named.file]


def _obstacle(scored: Scored) -> str | None:
    if scored.blocked:
        return f"{scored.blocked:,} of the rows are missing, because an answer upstream was refused"
    return None if scored.size else "there are no rows"


def _texts(scored: Scored, golds: Mapping[str, Gold]) -> dict[str, str]:
    rows = [row for gold in golds.values() for row in mistakes_of(gold)[:MOST_LISTED].tolist()]
    return {scored.ids[row]: shown_text(state) for row, state in zip(rows, scored.states.at(rows))}
