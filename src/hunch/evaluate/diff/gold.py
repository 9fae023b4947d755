"""The gold that both versions of a question are scored against, a batch at a time."""

from collections import Counter
from functools import cache

from msgspec.structs import replace

from hunch.evaluate.against import Comparison, JudgmentPair
from hunch.evaluate.diff.aligned import Aligned
from hunch.evaluate.diff.results import Outcome
from hunch.labels.reviews import Reviews, Verdict
from hunch.labels.spellings import spellings_of
from hunch.runner.batch import taken
from hunch.spec.model import Question
from hunch.spec.state import state_hash
from hunch.values import cell_text

# Every acceptable label, in today's spelling. Empty or None for a row without gold.
Gold = frozenset[str] | None


class SharedGold:
    def __init__(
        self, comparison: Comparison, pair: JudgmentPair, old: Question, new: Question, reviews: Reviews
    ) -> None:
        self.unreadable: Counter[str] = Counter()
        self.trained_on = 0
        self._old, self._new = old, new
        self._reviews = reviews
        self._key = comparison.new.keys[pair.new.name]
        self._learnt = (
            comparison.old.pipeline.learnt_from(pair.old.name),
            comparison.new.pipeline.learnt_from(pair.new.name),
        )
        # A level whose text was reworded is still that level.
        same_scale = old.type == new.type == "score" and len(old.labels) == len(new.labels)
        self._respelled = dict(zip(old.labels, new.labels)) if same_scale else {}
        # Gold that only the old version can answer still counts: dropping its option breaks that row.
        either = replace(new, labels=tuple(dict.fromkeys(new.labels + old.labels)))
        self._spellings = spellings_of(pair.new, either if old.type == new.type == "choice" else new)
        self._old_levels = spellings_of(pair.old, old) if same_scale else None
        # A verdict on a tree's branch may name another branch's option.
        self._elsewhere = comparison.new.project.labels_of(new.name)
        self._of_cell = cache(self._read_cell)

    def todays_label(self, old_label: str) -> str:
        return self._respelled.get(old_label, old_label)

    def outcome(self, old_label: str | None, new_label: str | None, gold: Gold) -> Outcome:
        if not gold:
            return "no_gold"
        if old_label is not None and self.todays_label(old_label) in gold:
            return "both_right" if new_label in gold else "broken"
        return "fixed" if new_label in gold else "both_wrong"

    def of(self, rows: Aligned) -> list[Gold]:
        """For each of the new version's rows."""
        cells = rows.new.rows.columns.get(self._new.gold or self._old.gold or "")
        gold: list[Gold] = [None] * rows.new.rows.size
        if cells is not None:
            read = {cell: self._of_cell(cell) for cell in set(cells)}
            gold = list(map(read.__getitem__, cells))
            if None in read.values():
                self.unreadable.update(cell for cell in cells if read[cell] is None)
        if not self._reviews.hashes and not any(self._learnt):
            return gold
        ids = rows.new.rows.columns[self._key]
        old_hashes = list(zip(rows.in_new, map(state_hash, taken(rows.old.digests, rows.in_old))))
        new_hashes = list(enumerate(map(state_hash, rows.new.digests)))
        # A verdict on the old text, or under the old name, holds until there is one on today's.
        for name, hashes in ((self._old.name, old_hashes), (self._new.name, new_hashes)):
            texts = [(row, ids[row], text) for row, text in hashes if text in self._reviews.hashes]
            for row, verdict in self._reviews.match(name, texts, self._is_usable).by_row.items():
                gold[row] = self._of_verdict(verdict)
        for learnt, hashed in zip(self._learnt, (old_hashes, new_hashes)):
            for row in [row for row, text in hashed if text in learnt and gold[row]]:
                gold[row] = None
                self.trained_on += 1
        return gold

    def _is_usable(self, verdict: Verdict) -> bool:
        return self._of_verdict(verdict) is not None

    def _of_verdict(self, verdict: Verdict) -> Gold:
        return self._spellings.verdict(verdict, self._elsewhere)

    def _read_cell(self, cell: object) -> Gold:
        labels = self._spellings.cell(cell_text(cell))
        if labels is None and self._old_levels and (levels := self._old_levels.cell(cell_text(cell))):
            return frozenset(map(self.todays_label, levels))
        return labels
