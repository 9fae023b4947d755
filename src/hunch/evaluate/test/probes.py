"""The questions that only `test` asks: the spec's examples, and a choice with its options in other orders."""

import heapq

import numpy as np
from msgspec.structs import replace

from hunch.answers import Answer
from hunch.evaluate.scored import Scored
from hunch.evaluate.test import results as out
from hunch.runner.backlog import Backlog
from hunch.runner.batch import Batch
from hunch.runner.job import Job
from hunch.runner.questions import reorderings
from hunch.runner.reading import sample_rank
from hunch.runner.session import Session
from hunch.runner.side_questions import find_or_want
from hunch.runner.step import Step
from hunch.spec.model import Example, Judgment, OrderStability, Question
from hunch.stats.rates import rate


def try_example(
    job: Job, judgment: Judgment, example: Example, session: Session, backlog: Backlog
) -> out.ExampleResult:
    """Only the questions that it names are asked, of the judgment's own engine, whatever `where` says."""
    step = job.pipeline.steps[judgment.name]
    own = (bound.question for bound in step.questions if bound.question.name in example.expect)
    asked = tuple(replace(question, escalate=None) for question in own)
    alone = replace(judgment, where=None, chain=False, questions=asked)
    row = Batch(1, {name: [cell] for name, cell in example.row.items()})
    judged = Step(job.project, alone, session.store, lambda model: step.engine).judge(row, session.refused)
    backlog.add(judged.wanted)
    answers = []
    for name, expected in example.expect.items():
        answer = judged.questions[name].answers[0]
        got, p = (answer.label, answer.p) if answer else (None, None)
        answers.append(
            out.ExampleAnswer(question=name, expected=expected, got=got, p=p, passed=got == expected)
        )
    passed = all(answer.passed for answer in answers)
    return out.ExampleResult(name=example.name, passed=passed, severity=example.severity, answers=answers)


class OrderProbe:
    def __init__(self, job: Job, scored: Scored, name: str, settings: OrderStability) -> None:
        step = job.pipeline.steps[scored.judgment.name]
        own = next(bound for bound in step.questions if bound.question.name == name)
        self._own, self._others = own, reorderings(step.judgment, own)
        answered = np.flatnonzero(scored.questions[name].first >= 0).tolist()
        rows = heapq.nsmallest(settings.sample, answered, lambda row: sample_rank(scored.ids[row]))
        self._sent = step.sent(own, scored.states.at(rows))

    def measure(self, session: Session, backlog: Backlog) -> out.OrderResult | None:
        """None without rows. A refusal counts as a flip."""
        found = find_or_want(session, backlog, [*self._others, self._own], self._sent)
        if backlog or not self._sent.digests:
            return None
        changes = np.array(
            [
                [_change(own, found[b.id][row], b.question) for b in self._others]
                for row, own in enumerate(found[self._own.id])
                if own
            ]
        )
        flipped, moved = changes[..., 0], changes[..., 1]
        # One row's permutations flip together, so the interval counts rows.
        flips = rate(flipped.mean(axis=1))
        return out.OrderResult(
            rows=flips.rows,
            permutations=len(self._others),
            flips=int(flipped.sum()),
            rate=flips.value,
            ci=out.interval(flips),
            movement=float(moved.mean()),
        )


def _change(own: Answer, other: Answer | None, question: Question) -> tuple[bool, float]:
    """Whether the label changed, and how far its probability moved."""
    if other is None:
        return True, own.p
    return other.label != own.label, abs(other.probabilities[question.labels.index(own.label)] - own.p)
