"""What a reviewer is shown, and the verdict that each of their choices stands for."""

from collections.abc import Mapping, Sequence
from datetime import UTC, datetime

from msgspec import Struct

from hunch.labels.reviews import AMBIGUOUS, AUDIT, NEEDS_CONTEXT, SHADOW, UNCERTAIN, Verdict
from hunch.spec.model import NO, YES, Question
from hunch.values import cell_text

LABELED, CONFIRMED, BOTH_OK = "labeled", "confirmed", "both_ok"
MODEL_RIGHT, KEY_RIGHT = "model_right", "key_right"
SPEC_RIGHT, AGAINST_RIGHT = "spec_right", "against_right"


class Decision(Struct, frozen=True):
    verdict: str
    labels: tuple[str, ...] = ()


class Item(Struct, frozen=True, gc=False):
    """One question about one row, waiting for a verdict."""

    kind: str
    question: str
    row_id: str
    state_hash: str
    answer: str
    confidence: float
    # The answer key's labels; empty without a key.
    key: tuple[str, ...]
    # The other version's answer, where it differs.
    against: str | None
    # The row's chance on one draw, for a stratified spot check.
    chance: float | None
    # As the engine saw it: redacted and clipped. A bare state is named after its column.
    state: Mapping[str, str]

    @property
    def decisions(self) -> dict[str, Decision]:
        """The verdicts on offer, by name, other than picking a label."""
        sides: dict[str, tuple[str, ...]]
        if self.kind == SHADOW and self.against:
            sides = {SPEC_RIGHT: (self.answer,), AGAINST_RIGHT: (self.against,)}
        elif self.key and self.answer not in self.key:
            sides = {MODEL_RIGHT: (self.answer,), KEY_RIGHT: self.key}
        else:
            sides = {CONFIRMED if self.kind == AUDIT else LABELED: self.key or (self.answer,)}
        if len(sides) > 1:
            sides[BOTH_OK] = tuple(label for labels in sides.values() for label in labels)
        offered = {**sides, NEEDS_CONTEXT: (), AMBIGUOUS: ()}
        return {verdict: Decision(verdict, labels) for verdict, labels in offered.items()}

    @property
    def agreement(self) -> Decision | None:
        """Accepts the marked answer. None where two answers are marked."""
        return self.decisions.get(LABELED if self.kind == UNCERTAIN else CONFIRMED)

    def pick(self, *labels: str) -> Decision:
        """The verdict that these labels, and no others, are right."""
        if self.agreement and labels == (self.answer,):
            return self.agreement
        same = (each for each in self.decisions.values() if set(each.labels) == set(labels))
        return next(same, Decision(LABELED, labels))

    def verdict(self, decision: Decision, reviewer: str) -> Verdict:
        return Verdict(
            question=self.question,
            row_id=self.row_id,
            state_hash=self.state_hash,
            verdict=decision.verdict,
            labels=decision.labels,
            reviewer=reviewer.strip(),
            at=now(),
            kind=self.kind,
            chance=self.chance,
        )


class Option(Struct, frozen=True):
    label: str
    description: str
    p: float
    # Who gives this label: any of "model" (or "this spec"), "answer key" and "--against".
    marks: tuple[str, ...]


class Card(Struct, frozen=True):
    item: Item
    instructions: str
    # Every option, likeliest first.
    options: Sequence[Option]

    @property
    def is_yes_or_no(self) -> bool:
        return {option.label for option in self.options} == {YES, NO}

    def likeliest(self, count: int) -> list[Option]:
        """The top options, and any other that is marked."""
        return [option for rank, option in enumerate(self.options) if rank < count or option.marks]

    def search(self, text: str) -> list[Option]:
        """The options that hold every word, those with them in their name first."""
        words = text.casefold().replace("_", " ").split()

        def has_words(*texts: str) -> bool:
            return all(word in " ".join(texts).casefold() for word in words)

        found = [option for option in self.options if has_words(option.label, option.description)]
        return sorted(found, key=lambda option: not has_words(option.label))


def card_of(item: Item, question: Question, shares: Mapping[str, float]) -> Card:
    """`question` is as it was asked of this row. In a union, `shares` also holds the other branches'."""
    criteria = question.sent.get("criteria")
    described = {str(name): text for name, text in criteria.items()} if isinstance(criteria, Mapping) else {}
    if question.type == "noul":
        described = {YES: described.get("true"), NO: described.get("false")}
    own = "this spec" if item.against else "model"
    marked = {own: (item.answer,), "answer key": item.key, "--against": (item.against,)}
    options = [
        Option(
            label,
            cell_text(described.get(label)),
            shares.get(label, 0.0),
            tuple(who for who, given in marked.items() if label in given),
        )
        for label in dict.fromkeys([item.answer, *shares, *item.key, *filter(None, [item.against])])
    ]
    options.sort(key=lambda option: -option.p)
    return Card(item, cell_text(question.sent.get("instructions")), options)


def now() -> str:
    return datetime.now(UTC).isoformat(timespec="seconds")
