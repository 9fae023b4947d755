"""`--until-sure`: ask about gold rows in random order, and stop as soon as the comparison is decided."""

from collections.abc import Iterator, Sequence
from itertools import islice

from msgspec.structs import replace

from hunch.errors import UsageError
from hunch.evaluate.against import BothJudged, Comparison, lacking
from hunch.evaluate.diff.aligned import Aligned, align
from hunch.evaluate.diff.questions import QuestionTally
from hunch.evaluate.diff.tally import ChangeRow, Tally
from hunch.runner.backlog import Backlog
from hunch.runner.batch import LINE, Batch, joined
from hunch.runner.reading import Reader, sample_rank
from hunch.runner.session import Session
from hunch.stats.compare import SIGNIFICANCE, until_sure

# A change in accuracy smaller than this is negligible.
MARGIN = 0.02
_FIRST_ROUND = 20
# Rows are read ahead in this number, and then in twice as many each time.
_READ_AHEAD = 5_000
_SCORES = {"fixed": 1, "broken": -1}


class _Test:
    """One question's sequential test, over the lines of the source that have its gold."""

    def __init__(self, question: QuestionTally) -> None:
        self.question = question
        self.lines: dict[Reader, set[int]] = {}
        self._scores: list[int] = []

    @property
    def population(self) -> int:
        return sum(map(len, self.lines.values()))

    def add(self, reader: Reader, drawn: Sequence[int], rows: Aligned | None) -> None:
        """A row that does not reach both versions after all is neither fixed nor broken."""
        score_of = {}
        if rows:
            lines = rows.new.rows.carried[LINE]
            score_of = {lines[row]: _SCORES.get(outcome, 0) for row, outcome in self.question.outcomes(rows)}
        self._scores += [score_of.get(line, 0) for line in drawn if line in self.lines.get(reader, ())]

    def decide(self, alpha: float) -> None:
        so_far = self.question.gold_comparison()
        if so_far is None:
            return
        # Rows that a `where` turns away must not make a difference look smaller than it is.
        margin = MARGIN * min(1, so_far.rows / max(len(self._scores), 1))
        state = until_sure(self._scores, self.population, margin, alpha)
        if state.verdict != "continue":
            self.question.decided = replace(
                so_far, difference=state.difference, p=None, verdict=state.verdict, population=self.population
            )


def rounds(comparison: Comparison, session: Session, tally: Tally) -> Iterator[list[ChangeRow]]:
    """Ask round by round, adding to `tally`, and yield what each round changed."""
    tests = [_Test(q) for judgment in tally.judgments for q in judgment.questions.values() if q.may_flip]
    order = _gold_rows(comparison, session, tests)
    if tests and not order:
        names = ", ".join(test.question.new.name for test in tests)
        raise UsageError(f"--until-sure needs gold, and no row has any for {names}; try --sample N")
    tests = [test for test in tests if test.population]
    alpha = SIGNIFICANCE / max(len(tests), 1)

    def still_needed(reader: Reader, line: int) -> bool:
        return any(line in test.lines.get(reader, ()) for test in tests)

    drawn = (row for row in _fetched(order) if still_needed(row[0], row[1]))
    seen = 0
    while tests and (this_round := list(islice(drawn, max(_FIRST_ROUND, seen // 10)))):
        seen += len(this_round)
        for reader in dict.fromkeys(reader for reader, *_ in this_round):
            batch = joined([rows.take([row]) for each, _, rows, row in this_round if each is reader])
            yield tally.add(_answered(comparison, session, reader, batch))
            for test in tests:
                test.add(reader, batch.carried[LINE], tally.latest.get(test.question.pair.new.name))
        for test in tests:
            test.decide(alpha)
        tests = [test for test in tests if test.question.decided is None]


def _gold_rows(comparison: Comparison, session: Session, tests: Sequence[_Test]) -> list[tuple[Reader, int]]:
    """Find each test's rows without asking, and return them all in the order of `--sample`.

    That order is unrelated to the answers and the same every time, so a repeat asks nothing.
    """
    ranked = []
    for reader in comparison.new.readers if tests else ():
        for batch in reader.batches():
            both = comparison.judge(reader, batch, session, presume=True)
            wanted: set[int] = set()
            for test in tests:
                if rows := align(test.question.pair, both):
                    gold, lines = test.question.gold.of(rows), rows.new.rows.carried[LINE]
                    found = {lines[row] for row in rows.in_new if gold[row]}
                    test.lines.setdefault(reader, set()).update(found)
                    wanted |= found
            keyed = zip(batch.columns[reader.key], batch.carried[LINE])
            ranked += [(sample_rank(key), reader, line) for key, line in keyed if line in wanted]
    return [(reader, line) for _, reader, line in sorted(ranked, key=lambda row: row[0])]


def _fetched(order: Sequence[tuple[Reader, int]]) -> Iterator[tuple[Reader, int, Batch, int]]:
    """Each of those rows, with a batch that holds it and its position there."""
    start = 0
    while ahead := order[start : 2 * start + _READ_AHEAD]:
        start += len(ahead)
        places = dict.fromkeys(ahead, (Batch(0, {}), 0))
        for reader in {reader for reader, _ in ahead}:
            for batch in reader.batches():
                kept = batch.take(
                    [n for n, line in enumerate(batch.carried[LINE]) if (reader, line) in places]
                )
                places.update({(reader, line): (kept, n) for n, line in enumerate(kept.carried[LINE])})
        yield from ((*row, *place) for row, place in places.items())


def _answered(comparison: Comparison, session: Session, reader: Reader, batch: Batch) -> BothJudged:
    def attempt(backlog: Backlog) -> BothJudged:
        both = comparison.judge(reader, batch, session)
        backlog.add(lacking(both))
        return both

    return session.settle(attempt)
