"""The reviews file: read as spreadsheets and editors save it, and added to by several processes at once."""

import csv
import io
import os
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TextIO

from hunch.disk import replacing
from hunch.errors import SourceError
from hunch.labels.reviews import UNDO, Reviews, Verdict
from hunch.rows.delimited import DelimitedSource
from hunch.rows.files import broken, reading
from hunch.rows.guard import MARK, guard

COLUMNS = ("qid", "row_id", "state_hash", "verdict", "label", "reviewer", "at", "kind")
# A column that is added only once a verdict needs it.
CHANCE = "chance"

_REQUIRED = COLUMNS[:5]
_CONFLICT_MARKER = re.compile(r"([<=>|])\1{6}( .*)?")
# What a spreadsheet would save back as another number: 010, 1.10, 12e4, a long run of digits.
_LIKE_A_NUMBER = re.compile(r"0\d+|\d+\.\d*0|\d+[eE]\d+|\d{12,}")
_KEPT_AS_TEXT = ("state_hash", "label")
_LOCK_SECONDS = 30

Stamp = tuple[int, int, int] | None


def read_reviews(path: Path) -> Reviews:
    """No file, or an empty one, means no verdicts."""
    while True:
        before = stamp(path)
        try:
            return Reviews(_verdict(path, line, cells) for line, cells in _lines(path))
        except SourceError:
            # Somebody added a verdict meanwhile, which is no fault.
            if stamp(path) == before:
                raise


def stamp(path: Path) -> Stamp:
    """Changes whenever the file does."""
    with reading(path):
        status = path.stat() if path.exists() else None
    return status and (status.st_ino, status.st_size, status.st_mtime_ns)


@contextmanager
def locked(path: Path) -> Iterator[None]:
    """Keep other writers out, so that what is read inside still holds when `append_verdicts` is called."""
    from filelock import FileLock, Timeout

    target = path.resolve()
    lock_file = target.with_name(f".{target.name}.lock")
    try:
        with FileLock(lock_file, _LOCK_SECONDS, is_singleton=True) as lock:
            try:
                yield
            finally:
                # Removed while still held, so that it is never committed. A waiting process starts over.
                if lock.lock_counter == 1:
                    with suppress(OSError):
                        lock_file.unlink()
    except Timeout:
        raise SourceError(f"{path} has been locked by another review for {_LOCK_SECONDS} s") from None
    except OSError as error:
        raise SourceError(f"{path} cannot be written: {error.strerror or error}") from error


def append_verdicts(path: Path, verdicts: Sequence[Verdict]) -> None:
    """Save all of the verdicts, or none. A file in another dialect is first rewritten in ours."""
    needed = [*COLUMNS, CHANCE] if any(verdict.chance for verdict in verdicts) else list(COLUMNS)
    added = [_cells(verdict) for verdict in verdicts]
    with locked(path):
        header = _plain_header(path)
        if set(needed) <= set(header):
            _append(path, _encoded(header, added))
            return
        kept = [cells for _, cells in _lines(path)]
        header = list(dict.fromkeys([*needed, *(kept[0] if kept else ())]))
        with replacing(path) as draft:
            draft.write_bytes(_encoded(header, [dict(zip(header, header)), *kept, *added]))


class _EditedFile(DelimitedSource):
    """Also reads what typing and merging leave: short rows, a repeated header, git's conflict markers."""

    def _records(self, file: TextIO) -> Iterator[tuple[list[list[str]], Sequence[int]]]:
        header = self._head.rows[0]
        for rows, lines in super()._records(file):
            for row in filter(None, rows):
                if _CONFLICT_MARKER.fullmatch(row[0]) or row[1:3] == header[1:3]:
                    row.clear()
                row += [""] * (len(header) - len(row))
            yield rows, lines


def _lines(path: Path) -> Iterator[tuple[int, dict[str, str]]]:
    with reading(path):
        if not path.exists() or (
            path.stat().st_size < 16 and not path.read_bytes().strip(b"\xef\xbb\xbf \r\n")
        ):
            return
    source = _EditedFile(path, (*COLUMNS, CHANCE))
    if missing := [name for name in _REQUIRED if name not in source.columns()]:
        raise SourceError(f"{path} has no column {missing[0]!r}; its header should be {','.join(COLUMNS)}")
    for batch in source.batches():
        for line, row in zip(batch.lines, zip(*batch.columns.values())):
            cells = dict(zip(batch.columns, row))
            yield line, cells | {name: cells[name].removeprefix(MARK) for name in _KEPT_AS_TEXT}


def _verdict(path: Path, line: int, written: Mapping[str, str]) -> Verdict:
    cells = {name: written.get(name, "").strip() for name in (*COLUMNS, CHANCE)}
    for name in ("qid", "state_hash", "verdict"):
        if not cells[name]:
            raise broken(path, line, f"the {name} is empty")
    verdict = Verdict(
        question=cells["qid"],
        row_id=written["row_id"],
        state_hash=cells["state_hash"].lower(),
        verdict=cells["verdict"].lower().replace(" ", "_"),
        labels=tuple(label for label in cells["label"].split("|") if label.strip()),
        reviewer=cells["reviewer"],
        at=cells["at"],
        kind=cells["kind"].lower(),
        chance=read_chance(path, line, cells[CHANCE]) if cells[CHANCE] else None,
    )
    if not (verdict.labels or verdict.excludes or verdict.verdict == UNDO):
        raise broken(path, line, f"the verdict {cells['verdict']!r} needs a label")
    return verdict


def read_chance(path: Path, line: int, cell: str) -> float:
    try:
        chance = float(cell.replace(",", "."))
    except ValueError:
        chance = 0
    if not 0 < chance <= 1:
        raise broken(path, line, f"the chance is {cell!r}; it must be above 0 and at most 1, or empty")
    return chance


def _cells(verdict: Verdict) -> dict[str, str]:
    label, chance = "|".join(verdict.labels), f"{verdict.chance:.6g}" if verdict.chance else ""
    values = (*verdict.subject, verdict.verdict, label, verdict.reviewer, verdict.at, verdict.kind, chance)
    return dict(zip((*COLUMNS, CHANCE), values))


def _as_text(cell: str) -> str:
    """Marks a hash or a label that a spreadsheet would take for a number and change."""
    return MARK + cell if _LIKE_A_NUMBER.fullmatch(cell) else cell


def _encoded(header: Sequence[str], rows: Iterable[Mapping[str, str]]) -> bytes:
    lines = []
    for row in rows:
        cells = {name: guard(row.get(name, "")) for name in header}
        cells.update((name, _as_text(cells[name])) for name in _KEPT_AS_TEXT)
        # Written with CRLF, so that a cell holding either character is quoted.
        csv.writer(line := io.StringIO()).writerow(cells.values())
        lines.append(line.getvalue().removesuffix("\r\n") + "\n")
    return "".join(lines).encode(errors="replace")


def _plain_header(path: Path) -> list[str]:
    """The columns, if the file is UTF-8 with commas and LF, so that a line can simply be added."""
    try:
        text = path.read_bytes().decode()
    except (FileNotFoundError, UnicodeError):
        return []
    header = text.partition("\n")[0]
    return header.split(",") if re.fullmatch(r"\w+(,\w+)+", header) and text.endswith("\n") else []


def _append(path: Path, lines: bytes) -> None:
    with path.open("ab", buffering=0) as file:
        end = file.tell()
        try:
            while lines:
                lines = lines[file.write(lines) :]
            os.fsync(file.fileno())
        except BaseException:
            # Half a line, as on a full disk, could read as another verdict.
            file.truncate(end)
            raise
