"""A DataFrame as a table. Its header is known, so there is no grid to search."""

from datetime import date
from decimal import Decimal
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd

from hindsheet.errors import InputError
from hindsheet.reading import limits
from hindsheet.reading.periods.spelling import utc_evenings
from hindsheet.reading.tables.header import holds_periods
from hindsheet.reading.tables.table import (
    SAMPLE_ROWS,
    Cell,
    Column,
    Table,
    distinct_names,
    placeholder,
    text_of,
)


def read_frame(frame: object) -> Table:
    if isinstance(frame, pd.Series):
        frame = frame.to_frame("Value" if frame.name is None else frame.name)
    if not isinstance(frame, pd.DataFrame):
        raise InputError(f"The history must be a file's path or a DataFrame, not a {type(frame).__name__}.")
    if frame.empty:
        raise InputError("The DataFrame is empty.")
    limits.check(len(frame), limits.MAX_ROWS, "rows")
    limits.check(frame.shape[1], limits.MAX_COLUMNS, "columns")
    levels = [frame.index.get_level_values(level) for level in range(frame.index.nlevels)]
    index = [level for level in levels if _is_column(level, list(frame.columns))]
    headers = [
        [str(level.name or "Index") if depth == 0 else "" for level in index]
        + [text_of(_cell(name)) for name in frame.columns.get_level_values(depth)]
        for depth in range(frame.columns.nlevels)
    ]
    stacks = zip(*headers, strict=True)
    names = distinct_names(
        " / ".join(filter(None, stack)) or placeholder(at) for at, stack in enumerate(stacks)
    )
    every_row = np.arange(len(frame), dtype=np.int32)
    parts = [level.to_series() for level in index] + [series for _, series in frame.items()]
    columns = [_column(name, part, every_row) for name, part in zip(names, parts, strict=True)]
    first_row = [column.text_at(0) for column in columns[:3]]
    across = any(holds_periods(header, first_row) for header in headers)
    return Table(columns, every_row + 1, headers if across else [])


def _is_column(level: Any, names: list[Any]) -> bool:
    """An index is data unless it repeats a column or only counts the rows."""
    if level.name is not None:
        return level.name not in names
    return level.dtype.kind not in "iu" or bool(level.min() >= 1000 and level.max() < 2200)


def _column(name: str, series: Any, every_row: Any) -> Column:
    if series.dtype.kind == "f" or (series.dtype.kind in "iu" and _fits_a_float(series)):
        return Column(name, series.to_numpy(np.float64, na_value=np.nan), every_row)
    if isinstance(series.dtype, pd.DatetimeTZDtype):
        # Doubtful stamps go on as text, to be refused as they would be in a file.
        doubtful = utc_evenings([str(stamp) for stamp in series.dropna().unique()[:SAMPLE_ROWS]])
        series = series.map(str, na_action="ignore") if doubtful else series.dt.tz_localize(None)
    if isinstance(series.dtype, np.dtype) and series.dtype.kind == "M":
        codes, days = pd.factorize(series.to_numpy().astype("datetime64[D]").view(np.int64))
        texts = np.datetime_as_string(days.view("datetime64[D]"))
        return Column(name, np.where(texts == "NaT", "", texts).astype(object), codes)
    try:
        codes, distinct = pd.factorize(series)
    except TypeError:  # lists and other cells that cannot be hashed
        codes, distinct = pd.factorize(series.map(str))
    cells = np.array([*map(_cell, distinct), ""], object)
    return Column(name, cells, np.where(codes < 0, len(cells) - 1, codes))


def _fits_a_float(series: Any) -> bool:
    """Longer integers are ids, whose last digits a float would lose."""
    return not (series.abs() > 2**53).any()


def _cell(value: Any) -> Cell:
    if isinstance(value, str):
        return value
    if value is None or value is pd.NaT or value is pd.NA:
        return ""
    if isinstance(value, pd.Period):
        value = value.asfreq("D", "end" if value.freqstr.startswith("W") else "start")
    if isinstance(value, date | pd.Period):
        return f"{value.year:04}-{value.month:02}-{value.day:02}"
    exact_as_text = isinstance(value, bool) or (
        isinstance(value, int | np.integer) and abs(int(value)) > 2**53
    )
    return float(value) if isinstance(value, Real | Decimal) and not exact_as_text else str(value)
