"""The questions that only `test` asks: the spec's examples, and a choice with its options in other orders."""

import heapq
import random
from hashlib import sha256

import numpy as np
from msgspec.structs import replace

from hunch.answers import Answer
from hunch.evaluate.scored import Scored
from hunch.evaluate.test import results as out
from hunch.runner.backlog import Backlog
from hunch.runner.batch import Batch
from hunch.runner.cache import Cache
from hunch.runner.job import Job
from hunch.runner.questions import Wanted, bind
from hunch.runner.session import Session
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


def reordered(question: Question, permutation: int) -> Question:
    """The first permutation reverses the options; the others shuffle them, seeded by their number."""
    labels = list(question.labels)
    if permutation == 1:
        labels.reverse()
    else:
        random.Random(permutation).shuffle(labels)
    criteria = {label: question.sent["criteria"][label] for label in labels}
    sent = {**question.sent, "criteria": criteria}
    return replace(question, name=f"{question.name}~p{permutation}", labels=tuple(labels), sent=sent)


class OrderProbe:
    def __init__(self, job: Job, scored: Scored, name: str, settings: OrderStability) -> None:
        step = job.pipeline.steps[scored.judgment.name]
        own = next(bound for bound in step.questions if bound.question.name == name)
        written = scored.questions[name].question
        orders = (reordered(written, number + 1) for number in range(settings.permutations))
        self._own, self._others = own, [bind(each, own.engine, own.judgment) for each in orders]
        answered = np.flatnonzero(scored.questions[name].first >= 0).tolist()
        rows = heapq.nsmallest(
            settings.sample, answered, lambda row: sha256(scored.ids[row].encode(errors="replace")).digest()
        )
        sent = step.sent(own, scored.states.at(rows))
        self._digests, self._states = sent.digests, sent.states

    def measure(self, session: Session, backlog: Backlog) -> out.OrderResult | None:
        """None without rows. A refusal counts as a flip."""
        # Two permutations of few options can be the same question.
        distinct = {bound.id: bound for bound in (*self._others, self._own)}
        found = Cache(session.store, list(distinct.values())).find(self._digests, self._states)
        for row, (digest, state) in enumerate(zip(self._digests, self._states)):
            missing = tuple(
                bound
                for bound in distinct.values()
                if found[bound.id][row] is None and (bound.id, digest) not in session.refused
            )
            backlog.add([Wanted(digest, state, missing)] if missing else [])
        if backlog or not self._digests:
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
