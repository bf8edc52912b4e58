"""CSV and its relatives as a grid. The csv module reads the head of the file, which is all of a small one."""

import csv
import re
from itertools import islice, zip_longest
from pathlib import Path

from hindsheet.errors import InputError
from hindsheet.reading import limits
from hindsheet.reading.tables.header import HEAD_ROWS, TEXT, Grid, kind_of
from hindsheet.reading.tables.numbers import shown_decimal
from hindsheet.reading.tables.table import Column

SMALL_BYTES = 4_000_000
"""Below this size the csv module has finished before pandas is imported."""
SEPARATORS = "\t;|,"


def read_delimited(path: Path, encoding: str | None, notes: list[str]) -> Grid:
    data = path.read_bytes()
    line_count = data.count(b"\n") or data.count(b"\r")
    limits.check(line_count, limits.MAX_ROWS, "rows")
    encoding = encoding or _encoding(data)
    del data
    if not encoding.lower().startswith("utf"):
        notes.append(f"The text was read as {encoding}; --encoding names another encoding.")
    separator, small = (
        _separator(path, encoding),
        path.stat().st_size <= SMALL_BYTES,
    )
    rows = _rows(path, encoding, separator, None if small else HEAD_ROWS)
    width = max(map(len, rows), default=0)
    limits.check(width, limits.MAX_COLUMNS, "columns")
    limits.check(width * line_count, limits.MAX_SHEET_CELLS if small else limits.MAX_CELLS, "cells")
    head = [row + [""] * (width - len(row)) for row in rows[:HEAD_ROWS]]

    def columns_from(start: int) -> list[Column]:
        if small:
            return [
                Column.of("", cells[1:]) for cells in zip_longest([""] * width, *rows[start:], fillvalue="")
            ]
        from hindsheet.reading.sources.large import large_columns

        return large_columns(head, start, filepath_or_buffer=path.resolve(), sep=separator, encoding=encoding)

    return Grid(head, columns_from, 1, _usual_decimal(separator, rows[:100]), separator == ",")


def _encoding(data: bytes) -> str:
    """UTF-8, or else what chardet makes of the words. Figures would drown the few letters that tell."""
    try:
        data.decode()
    except UnicodeDecodeError as error:
        import chardet

        near = data[max(0, error.start - 1000) : error.start + 1_000_000]
        letters = near if b"\0" in near else b" ".join(dict.fromkeys(re.findall(rb"[@-\xff]+", near)))
        found = chardet.detect(letters, encoding_era=chardet.EncodingEra.MODERN_WEB, prefer_superset=True)
        return found["encoding"] or "utf-8"
    return "utf-8-sig"


def _separator(path: Path, encoding: str) -> str:
    """Dates and numbers come out whole only at the right separator, whatever titles stand above them."""
    with path.open(encoding=encoding) as file:
        lines = [
            re.sub(r'"[^"]*"', lambda quoted: _unquoted(quoted[0]), line[:400]) for line in islice(file, 120)
        ]

    def merit(separator: str) -> float:
        rows = [line.split(separator) for line in lines if separator in line]
        tried = rows[:: len(rows) // 12 + 1]
        understood = sum(min(2, sum(kind_of(cell.strip()) > TEXT for cell in row)) for row in tried)
        return (understood / max(len(tried), 1) + 0.01) * len(rows)

    # Commas also stand inside numbers and dates, so they come last and must win clearly.
    merits = {separator: merit(separator) for separator in SEPARATORS}
    return next(separator for separator in SEPARATORS if merits[separator] >= 0.6 * max(merits.values()))


def _unquoted(cell: str) -> str:
    """A quoted cell without its quotes and without anything that could be taken for a separator."""
    return re.sub(f'["{SEPARATORS}]', "", cell)


def _rows(path: Path, encoding: str, separator: str, count: int | None) -> list[list[str]]:
    rows: list[list[str]] = []
    with path.open(encoding=encoding, newline="") as file:
        try:
            rows.extend(
                islice(csv.reader(file, delimiter=separator, skipinitialspace=True, strict=True), count)
            )
        except csv.Error as error:
            raise InputError(
                f"Row {len(rows) + 1} has a stray or unclosed quote, or is not CSV ({error})."
            ) from error
    return rows


def _usual_decimal(separator: str, rows: list[list[str]]) -> str | None:
    """What 1.234 or 1,234 means where its own column does not show: what the rest of the file suggests."""
    if separator == ",":
        return "."
    cells = [cell.strip() for row in rows for cell in row[:50]]
    dotted_dates = any(re.match(r"\d\d?\.\d\d?\.\d\d(\d\d)?\b", cell) for cell in cells)
    return shown_decimal(cells) or ("," if dotted_dates else None if separator == ";" else ".")
