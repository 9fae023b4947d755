"""One judgment's rows, read once and kept ready for review. Nothing here depends on the verdicts."""

from collections.abc import Hashable, Iterable, Mapping, Sequence
from functools import cached_property

import numpy as np

from hunch.evaluate.against import BothJudged, Comparison, JudgmentPair, old_positions
from hunch.evaluate.cards import Card, Item, card_of
from hunch.evaluate.gold import Key
from hunch.evaluate.queue_order import Positions, QueueOrder
from hunch.evaluate.scored import Extra, Scored, Scorer
from hunch.runner.agreement import use_local_answers
from hunch.runner.job import Job
from hunch.runner.judged import Judged
from hunch.runner.session import Session
from hunch.runner.setup import Setup
from hunch.spec.model import Judgment
from hunch.spec.state import shown_state

# Keys of `Scored.extras`. The other version's labels are under (_AGAINST, question).
_ORIGIN, _AGAINST = "origin", "against"


class ReviewRows:
    def __init__(self, setup: Setup, scored: Scored) -> None:
        self.scored = scored
        self.judgment = scored.judgment
        self.keys = {name: Key(scored, name) for name in scored.questions}
        self.orders = {name: QueueOrder(key, self._differs(name)) for name, key in self.keys.items()}
        self.reads_own_rows = setup.reads_own_rows
        self._project = setup.project

    def position(self, row_id: str, state_hash: str) -> int | None:
        """Where that row is, if it still has that text."""
        row = self._positions.get(row_id)
        return row if row is not None and self.scored.state_hash(row) == state_hash else None

    def items(self, kind: str, question: str, rows: Positions, with_chances: bool) -> list[Item]:
        scored, key, at = self.scored, self.keys[question], rows.tolist()
        labels, against = key.answers.question.labels, scored.extras.get((_AGAINST, question))
        keys = [tuple(sorted(each)) for each in key.labels.values]
        nothing = [None] * len(at)
        columns = zip(
            map(scored.ids.__getitem__, at),
            map("{:016x}".format, scored.hashes[rows].tolist()),
            map(labels.__getitem__, key.answers.label[rows].tolist()),
            key.answers.confidence[rows].tolist(),
            map(keys.__getitem__, key.labels.codes[rows].tolist()),
            against.cells(rows) if against else nothing,
            self.orders[question].chances[rows].tolist() if with_chances else nothing,
            map(
                shown_state,
                scored.states.at(at),
                (each.state.columns[0] for each in self._askers(rows) if each.state),
            ),
        )
        return [Item(kind, question, *cells) for cells in columns]

    def card(self, item: Item) -> Card:
        row, answers = self._positions[item.row_id], self.scored.questions[item.question]
        assert answers.probabilities is not None, "these rows were read without `cards`"
        asked = next(
            each for each in self._askers(np.array([row]))[0].questions if each.name == item.question
        )
        return card_of(item, asked, dict(zip(answers.question.labels, answers.probabilities[row].tolist())))

    def _askers(self, rows: Positions) -> Sequence[Judgment]:
        """The judgment that asked about each row: in a union, its branch."""
        if origins := self.scored.extras.get(_ORIGIN):
            return [self._project.judgments[name] for name in origins.cells(rows)]
        return [self.judgment] * len(rows)

    def _differs(self, question: str) -> Positions:
        against = self.scored.extras.get((_AGAINST, question))
        return np.flatnonzero(against.where(bool) if against else [])

    @cached_property
    def _positions(self) -> Mapping[str, int]:
        return dict(zip(self.scored.ids, range(self.scored.size)))


def review_rows(
    source: Job | Comparison, name: str, session: Session | None = None, *, cards: bool = True
) -> ReviewRows:
    """With a session, missing answers are asked for. Without one, their rows stay out of the queue.

    A comparison needs a session. `cards=False` saves time and memory where items are only listed.
    """
    job = source.new if isinstance(source, Comparison) else source
    judgment = job.project.judgment(name)
    if isinstance(source, Job):
        use_local_answers(job, job.session())
    old: dict[str, Judged] = {}
    extras: dict[Hashable, Extra] = {}
    if judgment.is_union:
        question = judgment.questions[0].name
        extras[_ORIGIN] = lambda judged: [each.judgment for each in judged.questions[question].origins]
    if isinstance(source, Comparison):
        pair = next(each for each in source.pairs if each.new.name == name)
        extras |= {(_AGAINST, each.name): _other_labels(pair, each.name, old) for each in judgment.questions}

    def gather(batches: Iterable[BothJudged]) -> Scorer:
        scorer = Scorer(job, judgment, probabilities=cards, extras=extras)
        for other, batch in batches:
            old.clear()
            old.update(other)
            if name in batch:
                scorer.add(batch[name])
        return scorer

    if isinstance(source, Comparison):
        assert session, "the other version's answers may have to be asked for"
        scorer = session.settle(lambda backlog: gather(source.scan(session, backlog)))
    elif session:
        scorer = session.settle(lambda backlog: gather(({}, batch) for batch in job.scan(session, backlog)))
    else:
        scorer = gather(({}, batch) for batch in job.batches())
    return ReviewRows(job.setup, scorer.finish())


def _other_labels(pair: JudgmentPair, name: str, old: Mapping[str, Judged]) -> Extra:
    """The other version's label for each row where it differs. `old` holds its side of the current batch."""
    old_question = pair.old_question(name)

    def differing(new: Judged) -> list[str | None]:
        other = old.get(pair.old.name)
        if other is None or old_question is None:
            return [None] * new.rows.size
        labels = other.questions[old_question.name].labels()
        return [
            None if at is None or ours is None or labels[at] == ours else labels[at]
            for at, ours in zip(old_positions(other, new), new.questions[name].labels())
        ]

    return differing
