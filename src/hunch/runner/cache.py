"""Finding a batch's answers in the store, including those that hunch-ai paid for."""

from collections.abc import Sequence

from hunch.runner.adopting import Adopter
from hunch.runner.questions import BoundQuestion
from hunch.store import Store
from hunch.store.answers import Found


class Cache:
    """The stored answers to one set of questions."""

    def __init__(self, store: Store, questions: Sequence[BoundQuestion]) -> None:
        self._answers = store.answers
        self._lookup = store.answers.lookup([bound.id for bound in questions])
        self._adopters = {bound.id: Adopter(store.answers, bound) for bound in questions}

    def find(self, digests: Sequence[bytes], states: Sequence[str]) -> Found:
        found = self._lookup(digests)
        if self._answers.holds_hunch_ai_answers:
            for question, answers in found.items():
                if not all(answers):
                    missing = {d: state for d, state, answer in zip(digests, states, answers) if not answer}
                    found[question] = list(map(self._adopters[question].adopt(missing).get, digests, answers))
        return found
