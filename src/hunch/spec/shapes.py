"""The vocabulary in which keys are declared. Each shape checks a value and describes itself as JSON Schema.

`read` reports what is wrong and returns the usable part of a value, or None when there is none.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

from hunch.errors import did_you_mean
from hunch.spec.document import Document, KeyPath, scalar_text

Schema = dict[str, Any]


def dotted(path: KeyPath) -> str:
    """A key path as people write it: `examples[0].row`."""
    steps = (f".{step}" if str(step).isprintable() else f".{step!r}" for step in path)
    return "".join(f"[{raw}]" if isinstance(raw, int) else step for raw, step in zip(path, steps))[1:]


def in_curly_quotes(text: str) -> bool:
    return text.startswith(("“", "‘", "„")) and text.endswith(("”", "’", "“"))


def _described(value: Any) -> str:
    if isinstance(value, dict | list):
        kind = "mapping" if isinstance(value, dict) else "list"
        return f"a {kind}" if value else f"an empty {kind}"
    if value is None:
        return "empty"
    return repr(value[:60]) if isinstance(value, str) else scalar_text(value)


class Shape(ABC):
    wanted: str

    @abstractmethod
    def fits(self, value: Any) -> bool:
        """Whether the value is of this kind, whatever is inside it."""

    @abstractmethod
    def schema(self) -> Schema: ...

    def read(self, value: Any, path: KeyPath, document: Document) -> Any:
        if self.fits(value):
            return self.inside(value, path, document)
        message = f"{dotted(path)} must be {self.wanted}, not {_described(value)}{self.hint(value)}"
        document.error(message, *path)
        return None

    def inside(self, value: Any, path: KeyPath, document: Document) -> Any:
        return value

    def hint(self, value: Any) -> str:
        return ""


class Plain(Shape):
    """A value that one test decides."""

    def __init__(self, wanted: str, test: Callable[[Any], bool], **schema: Any) -> None:
        self.wanted, self._test, self._schema = wanted, test, schema

    def fits(self, value: Any) -> bool:
        return self._test(value)

    def schema(self) -> Schema:
        return self._schema


def number(wanted: str, test: Callable[[float], bool], whole: bool = False, **bounds: Any) -> Plain:
    kinds, name = ((int,), "integer") if whole else ((int, float), "number")
    return Plain(wanted, lambda value: type(value) in kinds and test(value), type=name, **bounds)


class Verbatim(Shape):
    """Any scalar, read as the text that was typed: `010` is not eight."""

    wanted = "text"

    def fits(self, value: Any) -> bool:
        return isinstance(value, str | int | float)

    def inside(self, value: Any, path: KeyPath, document: Document) -> Any:
        text = document.spellings.get(path, scalar_text(value))
        if text != scalar_text(value):
            document.rewrite(path, text)
        return text

    def schema(self) -> Schema:
        return {"type": ["string", "number", "boolean"]}


class Name(Verbatim):
    """Text that must match something exactly: a column, a path, a pattern."""

    def __init__(self, wanted: str) -> None:
        self.wanted = wanted

    def fits(self, value: Any) -> bool:
        return super().fits(value) and value != "" and "\0" not in str(value)

    def inside(self, value: Any, path: KeyPath, document: Document) -> Any:
        text = super().inside(value, path, document)
        if in_curly_quotes(text):
            document.error(f"{dotted(path)} is in curly quotes ({text!r}); use straight ones", *path)
            return None
        return text


class Word(Shape):
    def __init__(self, *words: str) -> None:
        self.words = words
        self.wanted = "one of " + ", ".join(words)

    def fits(self, value: Any) -> bool:
        return value in self.words

    def hint(self, value: Any) -> str:
        return did_you_mean(value, self.words) if isinstance(value, str) else ""

    def schema(self) -> Schema:
        return {"enum": list(self.words)}


class ListOf(Shape):
    """A list, in which an item that cannot be used leaves a None, so that positions still match lines."""

    def __init__(self, wanted: str, item: Shape, least: int = 0, most: int | None = None) -> None:
        self.wanted, self.item, self.least, self.most = wanted, item, least, most

    def fits(self, value: Any) -> bool:
        return isinstance(value, list) and self.least <= len(value) <= (self.most or len(value))

    def hint(self, value: Any) -> str:
        return f" of {len(value)}" if isinstance(value, list) and value else ""

    def inside(self, value: Any, path: KeyPath, document: Document) -> Any:
        return [self.item.read(item, (*path, index), document) for index, item in enumerate(value)]

    def schema(self) -> Schema:
        limits = {"minItems": self.least, "maxItems": self.most}
        return {"type": "array", "items": self.item.schema()} | {k: v for k, v in limits.items() if v}


class MapOf(Shape):
    """A mapping whose keys the user chooses. A value that cannot be used leaves a None."""

    def __init__(self, wanted: str, value: Shape, least: int = 0) -> None:
        self.wanted, self.value, self.least = wanted, value, least

    def fits(self, value: Any) -> bool:
        return isinstance(value, dict) and len(value) >= self.least

    def inside(self, value: Any, path: KeyPath, document: Document) -> Any:
        return {key: self.value.read(item, (*path, key), document) for key, item in value.items()}

    def schema(self) -> Schema:
        least = {"minProperties": self.least} if self.least else {}
        return {"type": "object", "additionalProperties": self.value.schema(), **least}


class Either(Shape):
    def __init__(self, *shapes: Shape) -> None:
        self.shapes = shapes
        self.wanted = ", or ".join(shape.wanted for shape in shapes)

    def fits(self, value: Any) -> bool:
        return any(shape.fits(value) for shape in self.shapes)

    def hint(self, value: Any) -> str:
        return self.shapes[0].hint(value)

    def inside(self, value: Any, path: KeyPath, document: Document) -> Any:
        return next(shape for shape in self.shapes if shape.fits(value)).inside(value, path, document)

    def schema(self) -> Schema:
        return {"anyOf": [shape.schema() for shape in self.shapes]}


class Key(NamedTuple):
    shape: Shape
    # Shown by editors. An empty one hides the key from them.
    description: str
    required: bool = False


class Record(Shape):
    """A mapping with known keys. The result leaves out those that cannot be used."""

    def __init__(self, keys: Mapping[str, Key], blanks: bool = True, private: bool = False) -> None:
        self.keys = keys
        # Whether an optional key with no value counts as absent.
        self.blanks = blanks
        # Whether keys that start with `_` are the user's own.
        self.private = private
        self.wanted = "a mapping with keys such as " + ", ".join(list(keys)[:3])
        # For a key that only a related record takes: what to say about it.
        self.misplaced: dict[str, str] = {}

    def fits(self, value: Any) -> bool:
        return isinstance(value, dict)

    def inside(self, value: Any, path: KeyPath, document: Document) -> Any:
        found = {}
        for name, item in value.items():
            if name not in self.keys:
                if not (self.private and name.startswith("_")):
                    document.error(self._unknown(name, path), *path, name)
            elif item is not None or self.keys[name].required or not self.blanks:
                found[name] = self.keys[name].shape.read(item, (*path, name), document)
        for name, key in self.keys.items():
            if key.required and name not in value:
                document.error(f"{dotted(path) or 'the spec'} needs `{name}`: {key.shape.wanted}", *path)
        return {name: item for name, item in found.items() if item is not None}

    def _unknown(self, name: str, path: KeyPath) -> str:
        if name in self.misplaced:
            return f"{dotted((*path, name))} {self.misplaced[name]}"
        valid = [name for name, key in self.keys.items() if key.description]
        hint = did_you_mean(name, valid) or f" (the keys are {', '.join(valid)})"
        if name.startswith("\u00a0"):
            hint = "; the line is indented with no-break spaces: retype them as plain ones"
        return f"unknown key {name!r}{' in ' + dotted(path) if path else ''}{hint}"

    def schema(self) -> Schema:
        shown = {name: key for name, key in self.keys.items() if key.description}
        required = [name for name, key in shown.items() if key.required]
        return {
            "type": "object",
            "properties": {
                name: {"description": key.description, **key.shape.schema()} for name, key in shown.items()
            },
            **({"required": required} if required else {}),
            **({"patternProperties": {"^_": {}}} if self.private else {}),
            "additionalProperties": False,
        }


class Typed(Shape):
    """A mapping whose `type` says which keys it takes."""

    def __init__(self, description: str, kinds: Mapping[str, Mapping[str, Key]]) -> None:
        self.wanted = "a mapping with a `type`"
        self.tag = Key(Word(*kinds), description, required=True)
        self.records = {kind: Record({"type": self.tag, **keys}) for kind, keys in kinds.items()}
        names = {name: [kind for kind in kinds if name in kinds[kind]] for k in kinds.values() for name in k}
        for record in self.records.values():
            record.misplaced = {name: f"needs type {' or '.join(on)}" for name, on in names.items()}
        anything = Key(Plain("anything", lambda _: True), "Depends on the type.")
        self.untyped = Record({"type": self.tag, **dict.fromkeys(names, anything)})

    def fits(self, value: Any) -> bool:
        return isinstance(value, dict)

    def inside(self, value: Any, path: KeyPath, document: Document) -> Any:
        if self.tag.shape.fits(value.get("type")):
            return self.records[value["type"]].inside(value, path, document)
        self.untyped.inside(value, path, document)
        return None

    def schema(self) -> Schema:
        return {
            "type": "object",
            "properties": {"type": {"description": self.tag.description, **self.tag.shape.schema()}},
            "required": ["type"],
            "allOf": [
                {"if": {"properties": {"type": {"const": kind}}, "required": ["type"]}, "then": r.schema()}
                for kind, r in self.records.items()
            ],
        }
