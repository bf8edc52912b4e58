"""The figures typed into one of our own workbooks, as a History."""

from collections.abc import Iterator
from datetime import datetime
from typing import Any

import numpy as np

from hindsheet.errors import InputError
from hindsheet.formula.functions import DAY_ZERO
from hindsheet.formula.values import Array, as_text
from hindsheet.model.inputs import DEFINED_NAMES
from hindsheet.portfolio.sums import is_total_name
from hindsheet.reading import Calendar, History, TieOut, limits
from hindsheet.reading.words import counted
from hindsheet.workbook.sheets import forecast_input
from hindsheet.workbook.sheets.data import sheet_name
from hindsheet.xlsx.saved import SavedBook, SavedCell

_NUMBER, _LABEL, _ACTUAL, _ROLE = range(4)
"""The input table's first columns, in format 1."""

Row = list[SavedCell]
Figures = dict[int, float]
"""A series' figures by period, counted from 0."""
BySeries = dict[str, Figures]


class TypedFigures:
    """Reads to the end of each sheet, so that whatever was typed past the spare periods is taken in."""

    def __init__(self, book: SavedBook, record: dict[str, Any]) -> None:
        self._book, self._record = book, record
        self._calendar = Calendar.from_text(record["calendar"])
        if book.has_name("First_Period"):
            self._calendar = Calendar.starting(self._calendar.frequency, _day(book.named("First_Period")))
        self._keys: dict[str, list[str]] = {key: [] for key in record["keys"]}
        self._notes: list[str] = []
        self._taken_from_below = 0

    def history(self, source: str) -> History:
        actuals, compared = self._grids() if self._record["name"] is None else self._table()
        periods = [period for figures in actuals.values() for period in figures]
        if not periods:
            raise InputError(f"{source} holds no actuals yet.")
        planned = [
            period for column in compared.values() for figures in column.values() for period in figures
        ]
        first, end = min(periods + planned), max(periods) + 1
        longest = max([end, *(period + 1 for period in planned)])
        limits.check(longest - first, limits.MAX_PERIODS, "periods")
        limits.check((longest - first) * len(actuals), limits.MAX_SERIES_PERIODS, "series times periods")
        self._notes.insert(0, f"Carried over the actuals, compared columns and settings of {source}.")
        if self._taken_from_below:
            self._notes.append(
                f"Took in {counted(self._taken_from_below, 'row')} typed below the input table."
            )
        names = list(actuals)
        values = _array(actuals, names, first, end)
        return History(
            source,
            self._calendar.shifted(first),
            names,
            values,
            self._record["value"],
            TieOut(sum(sum(figures.values()) for figures in actuals.values())),
            keys=self._keys,
            summable=self._record["summable"],
            compared={name: _array(column, names, first, longest) for name, column in compared.items()},
            notes=self._notes,
        )

    def _table(self) -> tuple[BySeries, dict[str, BySeries]]:
        header, below = self._below_header(forecast_input.NAME, _ROLE, "Is_Training")
        rows = list(below)
        columns = self._compared_columns(header, rows)
        found: dict[int, Figures] = {at: {} for at in (_ACTUAL, *columns.values())}
        period, seen = -1, set()
        for row in rows:
            number = row[_NUMBER].value
            period = int(number) - 1 if isinstance(number, int | float) else period + 1
            figures = {at: figure for at in found if (figure := self._figure(row[at])) is not None}
            if not figures:
                continue
            if not isinstance(number, int | float):
                self._admit_from_below(row, follows_on=period - 1 in seen)
            period = self._placed(row[_LABEL], period)
            if period in seen:
                raise InputError(f"{row[_LABEL].address} repeats the period {self._calendar.label(period)}.")
            seen.add(period)
            for at, figure in figures.items():
                found[at][period] = figure
        name = self._record["name"]
        return {name: found[_ACTUAL]}, {heading: {name: found[at]} for heading, at in columns.items()}

    def _admit_from_below(self, row: Row, *, follows_on: bool) -> None:
        """A figure under the table is as likely to be someone's total as the next actual."""
        if row[_NUMBER].value is not None or (
            row[_LABEL].value is None and (row[_ACTUAL].is_formula or not follows_on)
        ):
            raise InputError(
                f"{row[_ACTUAL].address} is below the table, and it is not clear that it belongs to a "
                f"period. Clear the row, or put only its period in {row[_LABEL].address} beside it."
            )
        self._taken_from_below += 1

    def _compared_columns(self, header: Row, rows: list[Row]) -> dict[str, int]:
        """Those it was built with, any added to the table since, and the spare one under whatever name."""
        end = self._book.named_cell(DEFINED_NAMES["holdout"]).column - 1
        columns = {}
        for heading in header[_ROLE + 1 : end]:
            name, cells = as_text(heading.value), [row[heading.column] for row in rows]
            if name in self._record["compared"] or any(
                isinstance(self._book.result(cell), int | float) for cell in cells
            ):
                if not name or name in columns:
                    raise InputError(
                        f"The column of figures under {heading.address} needs a heading of its own."
                    )
                columns[name] = heading.column
            elif any(cell.value is not None for cell in cells):
                self._notes.append(
                    f"The column under {heading.address} holds no figures, and is not carried over."
                )
        return columns

    def _refuse_typing_in_the_table(self) -> None:
        """A portfolio's input table only shows the selected series."""
        _, rows = self._below_header(forecast_input.NAME, _ROLE, "Is_Training")
        for row in rows:
            for cell in row[_ACTUAL : _ROLE + 1 + len(self._record["compared"])]:
                if isinstance(cell.value, int | float):
                    raise InputError(
                        f"{cell.address} was typed into, and belongs to no one series. Move the figure to "
                        "Data."
                    )

    def _grids(self) -> tuple[BySeries, dict[str, BySeries]]:
        self._refuse_typing_in_the_table()
        actuals = self._grid(sheet_name(0), self._keys)
        compared = {
            name: self._grid(sheet_name(at), {}) for at, name in enumerate(self._record["compared"], 1)
        }
        for name, column in compared.items():
            if stray := column.keys() - actuals.keys():
                raise InputError(
                    f"{name} has a series '{min(stray)}' that is not on Data. Spell it the same on both "
                    "sheets."
                )
        return actuals, compared

    def _grid(self, sheet: str, keys: dict[str, list[str]]) -> BySeries:
        header, rows = self._below_header(sheet, 1, "Series")
        first = 2 + self._record["key_columns"]
        periods = [self._placed(cell, at) for at, cell in enumerate(header[first:])]
        if len(set(periods)) < len(periods):
            raise InputError(f"Two columns of {sheet} are headed with the same period.")
        found: BySeries = {}
        for row in rows:
            name = as_text(self._book.result(row[1]))
            if row[0].value is None and self._record["summable"] and is_total_name(name):
                continue
            figures = {
                at: figure
                for at, cell in zip(periods, row[first:], strict=True)
                if (figure := self._figure(cell)) is not None
            }
            if name in found or (figures and not name):
                raise InputError(f"{row[1].address} must hold a series name that no other row has.")
            if name:
                found[name] = figures
                for words, cell in zip(keys.values(), row[2:first] or row[1:2], strict=False):
                    words.append(as_text(cell.value))
        return found

    def _below_header(self, sheet: str, column: int, heading: str) -> tuple[Row, Iterator[Row]]:
        rows = self._book.rows(sheet)
        for row in rows:
            if len(row) > column and row[column].value == heading:
                return row, rows
        raise InputError(
            f"The heading {heading} is no longer in its column of {sheet}. Put it back, or pass --sheet to "
            "read a sheet as plain data."
        )

    def _placed(self, label: SavedCell, expected: int) -> int:
        """A label that was typed or pasted over ours decides the period."""
        if label.value is None or label.is_formula:
            return expected
        try:
            return self._calendar.index_of(
                _day(label.value) if isinstance(label.value, datetime) else as_text(label.value)
            )
        except InputError:
            raise InputError(
                f"{label.address} holds '{label.value}', which is not a period such as "
                f"{self._calendar.label(0)}."
            ) from None

    def _figure(self, cell: SavedCell) -> float | None:
        value = self._book.result(cell)
        if value is None or (isinstance(value, str) and not value.strip()):
            return None
        if type(value) not in (int, float) or abs(value) > limits.MAX_MAGNITUDE:
            raise InputError(
                f"{cell.address} holds '{value}', which is not a number. Correct it, or clear it for a gap."
            )
        return float(value)


def _day(value: Any) -> str:
    return (
        str(DAY_ZERO + np.timedelta64(int(value), "D")) if isinstance(value, int | float) else str(value)[:10]
    )


def _array(column: BySeries, names: list[str], first: int, end: int) -> Array:
    array = np.full((len(names), end - first), np.nan)
    for row, name in zip(array, names, strict=True):
        figures = {period - first: figure for period, figure in column.get(name, {}).items()}
        row[list(figures)] = list(figures.values())
    return array
