"""One judgment over one batch: where → state → look up → decide → escalate. It asks nothing."""

from collections.abc import Callable, Mapping, Sequence
from typing import TYPE_CHECKING

from hunch.answers import Answer
from hunch.engines.base import Engine
from hunch.runner.batch import CONDITIONS, PRESUMED, Batch, taken
from hunch.runner.cache import Cache
from hunch.runner.chain import Chain
from hunch.runner.judged import ACT, REVIEW, Answered, Judged, Sent, decided
from hunch.runner.questions import BoundQuestion, Wanted, bind
from hunch.runner.states import StateMaker
from hunch.spec.model import Judgment, Project
from hunch.spec.state import state_digests
from hunch.store import Store
from hunch.store.answers import Address, Found

if TYPE_CHECKING:
    from hunch.runner.demonstrations import Demonstrations

# Puts other answers in place of a question's stored ones, by changing the answers and origins given.
StandIn = Callable[[BoundQuestion, Batch, Sequence[bytes], list[Answer | None], list[BoundQuestion]], None]


class Step:
    def __init__(
        self, project: Project, judgment: Judgment, store: Store, engine_named: Callable[[str], Engine]
    ) -> None:
        assert judgment.state and judgment.model, "a union has no step"
        self.judgment = judgment
        self.engine = engine_named(judgment.model)
        self.questions = [bind(question, self.engine, judgment.name) for question in judgment.questions]
        self.stand_in: StandIn | None = None
        self._states = StateMaker(project, judgment)
        self._cache = Cache(store, [bound for bound in self.questions if not bound.question.demonstrations])
        self._chain = Chain(project, judgment.where) if judgment.chain and judgment.where else None
        self.escalations = [
            bind(question, engine_named(question.escalate), judgment.name)
            for question in judgment.questions
            if question.escalate
        ]
        # A distilled model only imitates the second engine, whose answer is the better one even when unsure.
        self._imitates = judgment.model.startswith("distilled:")
        self._second_cache = Cache(store, [b for b in self.escalations if not b.question.demonstrations])
        self._demonstrated = [b for b in (*self.questions, *self.escalations) if b.question.demonstrations]
        self._demonstrated_lookups = {bound: store.answers.lookup([bound.id]) for bound in self._demonstrated}
        self._demonstrations: dict[str, Demonstrations] = {}
        if written := {bound.question.written_name for bound in self._demonstrated}:
            from hunch.runner import demonstrations

            self._demonstrations = {
                name: demonstrations.Demonstrations(project, judgment, name, store) for name in written
            }
        self._filters = bool(judgment.where or self._states.computed)

    def demonstrated(self, digests: Sequence[bytes], states: Sequence[str]) -> dict[BoundQuestion, Sent]:
        """What is sent for each question that has `demonstrations`."""
        sent = {name: each.around(digests, states) for name, each in self._demonstrations.items()}
        return {bound: sent[bound.question.written_name] for bound in self._demonstrated}

    def sent(self, bound: BoundQuestion, states: Sequence[str]) -> Sent:
        """Some states as they go with one of this step's questions."""
        digests = state_digests(states)
        return self.demonstrated(digests, states).get(bound) or Sent(digests, states)

    def judge(self, incoming: Batch, refused: Mapping[Address, str], presume: bool = False) -> Judged:
        """With `presume`, rows that cannot be decided yet are kept and marked, for an estimate."""
        rows, undecided = self._filtered(incoming, presume) if self._filters else (incoming, None)
        path = None
        if self._chain:
            rows, path = self._chain.extend(rows)
        elif CONDITIONS in rows.carried:
            rows = Batch(rows.size, rows.columns, {**rows.carried, CONDITIONS: [None] * rows.size})

        redacted, states, digests = self._states(rows)
        found = self._cache.find(digests, states)
        demonstrated = self.demonstrated(digests, states) if self._demonstrated else None
        for bound, sent in demonstrated.items() if demonstrated else ():
            found |= self._demonstrated_lookups[bound](sent.digests)

        questions = {}
        size = rows.size
        complete = True
        for bound in self.questions:
            answers = found[bound.id].copy()
            origins = [bound] * size
            if self.stand_in:
                self.stand_in(bound, rows, digests, answers, origins)
            if not all(answers):
                complete = False
            questions[bound.question.name] = decided(bound.question, answers, origins, path)

        judged = Judged(
            self.judgment,
            rows,
            states,
            digests,
            questions,
            path,
            redacted,
            (),
            None,
            incoming.size,
            undecided,
            demonstrated,
        )
        # Escalations come first, while a route of "review" still means an unsure answer and not a refusal.
        escalations = self._escalate(judged, found, refused) if self.escalations else ()
        if escalations or not complete:
            judged.wanted = [*self._missing(judged, refused), *escalations]
        return judged

    def possible_escalations(self, judged: Judged) -> list[Wanted]:
        """What would be asked next if every missing answer turned out unsure."""
        lacking: dict[Engine, dict[int, list[BoundQuestion]]] = {}
        for bound in self.escalations:
            for row, answer in enumerate(judged.questions[bound.question.name].first):
                if answer is None:
                    lacking.setdefault(bound.engine, {}).setdefault(row, []).append(bound)
        return [wanted for rows in lacking.values() for wanted in _wanted(judged, rows)]

    def _filtered(self, rows: Batch, presume: bool) -> tuple[Batch, Batch | None]:
        where = self.judgment.where
        verdicts = where.evaluate(rows.columns, rows.size) if where else [True] * rows.size
        for name in self._states.computed:
            verdicts = [
                verdict and (None if cell is None else True)
                for verdict, cell in zip(verdicts, rows.columns[name])
            ]
        if None not in verdicts:
            return rows.take([row for row, verdict in enumerate(verdicts) if verdict]), None
        undecided = rows.take([row for row, verdict in enumerate(verdicts) if verdict is None])
        if not presume:
            return rows.take([row for row, verdict in enumerate(verdicts) if verdict]), undecided
        before = rows.carried.get(PRESUMED) or [False] * rows.size
        presumed = [earlier or verdict is None for earlier, verdict in zip(before, verdicts)]
        marked = Batch(rows.size, rows.columns, {**rows.carried, PRESUMED: presumed})
        return marked.take([row for row, verdict in enumerate(verdicts) if verdict is not False]), undecided

    def _missing(self, judged: Judged, refused: Mapping[Address, str]) -> list[Wanted]:
        lacking: dict[int, list[BoundQuestion]] = {}
        errors = {}
        for bound in self.questions:
            answered, digests = judged.questions[bound.question.name], judged.sent(bound).digests
            for row, answer in enumerate(answered.first):
                if answer is not None:
                    continue
                if refused and (reason := refused.get((bound.id, digests[row]))):
                    errors[row] = reason
                    answered.routes[row] = REVIEW
                else:
                    lacking.setdefault(row, []).append(bound)
        judged.errors = errors
        return _wanted(judged, lacking)

    def _escalate(self, judged: Judged, found: Found, refused: Mapping[Address, str]) -> list[Wanted]:
        """Put a second engine's answer in place of an unsure one, if it is sure enough to act on."""
        routes = zip(*(judged.questions[bound.question.name].routes for bound in self.escalations))
        unsure = [row for row, each in enumerate(routes) if REVIEW in each]
        second_found = self._second_cache.find(taken(judged.digests, unsure), taken(judged.states, unsure))
        for question, some in second_found.items():
            found[question] = list(map(dict(zip(unsure, some)).get, range(judged.rows.size)))
        lacking: dict[Engine, dict[int, list[BoundQuestion]]] = {}
        for bound in self.escalations:
            answered = judged.questions[bound.question.name]
            answered.answers = list(answered.first)
            answers = found[bound.id]
            second = decided(bound.question, answers, [bound] * len(answers), judged.path)
            for row in unsure:
                # An answer that stands in for this engine's is final.
                if answered.routes[row] != REVIEW or answered.origins[row] not in self.questions:
                    continue
                answered.escalations += answers[row] is not None
                if answers[row] is None and (bound.id, judged.sent(bound).digests[row]) not in refused:
                    lacking.setdefault(bound.engine, {}).setdefault(row, []).append(bound)
                    _replace(answered, second, row)
                elif second.routes[row] == ACT or (self._imitates and answers[row]):
                    _replace(answered, second, row)
        return [wanted for rows in lacking.values() for wanted in _wanted(judged, rows)]


def _replace(answered: Answered, other: Answered, row: int) -> None:
    answered.answers[row] = other.answers[row]
    answered.origins[row] = other.origins[row]
    answered.confidence[row] = other.confidence[row]
    answered.routes[row] = other.routes[row]


def _wanted(judged: Judged, lacking: Mapping[int, list[BoundQuestion]]) -> list[Wanted]:
    presumed = judged.rows.carried.get(PRESUMED)
    if judged.demonstrated:
        # The backlog joins the questions that turn out to have the same state.
        return [
            Wanted(sent.digests[row], sent.states[row], (bound,), bool(presumed and presumed[row]))
            for row in sorted(lacking)
            for bound in lacking[row]
            for sent in [judged.sent(bound)]
        ]
    return [
        Wanted(judged.digests[row], judged.states[row], tuple(lacking[row]), bool(presumed and presumed[row]))
        for row in sorted(lacking)
    ]
