"""An answer: checked and decided once, on arrival, so that reading it back needs no work."""

from collections.abc import Mapping, Sequence
from struct import pack, unpack
from typing import Any

from msgspec import Struct

from hunch.spec.model import NO, YES, QuestionType

# An answer as engines send it and `hunch.answer` returns it: {"type": "noul", "noul": 0.93} and so on.
RawAnswer = Mapping[str, Any]

# Probabilities are kept as whole billionths: four bytes each, and 0.93 reads back as exactly 0.93.
SCALE = 1_000_000_000


class Answer(Struct, frozen=True, gc=False, array_like=True):
    """The store holds it as a JSON array, so the order of the fields is part of its format."""

    label: str
    p: float
    # The lead over the runner-up.
    margin: float
    # One little-endian uint32 per label of the question, in billionths.
    packed: bytes

    @property
    def probabilities(self) -> list[float]:
        return [share / SCALE for share in unpack(f"<{len(self.packed) // 4}I", self.packed)]

    @property
    def p_yes(self) -> float:
        return first_probability(self.packed)


def first_probability(packed: bytes) -> float:
    return int.from_bytes(packed[:4], "little") / SCALE


class InvalidAnswerError(ValueError):
    """An engine's answer is malformed or contradicts itself."""


def answer_from_probabilities(
    labels: Sequence[str], probabilities: Sequence[float], preferred: str | None = None
) -> Answer:
    """The likeliest label wins. A tie goes to `preferred` if it is part of it, else to the first."""
    shares = [round(p * SCALE) for p in probabilities]
    top, runner_up = [*sorted(shares, reverse=True), 0][:2]
    tied = top == runner_up and preferred is not None and shares[labels.index(preferred)] == top
    label = preferred if tied and preferred else labels[shares.index(top)]
    return Answer(label, top / SCALE, (top - runner_up) / SCALE, pack(f"<{len(shares)}I", *shares))


def checked_answer(kind: QuestionType, labels: Sequence[str], raw: object) -> Answer:
    """Validate a raw answer to a question. Nothing reaches the store without passing through here."""
    if not isinstance(raw, dict):
        raise InvalidAnswerError("no answer")
    if raw.get("type") != kind:
        raise InvalidAnswerError(f"the answer's type is not {kind}")
    if kind == "noul":
        p_yes = _probability(raw.get("noul"))
        return answer_from_probabilities(labels, (p_yes, 1 - p_yes))
    if kind == "score":
        levels = [str(level) for level in range(len(labels))]
        score = raw.get("score", 0)
        if not isinstance(score, int | float) or not 0 <= score <= len(labels) - 1:
            raise InvalidAnswerError("the score is not between the lowest and the highest level")
        return answer_from_probabilities(labels, _distribution(levels, raw.get("probabilities")))
    choice = raw.get("choice")
    if choice not in labels:
        raise InvalidAnswerError("the choice is not one of the options")
    answer = answer_from_probabilities(labels, _distribution(labels, raw.get("probabilities")), choice)
    if answer.label != choice:
        raise InvalidAnswerError(f"the choice is {choice!r}, but {answer.label!r} is likelier")
    return answer


def _probability(value: object) -> float:
    if type(value) is bool or not isinstance(value, (float, int)) or not 0 <= value <= 1:
        raise InvalidAnswerError("a probability is missing or not between 0 and 1")
    return value


def _distribution(names: Sequence[str], given: object) -> list[float]:
    if not isinstance(given, dict):
        raise InvalidAnswerError("the answer has no probabilities")
    if given.keys() - names:
        raise InvalidAnswerError("the answer has a probability for something that was not offered")
    probabilities = [_probability(given.get(name, 0)) for name in names]
    # Services round to two decimals, so each option may be off by 0.005.
    if abs(sum(probabilities) - 1) > min(0.011 + 0.005 * len(names), 0.3):
        raise InvalidAnswerError(f"the probabilities sum to {sum(probabilities):.2f}")
    return probabilities


def raw_answer(
    kind: QuestionType, labels: Sequence[str], probabilities: Sequence[float], choice: str | None = None
) -> dict[str, Any]:
    """A distribution in the raw form. `choice` settles a tie."""
    if kind == "noul":
        return {"type": kind, "noul": probabilities[0]}
    top = max(probabilities)
    if kind == "choice":
        return {
            "type": kind,
            "choice": choice or labels[probabilities.index(top)],
            "confidence": top,
            "probabilities": dict(zip(labels, probabilities)),
        }
    return {
        "type": kind,
        "score": min(sum(level * p for level, p in enumerate(probabilities)), len(labels) - 1),
        "confidence": top,
        "legend": dict(label.split(":", 1) for label in labels),
        "probabilities": {str(level): p for level, p in enumerate(probabilities)},
    }


def labels_of(raw: RawAnswer) -> tuple[str, ...]:
    """The labels that a raw answer ranges over, for when its question is not at hand."""
    if raw.get("type") == "noul":
        return (YES, NO)
    names = raw.get("probabilities") or {}
    if raw.get("type") == "choice":
        return tuple(names)
    legend = raw.get("legend") or {}
    return tuple(f"{level}:{legend.get(str(level), '')}" for level in range(max(len(legend), len(names))))
