"""Changing values in a spec's text. Every other character stays: comments, order, quotes and line ends."""

import codecs
import copy
import json
import math
import re
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import yaml
from msgspec import Struct, field

from hunch.disk import replacing
from hunch.errors import SpecError
from hunch.spec.document import from_yaml

# Values by the keys that lead to them, such as {("questions", "team", "act"): 0.9}.
Changes = Mapping[tuple[str, ...], Any]

_ENCODINGS = {codecs.BOM_UTF8: "utf-8", codecs.BOM_UTF16_LE: "utf-16-le", codecs.BOM_UTF16_BE: "utf-16-be"}


class _Span(Struct):
    """Where a YAML value lies in the text. A mapping also has its keys' spans, each with its value's."""

    start: int
    end: int
    column: int
    event: yaml.Event
    entries: dict[str, tuple["_Span", "_Span"]] = field(default_factory=dict)

    @property
    def is_flow(self) -> bool:
        return bool(getattr(self.event, "flow_style", False))


class _Dumper(yaml.SafeDumper):
    def represent_str(self, data: str) -> yaml.ScalarNode:
        # Blank lines at either end of a block scalar would merge with those around it in the file.
        is_prose = data.replace("\n", "").isprintable() and data.strip() == data.removesuffix("\n") != ""
        style = None if data.isprintable() else "|" if is_prose else '"'
        return self.represent_scalar("tag:yaml.org,2002:str", data, style)


_Dumper.add_representer(str, _Dumper.represent_str)


def edited(file: Path, changes: Changes) -> bytes:
    """The file's content with the changes made. Keys that it lacks are added.

    The result is read back, so an edit that would change anything else raises SpecError.
    """
    expected = from_yaml(file).data
    content = file.read_bytes()
    mark = next((mark for mark in _ENCODINGS if content.startswith(mark)), b"")
    encoding = _ENCODINGS.get(mark, "utf-8")
    text = content.removeprefix(mark).decode(encoding)
    for path, value in changes.items():
        for leaf, each in list(_differences(expected, path, value)):
            text = _with_value(text, leaf, each)
            _assign(expected, leaf, each)
    try:
        faithful = json.dumps(from_yaml(file, text).data) == json.dumps(expected)
    except SpecError:
        faithful = False
    if not faithful:
        keys = ", ".join(".".join(path) for path in changes)
        raise SpecError(
            f"{file}: setting {keys} would change other values too, as when a YAML anchor (&name) "
            "shares it; nothing was written, so make this edit by hand"
        )
    return mark + text.encode(encoding)


def write_values(files: Mapping[Path, Changes]) -> None:
    """Edit specs in place: none of them unless all can be edited, and each one whole or not at all."""
    for file, content in {file: edited(file, changes) for file, changes in files.items()}.items():
        try:
            # Renaming would replace even a file that was made read-only.
            file.open("ab").close()
            with replacing(file) as draft:
                draft.write_bytes(content)
        except OSError as error:
            raise SpecError(f"{file}: cannot be written: {error.strerror}") from None


def written_act(act: Mapping[str, float]) -> float | dict[str, float]:
    """Each label's threshold as a spec gives them: one number if they are all the same."""
    return dict(act) if len(set(act.values())) > 1 else max(act.values())


def _differences(data: Any, path: tuple[str, ...], value: Any) -> Iterator[tuple[tuple[str, ...], Any]]:
    """The smallest edits that set a value, so that the comments inside a mapping survive."""
    current = data
    for key in path:
        current = current.get(key, ...) if isinstance(current, dict) else ...
    if isinstance(value, Mapping) and isinstance(current, dict) and list(current) == list(value):
        for key, each in value.items():
            yield from _differences(data, (*path, key), each)
    elif repr(current) != repr(value):
        yield path, value


def _assign(data: dict[str, Any], path: tuple[str, ...], value: Any) -> None:
    for key in path[:-1]:
        if not isinstance(data.get(key), dict):
            data[key] = {}
        data = data[key]
    data[path[-1]] = copy.deepcopy(value)


def _with_value(text: str, path: tuple[str, ...], value: Any) -> str:
    events = (event for event in yaml.parse(text, yaml.SafeLoader) if not _is_frame(event))
    parent = _span(next(events), events, text)
    name, *rest = path
    while rest and name in parent.entries and parent.entries[name][1].entries:
        parent, (name, *rest) = parent.entries[name][1], rest
    for key in reversed(rest):
        value = {key: value}
    newline = "\r\n" if "\r\n" in text else "\n"
    first_key, _ = next(iter(parent.entries.values()))
    indent = newline + " " * first_key.column

    if name not in parent.entries:
        end = max(span.end for _, span in parent.entries.values())
        if parent.is_flow:
            return f"{text[:end]}, {_inline({name: value})[1:-1]}{text[end:]}"
        end = _line_end(text, end)
        return f"{text[:end]}{indent}{_inline(name)}:{indent.join(_lines(value))}{text[end:] or newline}"

    key_span, span = parent.entries[name]
    start = text.index(":", key_span.end) + 1
    if rest and isinstance(span.event, yaml.AliasEvent):
        lines = [f" {{<<: {text[span.start : span.end]}, {_inline(value)[1:]}"]
    else:
        lines = [" " + _inline(value)] if parent.is_flow else _lines(value)
    end = span.end if parent.is_flow else _line_end(text, span.end)
    # A comment stands after the old value, or after the key when the value starts on the next line.
    heading = re.match(r"[ \t]*?(?:[ \t][|>][-+\d]*)?([ \t]+#[^\r\n]*)", text[start : span.end])
    lines[0] += (heading[1] if heading and not parent.is_flow else "") + text[span.end : end]
    return text[:start] + indent.join(lines) + (text[end:] or newline)


def _is_frame(event: yaml.Event) -> bool:
    return isinstance(event, yaml.StreamStartEvent | yaml.DocumentStartEvent)


def _span(event: Any, events: Iterator[Any], text: str) -> _Span:
    span = _Span(event.start_mark.index, event.end_mark.index, event.start_mark.column, event)
    if not isinstance(event, yaml.CollectionStartEvent):
        # A block scalar's own end lies past the blank lines after it.
        span.end = span.start + len(text[span.start : span.end].rstrip(" \r\n"))
        return span
    items = []
    while not isinstance(event := next(events), yaml.CollectionEndEvent):
        items.append(_span(event, events, text))
    span.end = event.end_mark.index if span.is_flow and event.end_mark else items[-1].end
    if isinstance(span.event, yaml.MappingStartEvent):
        span.entries = {getattr(k.event, "value", ""): (k, v) for k, v in zip(items[::2], items[1::2])}
    return span


def _line_end(text: str, position: int) -> int:
    return position + len(re.split(r"[\r\n]", text[position:], maxsplit=1)[0])


def _inline(value: Any) -> str:
    return _dump([value], flow=True)[1:-1]


def _lines(value: Any) -> list[str]:
    """What follows a key's colon in a block mapping. Numbers stay on that line, and text gets its own."""
    if isinstance(value, Mapping) and all(isinstance(each, int | float) for each in value.values()):
        return [" " + _inline(value)]
    return _dump({"k": value}, flow=False).removeprefix("k:").split("\n")


def _dump(data: Any, flow: bool) -> str:
    options: dict[str, Any] = {"allow_unicode": True, "sort_keys": False, "width": math.inf}
    return str(yaml.dump(data, Dumper=_Dumper, default_flow_style=flow, **options)).removesuffix("\n")
