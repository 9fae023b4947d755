"""Choosing `act`: the threshold that automates most while the error among acted rows stays under a limit."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from msgspec import Struct
from msgspec.structs import replace

from hunch.errors import UsageError, did_you_mean
from hunch.evaluate.fair_sample import FairSample, fair_sample
from hunch.evaluate.gold import Gold, gold_of
from hunch.evaluate.labelled import score_labelled
from hunch.labels.reviews_file import read_reviews
from hunch.runner.job import Job
from hunch.runner.judged import Answered, Judged, decided
from hunch.runner.session import Session
from hunch.runner.setup import Setup
from hunch.spec.document import from_yaml
from hunch.spec.edit import write_values, written_act
from hunch.spec.model import YES, Judgment, Project, Question
from hunch.stats.thresholds import NoThreshold, tune_threshold
from hunch.store.answers import Spend

Act = float | dict[str, float]


class Current(Struct, frozen=True):
    """How the spec's own `act` fares on the same labels."""

    act: Act
    automated: float
    # None if no labelled row clears it.
    error: float | None


class TunedQuestion(Struct, kw_only=True):
    judgment: str
    question: str
    # None where no threshold qualifies.
    act: Act | None = None
    automated: float = 0.0
    error: float | None = None
    error_bound: float | None = None
    # Labelled rows that were used, and those that were not a fair sample.
    labels: int
    left_out: int
    # Without an `act`: about how many more labels would do. None if the errors seen are too many.
    more_labels: int | None = None
    current: Current | None = None
    # A spot check found the gold column wrong, so the spot checks were used in its place.
    key_in_doubt: bool = False
    unreadable_gold: dict[str, int] = {}
    # The bound then covers only the answers of the first engine.
    escalates: bool = False
    written: bool = False


class TuneReport(Struct, frozen=True, kw_only=True):
    max_error: float
    # By name, or as "JUDGMENT.QUESTION" where judgments share one.
    questions: dict[str, TunedQuestion]
    asked: Spend


def tune(
    job: Job, session: Session, max_error: float, *, node: str | None, question: str | None, write: bool
) -> TuneReport:
    if not 0 < max_error < 1:
        raise UsageError(f"--max-error is a share between 0 and 1, such as 0.05; got {max_error:g}")
    node = node or job.project.named
    tuned = [job.project.judgment(node)] if node else [each for each in job.judgments if not each.is_union]
    chosen = [(j, q) for j in tuned for q in j.questions if question in (None, q.written_name)]
    if question and not chosen:
        names = {q.written_name for judgment in tuned for q in judgment.questions}
        raise UsageError(f"there is no question {question!r}{did_you_mean(question, names)}")

    for judgment, asked in chosen if write else ():
        _check_writable(job.setup, judgment, asked.written_name)

    golds: dict[tuple[str, str], list[Gold]] = {}
    for (judgment, asked), gold in zip(chosen, _golds(job, session, chosen)):
        golds.setdefault((judgment.name, asked.written_name), []).append(gold)
    results = [_tuned(job.project, judgment, options, max_error) for (judgment, _), options in golds.items()]
    if write:
        _write(job.project, [each for each in results if each.act is not None and not each.escalates])
    uses = Counter(each.question for each in results)
    named = {(r.question if uses[r.question] == 1 else f"{r.judgment}.{r.question}"): r for r in results}
    return TuneReport(max_error=max_error, questions=named, asked=session.total)


def _golds(job: Job, session: Session, chosen: Sequence[tuple[Judgment, Question]]) -> list[Gold]:
    reviews = {judgment.name: read_reviews(judgment.reviews) for judgment, _ in chosen}
    scored = score_labelled(job, session, reviews, _before_escalation, escalating=False)
    gold = {name: gold_of(each, reviews[name]) for name, each in scored.items()}
    return [gold[judgment.name][question.name] for judgment, question in chosen]


def _before_escalation(batch: dict[str, Judged]) -> dict[str, Judged]:
    """Which rows are escalated depends on `act` itself, so tuning looks at the first answers."""

    def first_answers(judged: Judged) -> dict[str, Answered]:
        return {
            question.name: decided(question, answered.first, answered.origins, judged.path)
            for question, answered in zip(judged.judgment.questions, judged.questions.values())
        }

    return {name: replace(judged, questions=first_answers(judged)) for name, judged in batch.items()}


def _tuned(project: Project, judgment: str, options: Sequence[Gold], max_error: float) -> TunedQuestion:
    question, sample = options[0].key.answers.question, fair_sample(options)
    name = question.written_name
    written = [q for each in project.asking(judgment) for q in each.questions if q.written_name == name]
    result = TunedQuestion(
        judgment=judgment,
        question=name,
        labels=len(sample.hits),
        left_out=sample.left_out,
        current=_current(question, sample),
        key_in_doubt=sample.key_in_doubt,
        unreadable_gold=dict(options[0].key.unreadable.most_common(20)),
        escalates=any(each.escalate for each in written),
    )
    said_yes = sample.labels == question.labels.index(YES) if question.type == "noul" else None
    found = tune_threshold(sample.confidence, sample.hits, max_error, sample.weights, said_yes=said_yes)
    if isinstance(found, NoThreshold):
        return replace(result, more_labels=found.more_labels)
    return replace(
        result, act=found.act, automated=found.automated, error=found.error, error_bound=found.error_bound
    )


def _current(question: Question, sample: FairSample) -> Current | None:
    if not (act := question.act) or not len(sample.hits):
        return None
    bars = np.array([act.get(label, 1) for label in question.labels])
    acted = sample.weights * (sample.confidence >= bars[sample.labels])
    error = float(acted[~sample.hits].sum() / acted.sum()) if acted.any() else None
    return Current(written_act(act), float(acted.sum() / sample.weights.sum()), error)


def _check_writable(setup: Setup, judgment: Judgment, question: str) -> None:
    if setup.suffix:
        raise UsageError("--write needs the spec's own engine: a threshold holds only where it was tuned")
    edited = setup.project.asking(judgment.name)
    for each in edited:
        if each.file is None:
            raise UsageError("a spec that was built in Python has no file to write `act` to")
        sharing = {
            other.name
            for other in setup.project.judgments.values()
            if other.file == each.file and not other.is_union
        }
        if not sharing <= {other.name for other in edited}:
            raise UsageError(
                f"{each.file} is a template, whose branches share one `act`; tune their union with --node"
            )
        if question not in (from_yaml(each.file).data.get("questions") or ()):
            raise UsageError(
                f"{each.file} does not itself hold the question {question!r}; set its `act` by hand"
            )


def _write(project: Project, results: Sequence[TunedQuestion]) -> None:
    files: dict[Path, dict[tuple[str, ...], Any]] = {}
    for result in results:
        for judgment in project.asking(result.judgment):
            assert judgment.file
            files.setdefault(judgment.file, {})["questions", result.question, "act"] = result.act
        result.written = True
    write_values(files)
