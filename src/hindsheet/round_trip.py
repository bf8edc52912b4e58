"""Reads one of our own workbooks back: its actuals, its compared columns and its settings."""

import json
import zipfile
from collections.abc import Iterator
from dataclasses import dataclass, fields
from datetime import datetime
from itertools import takewhile
from pathlib import Path
from typing import Any

import numpy as np

from hindsheet import templates
from hindsheet.errors import InputError
from hindsheet.formula.functions import DAY_ZERO
from hindsheet.formula.values import Array, as_text
from hindsheet.model.entries import OWN_FORECAST
from hindsheet.model.grid import is_total_name
from hindsheet.model.workings import YES
from hindsheet.reading import Calendar, History, ReadOptions, TieOut, limits
from hindsheet.sheets import forecast_input
from hindsheet.sheets.data import sheet_name
from hindsheet.sheets.record import FORMAT_VERSION, RECORD_NAME, VERSION_NAME
from hindsheet.xlsx.saved import SavedBook, SavedCell

_SETTING_NAMES = {
    "holdout": "Test_Periods",
    "metric": "Selection_Metric",
    "forecast_method": "Forecast_Method",
    "floor_at_zero": "Floor_At_Zero",
    "bias_adjustment": "Bias_Adjustment",
    "fiscal_year_start": "Fiscal_Year_Start",
}
_BAND_NAMES = {"excellent": "Band_Excellent", "good": "Band_Good", "fair": "Band_Fair"}

Figures = dict[int, float]
"""A series' figures by period, counted from 0."""


@dataclass(frozen=True)
class Stored:
    history: History
    settings: templates.Layer
    selected: str


def is_own_workbook(path: Path) -> bool:
    try:
        with zipfile.ZipFile(path) as archive, archive.open("xl/workbook.xml") as part:
            return f'"{RECORD_NAME}"'.encode() in part.read(1_000_000)
    except Exception:  # Whatever is wrong with the file, the ordinary reader says it better.
        return False


def read_back(path: Path, options: ReadOptions) -> Stored:
    limits.check_xlsx(path)
    with SavedBook(path) as book:
        version = book.named(VERSION_NAME)
        if version != FORMAT_VERSION:
            raise InputError(
                f"{path.name} has workbook format {version}, and this hindsheet reads {FORMAT_VERSION}. "
                "Upgrade hindsheet."
            )
        try:
            record = json.loads(book.named(RECORD_NAME))
            history = _Figures(book, record).history(path.name)
            settings = _settings(book, record["settings"])
        except (KeyError, TypeError, AttributeError, json.JSONDecodeError) as error:
            raise InputError(
                f"{path.name} was made by hindsheet, but the record at the foot of About has been changed."
            ) from error
        selected = as_text(book.named("Selected_Series")) if record["name"] is None else ""
    _refuse_reading_flags(options, history)
    return Stored(history, settings, selected)


def _refuse_reading_flags(options: ReadOptions, history: History) -> None:
    """Flags that agree with the workbook are harmless, so that one command can be used month after month."""
    kept = ReadOptions(
        value=history.value_name,
        series=tuple(history.keys),
        compare=tuple(history.compared),
        freq=history.calendar.frequency,
    )
    for field in fields(options):
        asked = getattr(options, field.name)
        if asked and asked != getattr(kept, field.name):
            raise InputError(
                f"--{field.name} applies to a source file, and this is a hindsheet workbook. Leave it out, "
                "or edit the workbook."
            )


def _settings(book: SavedBook, fixed: dict[str, Any]) -> templates.Layer:
    live = {key: book.named(name) for key, name in _SETTING_NAMES.items()}
    live = {key: value for key, value in live.items() if value is not None}
    live["bias_adjustment"] = as_text(live.get("bias_adjustment")).casefold() == YES.casefold()
    live["bands"] = {key: book.named(name) for key, name in _BAND_NAMES.items()}
    names = _SETTING_NAMES | {f"bands.{key}": name for key, name in _BAND_NAMES.items()}
    return templates.checked(fixed | live, lambda key: f"In the workbook, {names.get(key, key)}")


class _Figures:
    """Reads to the end of each sheet, so that whatever was typed past the spare periods is taken in."""

    def __init__(self, book: SavedBook, record: dict[str, Any]) -> None:
        self._book, self._record = book, record
        self._calendar = Calendar.from_text(record["calendar"])
        if book.has_name("First_Period"):
            self._calendar = Calendar.starting(self._calendar.frequency, _day(book.named("First_Period")))
        self._keys: dict[str, list[str]] = {key: [] for key in record["keys"]}

    def history(self, source: str) -> History:
        actuals, compared = self._grids() if self._record["name"] is None else self._table()
        periods = [period for figures in actuals.values() for period in figures]
        if not periods:
            raise InputError(f"{source} holds no actuals yet.")
        planned = [
            period for column in compared.values() for figures in column.values() for period in figures
        ]
        first, end = min(periods), max(periods) + 1
        longest = max([end, *(period + 1 for period in planned)])
        limits.check(longest - first, limits.MAX_PERIODS, "periods")
        limits.check((longest - first) * len(actuals), limits.MAX_SERIES_PERIODS, "series times periods")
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
            notes=[
                f"Carried over the actuals, compared columns and settings of the hindsheet workbook {source}."
            ],
        )

    def _table(self) -> tuple[dict[str, Figures], dict[str, dict[str, Figures]]]:
        header, rows = self._below_header(forecast_input.NAME, 3, "Is_Training")
        columns = self._compared_columns([as_text(cell.value) for cell in header])
        found: dict[int, Figures] = {at: {} for at in (2, *columns.values())}
        period, seen = -1, set()
        for row in rows:
            number = row[0].value
            period = int(number) - 1 if isinstance(number, int | float) else period + 1
            figures = {
                at: figure for at in found if at < len(row) and (figure := self._figure(row[at])) is not None
            }
            if figures:
                placed = self._placed(row[1], period)
                if placed in seen:
                    raise InputError(f"{row[1].address} repeats the period {self._calendar.label(placed)}.")
                seen.add(placed)
                for at, figure in figures.items():
                    found[at][placed] = figure
        name = self._record["name"]
        kept = {
            heading: at for heading, at in columns.items() if found[at] or heading in self._record["compared"]
        }
        return {name: found[2]}, {heading: {name: found[at]} for heading, at in kept.items()}

    def _compared_columns(self, headings: list[str]) -> dict[str, int]:
        """Those it was built with, any added to the table since, and the spare one beside it."""
        added = list(takewhile(lambda heading: heading not in ("", "Setting"), headings[4:]))
        columns = {heading: at for at, heading in enumerate(added, 4)}
        if OWN_FORECAST in headings:
            columns[OWN_FORECAST] = headings.index(OWN_FORECAST)
        return columns

    def _grids(self) -> tuple[dict[str, Figures], dict[str, dict[str, Figures]]]:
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

    def _grid(self, sheet: str, keys: dict[str, list[str]]) -> dict[str, Figures]:
        header, rows = self._below_header(sheet, 1, "Series")
        first = 2 + self._record["key_columns"]
        periods = [self._placed(cell, at) for at, cell in enumerate(header[first:])]
        if len(set(periods)) < len(periods):
            raise InputError(f"Two columns of {sheet} are headed with the same period.")
        found: dict[str, Figures] = {}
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

    def _below_header(
        self, sheet: str, column: int, heading: str
    ) -> tuple[list[SavedCell], Iterator[list[SavedCell]]]:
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
    return str(DAY_ZERO + int(value)) if isinstance(value, int | float) else str(value)[:10]


def _array(column: dict[str, Figures], names: list[str], first: int, end: int) -> Array:
    array = np.full((len(names), end - first), np.nan)
    for row, name in zip(array, names, strict=True):
        figures = {
            period - first: figure for period, figure in column.get(name, {}).items() if period >= first
        }
        row[list(figures)] = list(figures.values())
    return array
