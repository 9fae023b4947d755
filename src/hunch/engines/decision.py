"""Sizing requests for decision services, where one request holds a state and several questions."""

from math import inf

from hunch.engines.base import CHARS_PER_TOKEN, Estimate, Request
from hunch.engines.hosted import (
    REMEMBERED_QUESTIONS,
    HostedEngine,
    escaped_length,
    json_text,
    utf8,
)
from hunch.engines.prices import FlatPrice, Price, Usage
from hunch.engines.services import DecisionService
from hunch.spec.model import Question

# Billed by Jev for every request, with a little to spare. No other service publishes a figure.
REQUEST_TOKENS = 275
# Billed for each question, level and bare option. Only a level's JSON is too short to cover it.
ITEM_TOKENS = 8
# Token counts are guessed from characters, so a request is filled only this far.
SAFE_SHARE = 0.8


class EncodedQuestions:
    """The part of a request that is the same for every row."""

    def __init__(self, questions: tuple[Question, ...]) -> None:
        # Keeps the questions alive, so that their id() cannot pass to others.
        self.questions = questions
        self.ids = [question.name for question in questions]
        if len(set(self.ids)) < len(questions):
            self.ids = [f"{name}_{number}" for number, name in enumerate(self.ids)]
        self.texts = [json_text(question.sent) for question in questions]
        members = (f"{json_text(name)}: {text}" for name, text in zip(self.ids, self.texts))
        self.utf8 = utf8(f"{{{', '.join(members)}}}")
        # Ids never reach the model, so they are not billed.
        billed = "".join(self.texts)
        self.chars = escaped_length(billed)
        levels = sum(len(question.labels) for question in questions if question.type == "score")
        self.worst_tokens = len(utf8(billed)) + ITEM_TOKENS * levels
        self.longest = max((len(utf8(text)) for text in self.texts), default=0)


class DecisionEngine(HostedEngine[DecisionService]):
    def __init__(self, model: str, service_model: str, service: DecisionService) -> None:
        super().__init__(model, service_model, service)
        self._encodings: dict[tuple[int, ...], EncodedQuestions] = {}
        self._most_questions = 1 if "clef" in service_model.lower() else service.max_questions or inf

    def _usual_price(self) -> Price:
        listed = self._service.list_price
        return super()._usual_price() if listed is None else FlatPrice(listed, 0)

    def _encoded(self, questions: tuple[Question, ...]) -> EncodedQuestions:
        key = tuple(map(id, questions))
        if (encoded := self._encodings.get(key)) is None:
            if len(self._encodings) >= REMEMBERED_QUESTIONS:
                self._encodings.clear()
            encoded = self._encodings[key] = EncodedQuestions(questions)
        return encoded

    def problems(self, question: Question) -> list[str]:
        found, most = super().problems(question), self._service.max_tokens
        if most and self._encoded((question,)).chars / CHARS_PER_TOKEN > most:
            found.append(f"it is longer than the {most:,} tokens that {self._service.name} reads")
        return found

    def estimate(self, request: Request) -> Estimate:
        chars = escaped_length(request.state) + self._encoded(request.questions).chars
        tokens = chars / CHARS_PER_TOKEN + REQUEST_TOKENS
        return Estimate(tokens, self._price.of(Usage(tokens)))

    def worst_cost(self, request: Request) -> float | None:
        return self._price.at_most(self._worst_usage(request))

    def _worst_usage(self, request: Request) -> Usage:
        return Usage(
            len(utf8(request.state)) + self._encoded(request.questions).worst_tokens + REQUEST_TOKENS
        )

    def _longest_input(self, request: Request) -> int:
        # The JSON's keys and quotes are not read, which leaves room for the server's own framing.
        return len(utf8(request.state)) + self._encoded(request.questions).longest

    def split(self, request: Request) -> list[Request]:
        room = self._room(request.state)
        if len(request.questions) <= self._most_questions and self._encoded(request.questions).chars <= room:
            return [request]
        groups: list[list[Question]] = []
        left = 0.0
        for question in request.questions:
            chars = self._encoded((question,)).chars
            if not groups or chars > left or len(groups[-1]) == self._most_questions:
                groups.append([])
                left = room
            groups[-1].append(question)
            left -= chars
        return [Request(request.state, tuple(group)) for group in groups]

    def _room(self, state: str) -> float:
        """The characters of questions that fit beside a state."""
        service = self._service
        # A state over its own limit is refused however few questions go with it.
        taken = min(escaped_length(state), (service.max_tokens or inf) * CHARS_PER_TOKEN)
        limit = min((service.max_request_tokens or inf) * CHARS_PER_TOKEN, service.max_body_bytes)
        return limit * SAFE_SHARE - taken
