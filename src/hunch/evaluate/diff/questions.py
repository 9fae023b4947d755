"""One question's two versions, counted batch by batch. Memory does not grow with the rows."""

import operator
from collections import Counter
from collections.abc import Iterator, Sequence

from hunch.answers import SCALE, Answer
from hunch.evaluate.against import Comparison, JudgmentPair
from hunch.evaluate.diff.aligned import Aligned
from hunch.evaluate.diff.edits import edits_of, upstream_differs
from hunch.evaluate.diff.gold import Gold, SharedGold
from hunch.evaluate.diff.results import (
    Change,
    ChangeKind,
    GoldComparison,
    Movement,
    Outcome,
    QuestionDiff,
    Side,
    Transition,
    Verdict,
)
from hunch.labels.reviews import Reviews
from hunch.runner.judged import REVIEW, Answered
from hunch.spec.model import Question
from hunch.spec.state import shown_state
from hunch.stats.compare import SIGNIFICANCE, sign_test
from hunch.stats.rates import paired_difference

# An answer whose lead over the runner-up is less than this could tip either way on a re-run.
NOISE_MARGIN = 0.10
# How many changed rows of each kind the report keeps.
KEPT_CHANGES = 50
_ORDER = ("broken", "fixed", "flip", "noise", "route", "entered", "left")

Positions = tuple[int | None, int | None]


class QuestionTally:
    def __init__(
        self, comparison: Comparison, pair: JudgmentPair, old: Question, new: Question, reviews: Reviews
    ) -> None:
        self.pair, self.old, self.new = pair, old, new
        self.gold = SharedGold(comparison, pair, old, new, reviews)
        edits, upstream = edits_of(comparison, pair, old, new), upstream_differs(comparison, pair)
        self._may_differ = bool(edits or upstream)
        # A threshold changes routes alone, unless it picks the answers that are escalated.
        self.may_flip = upstream or any(edit.key != "act" or new.escalate for edit in edits)
        self._counts = QuestionDiff(
            name=new.name,
            old_name=old.name,
            type=new.type,
            status="unchanged",
            edits=edits,
            upstream_only=upstream and not edits,
        )
        self._keys = comparison.old.keys[pair.old.name], comparison.new.keys[pair.new.name]
        self._same_keys = True
        self._cases: Counter[tuple[str | None, str | None, Gold]] = Counter()
        self._moved = self._moved_absolute = 0.0
        self._kept: dict[str, list[Change]] = {kind: [] for kind in _ORDER}
        # Set by `until_sure`, in place of the sign test.
        self.decided: GoldComparison | None = None
        self._gold_of: Sequence[Gold] = ()

    def add(self, rows: Aligned) -> list[Positions]:
        """Count a batch, and return the rows of it that differ."""
        counts = self._counts
        counts.rows += len(rows.in_new)
        if not self._may_differ:
            return []
        old, new = rows.old.questions[self.old.name], rows.new.questions[self.new.name]
        self._gold_of = self.gold.of(rows)
        old_labels, new_labels = old.labels(), new.labels()
        self._cases.update(
            zip(*rows.shared(old_labels, new_labels), rows.shared(old_labels, self._gold_of)[1])
        )
        self._add_movement(rows, old, new)
        counts.entered += len(rows.entered)
        counts.left += len(rows.left)

        differences = list(rows.differences(self.old.name, self.new.name))
        for before, after in differences:
            if before is None or after is None:
                kind = "entered" if before is None else "left"
            else:
                old_review, new_review = old.routes[before] == REVIEW, new.routes[after] == REVIEW
                counts.to_act += old_review > new_review
                counts.to_review += old_review < new_review
                if old_labels[before] == new_labels[after]:
                    kind = "route"
                elif _is_noise(old.answers[before], new.answers[after]):
                    kind = "noise"
                    counts.noise += 1
                else:
                    outcome = self.gold.outcome(old_labels[before], new_labels[after], self._gold_of[after])
                    kind = outcome if outcome in self._kept else "flip"
            if len(self._kept[kind]) < KEPT_CHANGES:
                self._kept[kind].append(self.change(rows, before, after))
        return differences

    def outcomes(self, rows: Aligned) -> Iterator[tuple[int, Outcome]]:
        """For each shared row of the batch that was last added, its new position and how it fared."""
        old, new = rows.old.questions[self.old.name].labels(), rows.new.questions[self.new.name].labels()
        for before, after in zip(rows.in_old, rows.in_new):
            yield after, self.gold.outcome(old[before], new[after], self._gold_of[after])

    def change(self, rows: Aligned, before: int | None, after: int | None) -> Change:
        """One differing row of the batch that was last added."""
        old, new = rows.old.questions[self.old.name], rows.new.questions[self.new.name]
        old_side, new_side = _side(old, before), _side(new, after)
        gold = None if after is None else self._gold_of[after]
        shown, row = (0, before or 0) if after is None else (1, after)
        judged = (rows.old, rows.new)[shown]
        recipe = judged.judgment.state
        kind: ChangeKind = "entered" if before is None else "left"
        noise, outcome = False, None
        if old_side and new_side and before is not None:
            kind = "route" if old_side.label == new_side.label else "flip"
            noise = kind == "flip" and _is_noise(old.answers[before], new.answers[row])
            outcome = self.gold.outcome(old_side.label, new_side.label, gold)
        return Change(
            id=judged.rows.columns[self._keys[shown]][row],
            kind=kind,
            old=old_side,
            new=new_side,
            noise=noise,
            gold=tuple(sorted(gold or ())),
            outcome=outcome,
            state=shown_state(judged.states[row], recipe.columns[0] if recipe else "state"),
        )

    def _add_movement(self, rows: Aligned, old: Answered, new: Answered) -> None:
        digests, origins = (
            rows.shared(rows.old.digests, rows.new.digests),
            rows.shared(old.origins, new.origins),
        )
        same_asks = digests[0] == digests[1] and all(a.id == b.id for a, b in set(zip(*origins)))
        # The same row may go with other demonstrations.
        if same_asks and (not self.new.demonstrations or operator.eq(*rows.shared(old.answers, new.answers))):
            return
        self._same_keys = False
        of_yes = self.old.type == self.new.type == "noul"
        # Where the new distribution has each old label. The branches of a union differ in that.
        places = {
            origin: {label: place for place, label in enumerate(origin.question.labels)}
            for origin in set(origins[1])
        }
        moves = [
            after.p_yes - before.p_yes
            if of_yes
            else _share(after, places[origin].get(self.gold.todays_label(before.label))) - before.p
            for before, after, origin in zip(*rows.shared(old.answers, new.answers), origins[1])
            if before and after
        ]
        self._moved += sum(moves)
        self._moved_absolute += sum(map(abs, moves))

    def result(self) -> QuestionDiff:
        counts = self._counts
        pairs: Counter[tuple[str | None, str | None]] = Counter()
        for (old, new, _), rows in self._cases.items():
            pairs[old, new] += rows
        counts.transitions = [Transition(old, new, rows) for (old, new), rows in pairs.most_common()]
        counts.flips = sum(rows for (old, new), rows in pairs.items() if old != new)
        counts.refused = sum(rows for labels, rows in pairs.items() if None in labels)
        # An edit such as a `clip` that no row reaches leaves every answer's key as it was.
        edited = any(edit.key == "act" or not counts.rows for edit in counts.edits)
        if self._same_keys and not edited and not counts.differs:
            return counts
        counts.status = "changed"
        if answered := counts.rows - counts.refused:
            counts.movement = Movement(self._moved / answered, self._moved_absolute / answered)
        counts.gold = self.decided or self.gold_comparison()
        counts.unreadable_gold = dict(self.gold.unreadable.most_common(20))
        counts.trained_on = self.gold.trained_on
        counts.changes = [change for kind in _ORDER for change in self._kept[kind]]
        return counts

    def gold_comparison(self) -> GoldComparison | None:
        every: Counter[Outcome] = Counter()
        flipped: Counter[Outcome] = Counter()
        for (old, new, gold), count in self._cases.items():
            outcome = self.gold.outcome(old, new, gold)
            every[outcome] += count
            flipped[outcome] += count * (old != new)
        rows, fixed, broken = every.total() - every["no_gold"], every["fixed"], every["broken"]
        if not rows:
            return None
        p = sign_test(fixed, broken)
        verdict: Verdict = "unclear" if p >= SIGNIFICANCE else "better" if fixed > broken else "worse"
        return GoldComparison(
            rows=rows,
            old_accuracy=(every["both_right"] + broken) / rows,
            new_accuracy=(every["both_right"] + fixed) / rows,
            difference=paired_difference(fixed, broken, rows),
            fixed=fixed,
            broken=broken,
            both_wrong=flipped["both_wrong"],
            without_gold=flipped["no_gold"],
            p=p,
            verdict=verdict,
        )


def _is_noise(old: Answer | None, new: Answer | None) -> bool:
    return old is not None and new is not None and (old.margin < NOISE_MARGIN or new.margin < NOISE_MARGIN)


def _share(answer: Answer, place: int | None) -> float:
    return (
        0.0 if place is None else int.from_bytes(answer.packed[4 * place : 4 * place + 4], "little") / SCALE
    )


def _side(answered: Answered, row: int | None) -> Side | None:
    if row is None:
        return None
    answer = answered.answers[row]
    return Side(answer.label if answer else None, answered.confidence[row], answered.routes[row] or "")
