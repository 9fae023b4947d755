"""A question bound to the engine that answers it, and the answers that are wanted of it."""

import json
from hashlib import sha256
from typing import Any

from msgspec import Struct, structs

from hunch.engines.base import Engine
from hunch.spec.model import Judgment, Question
from hunch.store.answers import StoredQuestion, key_prefix


class BoundQuestion(Struct, frozen=True, eq=False):
    # Stands for the engine's identity and the question as sent. Names and thresholds are no part of it.
    id: int
    question: Question
    engine: Engine
    # The model that gave the answers: the engine's, unless they were kept from an earlier spec.
    model: str
    judgment: str

    @property
    def stored(self) -> StoredQuestion:
        question = self.question
        sent = self.engine.fingerprint(question)
        return StoredQuestion(self.id, self.engine.model, question.type, sent, question.labels)

    @property
    def key_prefix(self) -> str:
        return key_prefix(self.id)


class Wanted(Struct, frozen=True):
    """The answers that one state lacks from one engine."""

    digest: bytes
    state: str
    questions: tuple[BoundQuestion, ...]
    # Wanted only if answers that are themselves missing send the row here.
    presumed: bool = False


def question_id(identity: str, fingerprint: Any) -> int:
    """Every stored answer hangs on this: changing it makes users pay for them all again."""
    text = json.dumps([identity, fingerprint], default=str)
    return int.from_bytes(sha256(text.encode()).digest()[:8]) >> 1


def bind(question: Question, engine: Engine, judgment: str) -> BoundQuestion:
    if question.demonstrations:
        reads = engine.reads_demonstrations
        question = engine.demonstrated(question) if reads else structs.replace(question, demonstrations=0)
    return BoundQuestion(
        question_id(engine.identity, engine.fingerprint(question)), question, engine, engine.model, judgment
    )


def reorderings(judgment: Judgment, own: BoundQuestion) -> list[BoundQuestion]:
    """A choice as `order_stability` asks it: with its options reversed, then shuffled by seeds from 2 up."""
    import random

    question = next(each for each in judgment.questions if each.name == own.question.name)
    checks, orders = judgment.tests.get(question.name), []
    if checks and checks.order_stability and question.type == "choice":
        for number in range(1, checks.order_stability.permutations + 1):
            labels = list(question.labels)
            if number == 1:
                labels.reverse()
            else:
                random.Random(number).shuffle(labels)
            sent = {
                **question.sent,
                "criteria": {label: question.sent["criteria"][label] for label in labels},
            }
            orders.append(
                structs.replace(question, name=f"{question.name}~p{number}", labels=tuple(labels), sent=sent)
            )
    return [bind(each, own.engine, own.judgment) for each in orders]
