"""The body of a large delimited file, parsed by pandas into the same columns that a small file gives."""

import re
import warnings
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from hindsheet.errors import InputError
from hindsheet.reading.periods.spelling import TIME_OF_DAY, on_month_edges, parse_any
from hindsheet.reading.tables.numbers import is_missing, shown_decimal
from hindsheet.reading.tables.table import Column

_AS_THE_CSV_MODULE_READS: dict[str, Any] = {
    "keep_default_na": False,
    "skip_blank_lines": False,
    "skipinitialspace": True,
    "compression": None,
}
_WIDEST_FIXED = 48
_PLAIN_NUMBER = re.compile(r"-?(?:0|[1-9]\d{0,14})(?:\.\d+)?(?:[eE][-+]?\d+)?", re.ASCII)


def large_columns(head: list[list[str]], start: int, **source: Any) -> list[Column]:
    """The columns from row `start` on. The head decides how each is parsed; `source` goes to read_csv."""
    samples = [list(cells) for cells in zip(*head[start:], strict=True)]
    dtypes = {at: dtype for at, sample in enumerate(samples) if (dtype := _dtype_for(sample))}
    marks = {at: ["", *_split(own)[1]] for at, own in enumerate(samples) if at not in dtypes}
    parse = partial(
        _parse, dict(source, names=range(len(samples)), skiprows=start, dtype=dtypes, na_values=marks)
    )
    cells = parse([])
    for at, dtype in dtypes.items():
        cells[at] = cells[at].astype(dtype, copy=False)  # pandas 2 hands fixed-width text back as objects
        if dtype != "object" and _are_timestamps(samples[at]):
            cells[at] = _without_times(cells[at])
    if doubtful := [at for at, sample in enumerate(samples) if not _parsed_safely(cells[at], sample)]:
        again = parse(doubtful)
        cells |= {at: again[at] for at in doubtful}
    every_row = np.arange(len(cells[0]), dtype=np.int32)
    return [
        Column("", own.astype(np.float64, copy=False), every_row, partial(_reread, parse, at))
        if own.dtype.kind in "if"
        else Column("", own, every_row)
        for at, own in cells.items()
    ]


def _parse(source: dict[str, Any], as_text: list[int]) -> dict[int, Any]:
    options: dict[str, Any] = source | {
        "dtype": source["dtype"] | dict.fromkeys(as_text, "object"),
        "na_values": {at: marks for at, marks in source["na_values"].items() if at not in as_text},
    }
    try:
        with warnings.catch_warnings(action="ignore", category=pd.errors.DtypeWarning):
            frame = pd.read_csv(**options, **_AS_THE_CSV_MODULE_READS)
    except ValueError as error:
        raise InputError(f"The file is not well-formed CSV: {str(error).strip()}") from error
    return {at: frame[at].to_numpy() for at in frame.columns}


def _dtype_for(sample: list[str]) -> str | None:
    """None leaves plain numbers to pandas. Fixed-width text is far faster than objects or categories."""
    numbers, others = _split(sample)
    filled = numbers or not all(map(is_missing, others))
    pointed = [cell for cell in numbers if "." in cell][:20]
    if numbers and all(map(is_missing, others)) and (not pointed or shown_decimal(pointed)):
        return None
    if filled and _are_timestamps(sample):  # nothing after the hour is needed
        return f"S{(max(cell.encode().find(b':') for cell in sample) + 10) // 8 * 8}"
    width = (max(len(cell.encode()) for cell in sample) * 5 // 4 + 11) // 8 * 8
    return f"S{width}" if filled and width <= _WIDEST_FIXED else "object"


def _split(sample: list[str]) -> tuple[list[str], set[str]]:
    """The plain numbers, and the other cells."""
    numbers = list(filter(_PLAIN_NUMBER.fullmatch, sample))
    return numbers, set(sample).difference(numbers)


def _are_timestamps(sample: list[str]) -> bool:
    """Whether the cells are dates with a time of day that can be dropped."""
    return not on_month_edges(sample) and all(
        TIME_OF_DAY.search(cell) and " at " not in cell and parse_any(cell)
        for cell in filter(None, sample[:50])
    )


def _parsed_safely(cells: Any, sample: list[str]) -> bool:
    """False where the rows further down hold longer text, text among numbers, or what may be thousands."""
    if cells.dtype.kind == "S":
        return not cells.view(np.uint8)[cells.itemsize - 1 :: cells.itemsize].any()
    if cells.dtype.kind == "f" and not any("." in cell and _PLAIN_NUMBER.fullmatch(cell) for cell in sample):
        return not np.any(np.modf(cells)[0] > 0)
    return cells.dtype.kind in "if" or _dtype_for(sample) == "object"


def _reread(parse: Callable[..., dict[int, Any]], at: int) -> Column:
    cells = parse([at])[at]
    return Column("", cells, np.arange(len(cells), dtype=np.int32))


def _without_times(stamps: Any) -> Any:
    """Cut each timestamp off before its hour, so that a day is one distinct cell and not thousands."""
    letters = stamps.view(np.uint8).reshape(len(stamps), -1).copy()
    colons = np.strings.find(stamps, b":")
    hours = letters.ravel()[np.arange(len(stamps)) * stamps.itemsize + colons - 1]
    timed = (colons > 6) & (hours >= ord("0")) & (hours <= ord("9"))
    ends = np.where(timed, colons - 2, stamps.itemsize).astype(np.uint8)
    letters *= np.arange(stamps.itemsize, dtype=np.uint8) < ends[:, np.newaxis]
    return letters.view(stamps.dtype).ravel()
