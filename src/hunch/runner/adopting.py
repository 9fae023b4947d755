"""Taking over the answers that hunch-ai paid for, in a store that it wrote."""

import json
from collections.abc import Mapping

from hunch.answers import Answer, checked_answer
from hunch.runner.questions import BoundQuestion
from hunch.store.answers import Answers, StoredAnswer


class Adopter:
    def __init__(self, answers: Answers, bound: BoundQuestion) -> None:
        self._answers, self._bound = answers, bound

    def adopt(self, states: Mapping[bytes, str]) -> dict[bytes, Answer]:
        """Copy the answers for some states, by digest. An invalid one is left out, and so asked again."""
        bound, question = self._bound, self._bound.question
        keys = {
            key: digest
            for digest, state in states.items()
            if (key := bound.engine.hunch_ai_key(state, question))
        }
        adopted = []
        for key, (text, model, tokens) in self._answers.hunch_ai_answers(list(keys)).items():
            try:
                answer = checked_answer(question.type, question.labels, json.loads(text))
            except (TypeError, ValueError):
                continue
            adopted.append(StoredAnswer(bound.id, keys[key], answer, model, tokens, None))
        if adopted:
            self._answers.describe([bound.stored])
            self._answers.save(adopted)
        return {each.state: each.answer for each in adopted}
