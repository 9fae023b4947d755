"""The files that `test` leaves: its results, a receipt, and the mistakes."""

import json
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any, NamedTuple

import msgspec

from hunch.disk import write_text
from hunch.errors import SourceError
from hunch.evaluate.gold import Gold
from hunch.evaluate.test.questions import mistakes_of
from hunch.evaluate.test.results import Results
from hunch.rows.base import BATCH_ROWS
from hunch.rows.export import write_rows
from hunch.runner.judged import ACT, REVIEW
from hunch.runner.setup import Setup, name_part
from hunch.spec.state import shown_text

_OF_ONE_RUN = ("at", "git_sha", "cost", "target")


class MistakeRow(NamedTuple):
    """A line of the file of mistakes."""

    judgment: str
    question: str
    id: str
    got: str | None
    p: float
    route: str | None
    gold: str
    gold_from: str
    text: str


def results_path(setup: Setup) -> Path:
    home, tested = setup.store.folder.parent, _tested(setup)
    name = tested.relative_to(home) if home in tested.parents else tested.name
    target = f"@{name_part(setup.target)}" if setup.target else ""
    return setup.store.folder / "target" / f"{name}{_model_suffix(setup)}{target}.json"


def receipt_path(setup: Setup) -> Path:
    name, tested = f"results{_model_suffix(setup)}.json", _tested(setup)
    return (
        tested / name if tested == setup.project.path.resolve() else tested.with_name(f"{tested.name}.{name}")
    )


def _tested(setup: Setup) -> Path:
    """The folder, or the spec without its extension. Specs built in Python go by their last judgment."""
    path, last = setup.project.path.resolve(), list(setup.project.judgments.values())[-1]
    if not path.is_dir():
        return path.with_suffix("")
    return path if last.file else path / last.name


def _model_suffix(setup: Setup) -> str:
    return setup.suffix if setup.options.model else ""


def as_document(results: Results, *, receipt: bool = False) -> dict[str, Any]:
    """The results as the file holds them."""
    fields = {name: getattr(results, name) for name in Results.__struct_fields__}
    document: dict[str, Any] = _rounded(msgspec.to_builtins(fields))
    # A fraction of a cent matters, when a run costs no more.
    document["cost"] = results.cost and round(results.cost, 6)
    left_out = [*(_OF_ONE_RUN if receipt else ()), *(() if results.source else ("source",))]
    return {name: value for name, value in document.items() if name not in left_out}


def _rounded(value: Any) -> Any:
    if isinstance(value, dict):
        return {name: _rounded(each) for name, each in value.items()}
    if isinstance(value, list | tuple):
        return list(map(_rounded, value))
    return round(value, 4) if isinstance(value, float) else value


def write_results(path: Path, results: Results, *, receipt: bool = False) -> None:
    write_text(path, json.dumps(as_document(results, receipt=receipt), indent=1, ensure_ascii=False) + "\n")


def read_results(path: Path) -> Results | None:
    """None when `test` has not finished since it last started."""
    try:
        return msgspec.json.decode(path.read_bytes(), type=Results)
    except FileNotFoundError:
        return None
    except (OSError, msgspec.DecodeError) as error:
        raise SourceError(f"{path} cannot be read as results ({error}); run `hunch test` again") from error


def write_mistakes(path: Path, golds: Mapping[str, Mapping[str, Gold]]) -> int:
    batches = (batch for each in golds.values() for gold in each.values() for batch in mistake_rows(gold))
    return write_rows(path, MistakeRow._fields, batches, ["p"])


def mistake_rows(gold: Gold, most: int | None = None) -> Iterator[list[MistakeRow]]:
    scored, answers, rows = gold.key.scored, gold.key.answers, mistakes_of(gold)[:most].tolist()
    for start in range(0, len(rows), BATCH_ROWS):
        some = rows[start : start + BATCH_ROWS]
        yield [
            MistakeRow(
                scored.judgment.name,
                answers.question.name,
                scored.ids[row],
                answers.label_at(row),
                round(float(answers.confidence[row]), 4),
                ACT if answers.acted[row] else REVIEW if answers.unsure[row] else None,
                "|".join(gold.labels_at(row)),
                "review" if gold.reviewed[row] else "source",
                shown_text(state),
            )
            for row, state in zip(some, scored.states.at(some))
        ]
