"""What a spec expects of its answers: `metrics`, `tests`, `examples` and `exposures`."""

from collections.abc import Mapping, Sequence
from typing import Any

from hunch.errors import did_you_mean
from hunch.spec.document import Document
from hunch.spec.keys import CHECKS
from hunch.spec.model import NO, YES, Checks, Example, Exposure, Judgment, Metric, OrderStability, Question
from hunch.spec.questions import listed, read_expression
from hunch.values import cell_text


def nearest(name: str, valid: Sequence[str], noun: str) -> str:
    """A clause that names the nearest valid name, or else lists the first few."""
    shown = ", ".join(each if each.isprintable() else repr(each) for each in valid[:20])
    return did_you_mean(name, valid) or f" ({noun}: {shown or 'none'}{', …' if len(valid) > 20 else ''})"


def label_for(question: Question, text: str) -> str | None:
    """The label that a written answer stands for."""
    if text in question.labels:
        return text
    if question.type == "noul":
        return {YES: YES, "true": YES, NO: NO, "false": NO}.get(text.lower())
    if question.type == "score":
        parts = [label.split(":", 1) for label in question.labels]
        spellings = {level: f"{n}:{level}" for n, level in parts} | {n: f"{n}:{level}" for n, level in parts}
        return spellings.get(text)
    return None


class Expectations:
    """Reads the four keys of one judgment, checking every name against its questions."""

    def __init__(self, judgment: Judgment, found: Mapping[str, Any], document: Document) -> None:
        self._judgment, self._found, self._document = judgment, found, document
        self._questions = {question.name: question for question in judgment.questions}
        self._multis = judgment.multis
        self._names = [*self._questions, *self._multis]
        # A question that could not be read has its own error; what refers to it needs no second one.
        written = found.get("questions") or [found.get("question")]
        self._broken = set(written).difference(self._names)

    def check_gold_maps(self) -> None:
        """Each value must stand for an answer, or for a multi, an option."""
        for name in self._found.get("questions", {}).keys() - self._broken:
            question, *_ = options = self._multis.get(name) or [self._questions[name]]
            answers = [each.multi.option for each in options if each.multi] or list(question.labels)
            for text in dict.fromkeys(question.gold_map.values()):
                if text not in answers and (question.multi or not label_for(question, text)):
                    message = f"{name}: gold maps to {text!r}, which is not an answer"
                    hint = nearest(text, answers, "its answers")
                    self._document.error(message + hint, "questions", name, "gold")

    def metrics(self) -> dict[str, Metric]:
        metrics = {}
        for name, keys in self._found.get("metrics", {}).items():
            if name in self._names:
                self._document.error(f"metric {name!r} has the name of a question", "metrics", name)
            elif rule := read_expression((keys or {}).get("rule"), self._document, "metrics", name, "rule"):
                metrics[name] = Metric(name=name, rule=rule, by=keys.get("by"))
        return metrics

    def tests(self) -> dict[str, Checks]:
        kinds = dict.fromkeys(self._found.get("metrics", {}), "metric") | dict.fromkeys(self._multis, "multi")
        kinds |= {name: question.type for name, question in self._questions.items()}
        tests = {}
        for name, keys in self._found.get("tests", {}).items():
            if name not in kinds:
                self._unknown(name, list(kinds), "tests", "question or metric", "tests", name)
            elif keys is not None:
                tests[name] = self._checks(name, kinds[name], keys)
        return tests

    def _checks(self, name: str, kind: str, keys: Mapping[str, Any]) -> Checks:
        for check in filter(CHECKS.__contains__, keys):
            applies = CHECKS[check][1]
            if kind not in applies:
                # Between kinds of question it is a check that cannot be evaluated, which `test` reports.
                fatal = "metric" in (kind, *applies) or check == "min_recall"
                report = self._document.error if fatal else self._document.warn
                message = f"tests.{name}: `{check}` applies to a {' or '.join(applies)}, not to a {kind}"
                report(message, "tests", name, check)
            elif check == "min_recall" and self._questions[name].act is None:
                self._document.error(f"tests.{name}: `min_recall` needs `act`", "tests", name, check)
        groups = listed(keys.get("higher"))
        if kind == "metric" and len(groups) == 2:
            if groups[0] == groups[1]:
                self._document.error(
                    f"tests.{name}: `higher` needs two different groups", "tests", name, "higher"
                )
            if "by" not in (self._found["metrics"][name] or {}):
                self._document.error(
                    f"tests.{name}: `higher` needs the metric to have `by`", "tests", name, "higher"
                )
        return Checks(
            limits={key: float(value) for key, value in keys.items() if key.startswith(("min_", "max_"))},
            order_stability=OrderStability(**keys["order_stability"]) if "order_stability" in keys else None,
            higher=(groups[0], groups[1]) if len(groups) == 2 else None,
            bound=keys.get("bound", False),
            severity=keys.get("severity", "error"),
        )

    def examples(self) -> tuple[Example, ...]:
        examples = []
        for index, keys in enumerate(self._found.get("examples", [])):
            if keys is None or "row" not in keys or "expect" not in keys:
                continue
            name, path = keys.get("name", f"example {index + 1}"), ("examples", index)
            for column in self._judgment.state.columns if self._judgment.state else ():
                if column not in keys["row"]:
                    self._document.error(f"{name!r}: `row` lacks the state column {column!r}", *path, "row")
            expect = {
                question: label
                for question, text in keys["expect"].items()
                if text is not None
                and (label := self._expected(name, question, text, *path, "expect", question))
            }
            row = {column: cell_text(value) for column, value in keys["row"].items()}
            examples.append(
                Example(name=name, row=row, expect=expect, severity=keys.get("severity", "error"))
            )
        return tuple(examples)

    def _expected(self, example: str, name: str, text: str, *path: str | int) -> str | None:
        if name in self._multis:
            option = self._multis[name][0].name
            self._document.error(f"{example!r}: expect a multi by option, as in `{option}: yes`", *path)
        elif name not in self._questions:
            self._unknown(name, list(self._questions), repr(example), "question", *path)
        elif label := self._label(name, text, *path):
            return label
        else:
            hint = nearest(text, self._questions[name].labels, "its answers")
            self._document.error(f"{example!r}: {name} has no answer {text!r}{hint}", *path)
        return None

    def exposures(self) -> tuple[Exposure, ...]:
        exposures: dict[str, Exposure] = {}
        for index, keys in enumerate(self._found.get("exposures", [])):
            if keys is None or "name" not in keys:
                continue
            name = keys["name"]
            if name in exposures:
                self._document.error(f"two exposures are named {name!r}", "exposures", index, "name")
            uses = self._uses(name, keys["uses"], "exposures", index, "uses") if "uses" in keys else None
            exposures[name] = Exposure(**{**keys, "uses": uses})
        return tuple(exposures.values())

    def _uses(self, exposure: str, found: Any, *path: str | int) -> dict[str, tuple[str, ...] | None]:
        uses: dict[str, tuple[str, ...] | None] = {}
        for name, values in (found if isinstance(found, dict) else dict.fromkeys(listed(found))).items():
            if name not in self._names:
                self._unknown(name, self._names, f"exposures.{exposure}", "question", *path, name)
            elif values is None:
                uses[name] = None
            else:
                uses[name] = tuple(self._relied_on(exposure, name, v, *path, name) for v in listed(values))
        return uses

    def _relied_on(self, exposure: str, name: str, text: str, *path: str | int) -> str:
        if name in self._multis:
            answers = [question.multi.option for question in self._multis[name] if question.multi]
            label = text if text in answers else None
        else:
            answers, label = list(self._questions[name].labels), self._label(name, text, *path)
        if label is None:
            self._document.error(
                f"exposures.{exposure} relies on {name} = {text!r}, but {name} has no such answer "
                f"(its answers: {', '.join(answers)}). If you renamed or removed it on purpose, "
                f"update {exposure} first, then its `uses`{did_you_mean(text, answers)}",
                *path,
            )
        return label or text

    def _label(self, name: str, text: str, *path: str | int) -> str | None:
        question = self._questions[name]
        label = label_for(question, text)
        namesakes = (each for each in question.labels if each.partition(":")[2] == text and each != label)
        if question.type == "score" and (other := next(namesakes, None)):
            # A gold cell with the same text would mean the other one.
            self._document.warn(
                f"{name}: {text} is read as the level {label!r}; write that, or {other!r}", *path
            )
        return label

    def _unknown(self, name: str, valid: list[str], subject: str, noun: str, *path: str | int) -> None:
        if name not in self._broken and name.split("__")[0] not in self._broken:
            hint = nearest(name, valid, "the spec has")
            self._document.error(f"{subject}: there is no {noun} {name!r}{hint}", *path)
