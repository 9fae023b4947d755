"""What a row costs on its way through a job, from the bills of the answers that are in the store."""

from collections import Counter

from hunch.runner.job import Job
from hunch.runner.judged import REVIEW, Judged, decided
from hunch.store.answers import Address

_MOST_ROWS = 500


class RowCost:
    def __init__(self, job: Job) -> None:
        self._job = job
        # By judgment: each sampled state's answers, and how many rows it judged.
        self._sampled: dict[str, dict[bytes, list[Address]]] = {name: {} for name in job.pipeline.steps}
        self._rows: Counter[str] = Counter()
        self._rows_in = 0

    def counted(self, batch: dict[str, Judged]) -> dict[str, Judged]:
        self._rows_in += next(iter(batch.values())).rows_in
        for name in batch.keys() & self._sampled.keys():
            self._rows[name] += batch[name].rows.size
            self._sample(batch[name], self._sampled[name])
        return batch

    def _sample(self, judged: Judged, into: dict[bytes, list[Address]]) -> None:
        if len(into) >= _MOST_ROWS:
            return
        step = self._job.pipeline.steps[judged.judgment.name]
        first = {name: each.first for name, each in judged.questions.items()}
        routes = {
            b: decided(b.question, first[b.question.name], [], judged.path).routes for b in step.escalations
        }
        for row, digest in enumerate(judged.digests):
            if len(into) < _MOST_ROWS and all(answers[row] for answers in first.values()):
                asked = [*step.questions, *(bound for bound in routes if routes[bound][row] == REVIEW)]
                into[digest] = [(bound.id, judged.sent(bound).digests[row]) for bound in asked]

    def per_thousand(self) -> float | None:
        """USD; None when a price is unknown."""
        total, answers = 0.0, self._job.setup.store.answers
        for name, rows in self._sampled.items():
            costs = [
                stored.cost for row in rows.values() for address in row if (stored := answers.get(address))
            ]
            if None in costs:
                return None
            total += sum(cost or 0 for cost in costs) / max(len(rows), 1) * self._rows[name]
        return 1000 * total / max(self._rows_in, 1)
