"""Writing rows to a file in the format that its extension names."""

import csv
import json
import math
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any, TextIO

from hunch.disk import replacing, writing
from hunch.errors import SourceError, UsageError
from hunch.rows.guard import guarded

Cell = str | float | None
Batches = Iterable[Sequence[Sequence[Cell]]]

EXCEL_ROWS = 1_048_576
EXCEL_COLUMNS = 16_384
EXCEL_CELL_CHARS = 32_767


class _DoesNotFitError(Exception):
    """The format cannot hold the rows. `write_rows` adds the name of the file."""


def write_rows(path: Path, columns: Sequence[str], batches: Batches, numbers: Collection[str] = ()) -> int:
    """Write batches of row tuples and return how many rows there were. A failure leaves the old file.

    `numbers` names the columns that hold floats; the others hold text. None is a missing value.
    """
    writer = _WRITERS.get(path.suffix.lower())
    if writer is None:
        raise UsageError(f"cannot tell the format of {path}: its name must end in {', '.join(_WRITERS)}")
    try:
        with writing(path), replacing(path) as draft:
            return writer(draft, columns, batches, numbers)
    except _DoesNotFitError as error:
        raise SourceError(f"{path}: {error}; export to .csv, .jsonl or .parquet instead") from None


def write_text_rows(stream: TextIO, format: str, columns: Sequence[str], batches: Batches) -> int:
    """Write `csv`, `tsv` or `jsonl` to an open stream, and return how many rows there were."""
    count = 0
    if format == "jsonl":
        encode = json.JSONEncoder(ensure_ascii=False).encode
        for batch in batches:
            stream.writelines(encode(dict(zip(columns, map(_finite, row)))) + "\n" for row in batch)
            count += len(batch)
    elif format in ("csv", "tsv"):
        # With CRLF as the line end, a cell holding either character is quoted.
        writer = csv.writer(stream, delimiter="," if format == "csv" else "\t", lineterminator="\r\n")
        writer.writerow(guarded(columns))
        for batch in batches:
            writer.writerows(map(guarded, batch))
            count += len(batch)
    else:
        raise UsageError(f"{format} cannot be written as text; use csv, tsv or jsonl")
    return count


def _finite(cell: Cell) -> Cell:
    return None if isinstance(cell, float) and not math.isfinite(cell) else cell


_Writer = Callable[[Path, Sequence[str], Batches, Collection[str]], int]


def _text_writer(format: str, encoding: str) -> _Writer:
    def write(path: Path, columns: Sequence[str], batches: Batches, numbers: Collection[str]) -> int:
        with path.open("w", encoding=encoding, newline="") as file:
            return write_text_rows(file, format, columns, batches)

    return write


def _write_xlsx(path: Path, columns: Sequence[str], batches: Batches, numbers: Collection[str]) -> int:
    from xlsxwriter import Workbook
    from xlsxwriter.exceptions import XlsxWriterException

    if len(columns) > EXCEL_COLUMNS:
        raise _DoesNotFitError(f"a sheet holds {EXCEL_COLUMNS:,} columns, and there are {len(columns):,}")
    book = Workbook(path, {"constant_memory": True, "tmpdir": path.parent})
    sheet = book.add_worksheet()
    sheet.freeze_panes(1, 0)
    # Cells formatted as text stay text when someone edits them.
    text = book.add_format({"num_format": "@"})
    count = 0
    with sheet.fh:
        _write_sheet_row(sheet, 0, columns, columns, text)
        for count, row in enumerate(_flat(batches), 1):
            if count >= EXCEL_ROWS:
                raise _DoesNotFitError(f"a sheet holds {EXCEL_ROWS - 1:,} rows under its header")
            _write_sheet_row(sheet, count, row, columns, text)
        try:
            book.close()
        except XlsxWriterException as error:
            raise OSError(str(error)) from error
    return count


def _write_sheet_row(sheet: Any, at: int, row: Sequence[Cell], columns: Sequence[str], text: Any) -> None:
    for column, cell in enumerate(map(_finite, row)):
        if cell is None or cell == "":
            continue
        if not isinstance(cell, str):
            sheet.write_number(at, column, cell)
        # Excel counts in UTF-16, where an emoji is two.
        elif len(cell) * 2 > EXCEL_CELL_CHARS and len(cell.encode("utf-16-le")) > EXCEL_CELL_CHARS * 2:
            raise _DoesNotFitError(
                f"{columns[column]!r} in row {at + 1:,} is longer than the "
                f"{EXCEL_CELL_CHARS:,} characters that an Excel cell holds"
            )
        elif cell.startswith("<r>") and cell.endswith("</r>"):
            # XlsxWriter would take this for its own markup and write it unescaped.
            sheet.write_rich_string(at, column, cell[0], cell[1], cell[2:])
        else:
            # Some versions of Excel show a long cell in the text format as ####.
            sheet.write_string(at, column, cell, text if len(cell) < 256 else None)


def _flat(batches: Batches) -> Iterator[Sequence[Cell]]:
    return (row for batch in batches for row in batch)


def _write_parquet(path: Path, columns: Sequence[str], batches: Batches, numbers: Collection[str]) -> int:
    import polars as pl

    schema = {name: pl.Float64 if name in numbers else pl.String for name in columns}
    # Polars would pull from `batches` on a thread of its own, which a SQLite cursor forbids.
    parts, count = [path.with_name("empty")], 0
    try:
        pl.DataFrame(schema=schema).write_parquet(parts[0])
        for batch in filter(None, batches):
            parts.append(path.with_name(f"part-{len(parts)}"))
            pl.DataFrame(dict(zip(columns, zip(*batch))), schema=schema).write_parquet(parts[-1])
            count += len(batch)
        pl.scan_parquet(parts, glob=False, hive_partitioning=False).sink_parquet(path)
    except pl.exceptions.ComputeError as error:
        raise OSError(str(error)) from error
    return count


# Without a byte-order mark, Excel reads UTF-8 in the local code page.
_WRITERS: dict[str, _Writer] = {
    ".csv": _text_writer("csv", "utf-8-sig"),
    ".tsv": _text_writer("tsv", "utf-8-sig"),
    ".xlsx": _write_xlsx,
    ".jsonl": _text_writer("jsonl", "utf-8"),
    ".parquet": _write_parquet,
}
