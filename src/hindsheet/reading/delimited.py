"""CSV and its relatives as a grid. The csv module reads a small file; pandas, slow to import, a large one."""

import csv
import io
import re
import warnings
from collections.abc import Iterator
from functools import partial
from itertools import islice, zip_longest
from typing import Any

import charset_normalizer
import numpy as np

from hindsheet.errors import InputError
from hindsheet.reading import limits
from hindsheet.reading.header import BLANK, HEAD_ROWS, TEXT, Grid, kind_of
from hindsheet.reading.numbers import is_missing, shown_decimal
from hindsheet.reading.table import Cell, Column

SMALL_BYTES = 4_000_000
ENCODINGS = ["utf_8", "utf_16", "utf_32", "cp1252"]
SEPARATORS = "\t;,|"
_PLAIN_NUMBER = re.compile(r"-?(?:0|[1-9]\d*)(?:\.\d+)?(?:[eE][-+]?\d+)?", re.ASCII)


class _Text:
    def __init__(self, data: bytes) -> None:
        # Files of mostly figures give too little to guess a language from, so the order of ENCODINGS decides.
        matches = charset_normalizer.from_bytes(data, cp_isolation=ENCODINGS, threshold=100.0)
        match = min(matches, key=lambda match: ENCODINGS.index(match.encoding), default=None)
        if match is None:
            raise InputError(
                "The file is not text in UTF-8, UTF-16 or Windows-1252. Save it as CSV UTF-8 or xlsx."
            )
        self.data = data
        self.encoding = "utf_8_sig" if match.encoding == "utf_8" else match.encoding
        self.separator = max(SEPARATORS, key=self._cells_understood)

    def lines(self) -> Iterator[str]:
        return io.TextIOWrapper(io.BytesIO(self.data), self.encoding, newline="")

    def rows(self, count: int | None) -> list[list[str]]:
        reader = csv.reader(self.lines(), delimiter=self.separator, skipinitialspace=True, strict=True)
        rows: list[list[str]] = []
        try:
            rows.extend(islice(reader, count))
        except csv.Error as error:
            raise InputError(
                f"Row {len(rows) + 1} has a stray or unclosed quote, or is not CSV ({error})."
            ) from error
        return rows

    def _cells_understood(self, separator: str) -> tuple[int, int]:
        """Dates and numbers come out whole only at the right separator, whatever titles stand above them."""
        split = [line[:300].split(separator) for line in islice(self.lines(), 120) if separator in line]
        cells = [cell.strip().strip('"') for row in split[-12:] for cell in row if cell.count('"') != 1]
        understood = sum(kind_of(cell) not in (BLANK, TEXT) for cell in cells)
        return understood * len(split) // max(len(split[-12:]), 1), len(split)


def read_delimited(data: bytes, notes: list[str]) -> Grid:
    text = _Text(data)
    if text.encoding == "cp1252":
        notes.append("The file is not UTF-8 and was read as Windows-1252.")
    small = len(data) <= SMALL_BYTES
    rows = text.rows(None if small else HEAD_ROWS)
    width = max(map(len, rows), default=0)
    limits.check(width, limits.MAX_COLUMNS, "columns")
    limits.check(width * len(rows), limits.MAX_SHEET_CELLS, "cells")
    head: list[list[Cell]] = [[*row, *[""] * (width - len(row))] for row in rows[:HEAD_ROWS]]

    def small_columns(start: int) -> list[Column]:
        padded = zip_longest([""] * width, *rows[start:], fillvalue="")
        return [Column.of("", cells[1:]) for cells in padded]

    columns_from = small_columns if small else partial(_large_columns, text, head)
    return Grid(head, columns_from, 1, _usual_decimal(text.separator, rows[:100]), text.separator == ",")


def _usual_decimal(separator: str, rows: list[list[str]]) -> str | None:
    """What 1.234 or 1,234 means where its own column does not show: what the rest of the file suggests."""
    if separator == ",":
        return "."
    cells = [cell.strip() for row in rows for cell in row[:50]]
    dotted_dates = any(re.match(r"\d\d?\.\d\d?\.\d\d(\d\d)?\b", cell) for cell in cells)
    return shown_decimal(cells) or ("," if dotted_dates else None if separator == ";" else ".")


def _large_columns(text: _Text, head: list[list[Cell]], start: int) -> list[Column]:
    limits.check(max(text.data.count(b"\n"), text.data.count(b"\r")), limits.MAX_ROWS, "rows")
    samples = [[str(row[at]) for row in head[start:]] for at in range(len(head[0]))]
    dtypes = {at: dtype for at, sample in enumerate(samples) if (dtype := _dtype_for(sample))}
    marks = {
        at: [cell for cell in {"", *sample} if is_missing(cell)]
        for at, sample in enumerate(samples)
        if at not in dtypes
    }
    parse = partial(_parse, text, start, len(samples))
    frame = parse(dtype=dtypes, na_values=marks)
    doubtful = [at for at in marks if not _parsed_safely(frame[at].to_numpy(), samples[at])]
    again = parse(dtype=object, usecols=doubtful) if doubtful else frame
    every_row = np.arange(len(frame), dtype=np.int32)

    def as_text(at: int) -> Column:
        return _text_column(parse(dtype="category", usecols=[at])[at], every_row)

    return [
        Column("", frame[at].to_numpy(np.float64), every_row, partial(as_text, at))
        if at in marks and at not in doubtful
        else _text_column((again if at in doubtful else frame)[at], every_row)
        for at in range(len(samples))
    ]


def _dtype_for(sample: list[str]) -> str | None:
    """How pandas should hold a column; None leaves plain numbers to its own fast parser."""
    filled = [cell for cell in sample if not is_missing(cell)]
    plain = filled and all(map(_PLAIN_NUMBER.fullmatch, filled))
    if plain and (not any("." in cell for cell in filled) or shown_decimal(filled)):
        return None
    return (
        "category"
        if len(set(sample)) <= len(sample) // 2 and not any(":" in cell for cell in filled)
        else "object"
    )


def _parsed_safely(cells: Any, sample: list[str]) -> bool:
    """False where text turned up further down, or points that may mark thousands."""
    if cells.dtype.kind not in "if":
        return False
    return cells.dtype.kind == "i" or any("." in cell for cell in sample) or not np.any(np.modf(cells)[0] > 0)


def _parse(text: _Text, start: int, width: int, **options: Any) -> Any:
    import pandas as pd

    try:
        with warnings.catch_warnings(action="ignore", category=pd.errors.DtypeWarning):
            return pd.read_csv(
                io.BytesIO(text.data),
                sep=text.separator,
                encoding="utf-8" if text.encoding == "utf_8_sig" else text.encoding,
                names=range(width),
                skiprows=start,
                skip_blank_lines=False,
                skipinitialspace=True,
                keep_default_na=False,
                **options,
            )
    except ValueError as error:
        raise InputError(f"The file is not well-formed CSV: {str(error).strip()}") from error


def _text_column(series: Any, every_row: Any) -> Column:
    if series.dtype == "category":
        cells = np.append(series.cat.categories.to_numpy(object), "")
        codes = series.cat.codes.to_numpy()
        return Column("", cells, np.where(codes < 0, len(cells) - 1, codes.astype(np.int32)))
    return Column("", series.to_numpy(object), every_row)
