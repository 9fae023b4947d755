"""Finding a batch's answers in the store, including those that hunch-ai paid for."""

import json
from collections.abc import Mapping, Sequence

from hunch.answers import Answer, checked_answer
from hunch.runner.questions import BoundQuestion
from hunch.store import Store
from hunch.store.answers import Found, StoredAnswer


class Cache:
    """The stored answers to one set of questions."""

    def __init__(self, store: Store, questions: Sequence[BoundQuestion]) -> None:
        self._store = store
        self._questions = questions
        self._lookup = store.answers.lookup([bound.id for bound in questions])

    def find(self, digests: Sequence[bytes], states: Sequence[str]) -> Found:
        found = self._lookup(digests)
        if self._store.answers.holds_hunch_ai_answers:
            for bound in self._questions:
                if not all(answers := found[bound.id]):
                    missing = {d: state for d, state, answer in zip(digests, states, answers) if not answer}
                    found[bound.id] = list(map(self._adopted(bound, missing).get, digests, answers))
        return found

    def _adopted(self, bound: BoundQuestion, states: Mapping[bytes, str]) -> dict[bytes, Answer]:
        """Copy what hunch-ai stored for some states. An invalid answer of its is asked again."""
        question = bound.question
        keys = {
            key: digest
            for digest, state in states.items()
            if (key := bound.engine.hunch_ai_key(state, question))
        }
        adopted = []
        for key, (text, model, tokens) in self._store.answers.hunch_ai_answers(list(keys)).items():
            try:
                answer = checked_answer(question.type, question.labels, json.loads(text))
            except (TypeError, ValueError):
                continue
            adopted.append(StoredAnswer(bound.id, keys[key], answer, model, tokens, None))
        if adopted:
            self._store.answers.describe([bound.stored])
            self._store.answers.save(adopted)
        return {each.state: each.answer for each in adopted}
