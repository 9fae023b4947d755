"""A Pydantic field as a question, and an answer's label as the field's value."""

from collections.abc import Mapping
from enum import Enum, IntEnum
from types import NoneType, UnionType
from typing import Annotated, Any, Literal, Union, get_args, get_origin

from hunch.errors import UsageError, did_you_mean, needing
from hunch.spec.model import NONE_OF_THESE, YES

with needing("pydantic"):
    from pydantic import BaseModel
    from pydantic.fields import FieldInfo

# The question that stands for a bare type, such as `bool`.
BARE = "output"
_SUPPORTED = "bool, a Literal or Enum, a list of one of those two, or an IntEnum from 0 to n-1"


def is_model(cls: Any) -> bool:
    return isinstance(cls, type) and issubclass(cls, BaseModel)


def fields_of(cls: Any, description: str | None = None) -> dict[str, FieldInfo]:
    if is_model(cls):
        return dict(cls.model_fields)
    info = FieldInfo.from_annotation(cls)
    info.description = description or info.description
    return {BARE: info}


def agents_name(name: str | None, info: FieldInfo) -> str:
    """What Pydantic AI calls a field. A bare type has no name of its own."""
    aliases = getattr(info.validation_alias, "choices", [info.validation_alias])
    return next((each for each in aliases if isinstance(each, str)), name or "response")


def extra(info: FieldInfo, key: str) -> dict[str, Any]:
    """One part of a field's `json_schema_extra`."""
    extras: Any = info.json_schema_extra
    return dict(extras.get(key, {})) if isinstance(extras, Mapping) else {}


def without_none(annotation: Any) -> tuple[Any, bool]:
    """The type inside aliases, `Annotated` and `| None`, and whether None was allowed."""
    if hasattr(annotation, "__value__"):
        return without_none(annotation.__value__)
    if get_origin(annotation) is Annotated:
        return without_none(get_args(annotation)[0])
    if get_origin(annotation) in (Union, UnionType):
        others = [each for each in get_args(annotation) if each is not NoneType]
        if len(others) == 1:
            return without_none(others[0])[0], True
    return annotation, False


class TypedField:
    def __init__(self, name: str, info: FieldInfo) -> None:
        self.name, self._info = name, info
        annotation, self._optional = without_none(info.annotation)
        self._values: dict[str, Any] = {}
        if annotation is bool:
            self._type = "noul"
        elif get_origin(annotation) is list and get_args(annotation):
            self._type, self._values = "multi", self._options(without_none(get_args(annotation)[0])[0])
        elif isinstance(annotation, type) and issubclass(annotation, IntEnum):
            self._type, self._values = "score", {each.name: each for each in sorted(annotation)}
            if list(self._values.values()) != list(range(len(self._values))):
                raise TypeError(
                    f"{name}: a score's IntEnum must have the values 0 to {len(self._values) - 1}"
                )
        else:
            self._type, self._values = "choice", self._options(annotation)

    def _options(self, annotation: Any) -> dict[str, Any]:
        if get_origin(annotation) is Literal:
            self._optional |= None in get_args(annotation)
            values = [each for each in get_args(annotation) if each is not None]
        elif isinstance(annotation, type) and issubclass(annotation, Enum):
            values = list(annotation)
        else:
            raise TypeError(f"{self.name}: {self._info.annotation} is no question; use {_SUPPORTED}")
        options = {_label(value): value for value in values}
        if len(options) < len(values):
            raise TypeError(f"{self.name}: two of its options are the same as text")
        return options

    def question(self) -> dict[str, Any]:
        instructions = self._info.description or self.name.replace("_", " ").capitalize() + "?"
        question: dict[str, Any] = {"type": self._type, "instructions": instructions}
        given = {_label(key): text for key, text in extra(self._info, "options").items()}
        for label in given.keys() - self._values.keys():
            raise UsageError(f"{self.name}: there is no option {label!r}{did_you_mean(label, self._values)}")
        described = {label: given.get(label) or _docstring(value) for label, value in self._values.items()}
        if self._type == "score":
            question["criteria"] = [
                text or name.lower().replace("_", " ") for name, text in described.items()
            ]
        elif self._type != "noul":
            question["criteria"] = described
        if self._type == "choice" and self._optional:
            question["none"] = "None of the options fits"
        return question | extra(self._info, "hunch")

    def values(self, answers: Mapping[str, Mapping[str, Any]]) -> dict[str, Any]:
        """{name: value}, or nothing where the field is unanswered and so keeps its default."""
        # The answers may be to a spec that was recorded from an agent.
        for name in (self.name, agents_name(None if self.name == BARE else self.name, self._info)):
            said = {label: answers.get(f"{name}__{label}", {}).get("label") for label in self._values}
            if self._type == "multi" and any(said.values()):
                return {self.name: [self._values[label] for label in said if said[label] == YES]}
            if (label := answers.get(name, {}).get("label")) is not None:
                return {self.name: self._value(label)}
        return {self.name: []} if self._type == "multi" else {}

    def _value(self, label: str) -> Any:
        values = self._values
        if self._type == "noul":
            values = {YES: True, "no": False}
        elif self._type == "score":
            values, label = {str(level.value): level for level in values.values()}, label.partition(":")[0]
        elif self._optional:
            values = {NONE_OF_THESE: None, "none": None} | values
        if label not in values:
            raise UsageError(f"{self.name}: its type has no value for the answer {label!r}")
        return values[label]


def _label(value: Any) -> str:
    if isinstance(value, Enum):
        return value.value if isinstance(value.value, str) else value.name
    return str(value)


def _docstring(value: Any) -> str:
    """Only one set on the member itself: the rest inherit their class's."""
    return vars(value).get("__doc__") or "" if isinstance(value, Enum) else ""
