"""A spec written to another folder, where it must still find its rows, reviews, models and rules."""

from contextlib import suppress
from copy import deepcopy
from pathlib import Path
from typing import Any

from hunch.disk import write_text
from hunch.errors import SpecError
from hunch.rows.locate import as_call
from hunch.rows.sql import anchored
from hunch.spec.document import from_yaml
from hunch.spec.edit import edited
from hunch.spec.model import Judgment
from hunch.spec.public import shown_spec, spec_yaml


def save_copy(judgment: Judgment, file: Path, questions: dict[str, Any]) -> None:
    """With these questions in place of their namesakes, and with its comments wherever they can be kept."""
    spec = deepcopy(shown_spec(judgment)) | {"reviews": str(judgment.reviews)}
    if questions:
        spec["questions"] |= deepcopy(questions)
    if judgment.source:
        spec["source"] = _anchored(judgment.source, judgment.folder)
    escalations = [each["escalate"] for each in spec.get("questions", {}).values() if each.get("escalate")]
    for keys in (spec, *escalations, *spec.get("targets", {}).values()):
        if keys.get("model", "").startswith("distilled:"):
            keys["model"] = f"distilled:{judgment.folder / keys['model'].partition(':')[2]}"
    text = spec_yaml(spec).encode()
    if judgment.file and not judgment.template:
        own = from_yaml(judgment.file).data
        # An edit is refused where a YAML anchor shares the value.
        with suppress(SpecError):
            text = edited(
                judgment.file, {(key,): value for key, value in spec.items() if own.get(key) != value}
            )
    write_text(file, text)


def _anchored(source: str, folder: Path) -> str:
    call = as_call(source)
    if call and call[1] == "sql":
        return f"sql({anchored(call[2], folder)})"
    path = str(folder / Path(call[2].strip() if call else source).expanduser())
    return f"{call[1]}({path})" if call else path
