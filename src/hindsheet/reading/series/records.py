"""A table's rows as records: a series, a period and a value each."""

from dataclasses import dataclass
from functools import partial

import numpy as np

from hindsheet.errors import InputError
from hindsheet.reading import limits, words
from hindsheet.reading.series.ledger import Ledger
from hindsheet.reading.tables.drivers import flag_values
from hindsheet.reading.tables.keys import Groups, group_by
from hindsheet.reading.tables.layout import Layout, is_actual, is_plan
from hindsheet.reading.tables.numbers import Numbers, is_scale, read_numbers
from hindsheet.reading.tables.roles import tells_units
from hindsheet.reading.tables.rows import leave_out_undated, refuse_second_header, refuse_second_run
from hindsheet.reading.tables.table import (
    Codes,
    Column,
    Floats,
    Labels,
    Mask,
    Table,
    distinct_names,
    first_rows,
)


@dataclass(frozen=True)
class Records:
    ledger: Ledger
    series: Codes
    """The series of each of the ledger's cells, broadcast against them."""
    names: list[str]
    keys: dict[str, list[str]]
    compared: dict[str, Floats]
    """The user's own forecasts, by row."""
    summable: bool
    unit: str
    drivers: dict[str, Floats]
    """By row."""
    percentages: Mask
    """Which series are percentages."""
    own: Groups
    """The series as the file tells them apart, before --series sums any."""


def read_records(layout: Layout, notes: list[str]) -> Records:
    table, actual = layout.table, layout.values.actual
    numbers = [_numbers(layout, column, notes) for column in actual]
    refuse_second_header(table, layout.dates, actual, numbers)
    if not layout.own_keys and layout.scenario is None:
        refuse_second_run(table, layout.dates)
    ledger = Ledger(np.array([each.values for each in numbers]), table.lines, notes)
    leave_out_undated(table, layout.dates, layout.labels, layout.headings, ledger)
    drivers = {column.name: _driver(layout, column, notes) for column in layout.drivers}
    if len(actual) > 1:
        return _column_per_series(actual, numbers, ledger, drivers)
    return _series_in_rows(layout, numbers[0], ledger, drivers)


def _driver(layout: Layout, column: Column, notes: list[str]) -> Floats:
    dated = layout.dates.codes >= 0
    flags = flag_values(column.take(dated))
    if flags is None:
        values = _numbers(layout, column, notes).values
    else:
        values = np.full(len(dated), np.nan)
        values[dated] = flags
        if np.isnan(flags).any() and (flags == 1).any() and not (flags == 0).any():
            notes.append(f"'{column.name}' is only ever ticked or empty, so its empty cells were read as 0.")
            values[dated] = flags == 1
    if np.isnan(values).all():
        raise InputError(f"--driver '{column.name}' holds no numbers.")
    return values


def _series_in_rows(layout: Layout, numbers: Numbers, ledger: Ledger, drivers: dict[str, Floats]) -> Records:
    compared = {column.name: _forecast(layout, column, ledger.notes) for column in layout.values.compared}
    compared |= _split_scenarios(layout, ledger)
    groups = _groups(layout, layout.keys)
    limits.check(groups.size, limits.MAX_SERIES, "series")
    own = groups if layout.own_keys is layout.keys else _groups(layout, layout.own_keys)
    if not layout.own_keys:
        ledger.leave_out(_total_lines(layout.labels, np.nan_to_num(ledger.values[0])), "total rows")
    units = _units(layout.table, layout.values.actual[0], numbers, groups, ledger.filled())
    summable = bool(layout.keys) and len(units) <= 1 and not any(map(tells_units, layout.labels))
    names = distinct_names(groups.names()) if layout.keys else [layout.value_name]
    keys = {key.name: labels.tolist() for key, labels in zip(layout.keys, groups.labels, strict=True)}
    unit = units[0] if len(units) == 1 else ""
    percentages = np.full(groups.size, words.names_a_percentage(layout.value_name))
    if "%" in units:
        percentages[groups.codes[numbers.units.where("%".__eq__) & ledger.filled()]] = True
    for key in groups.labels:
        percentages |= key.where(lambda text: "%" in text and words.names_a_percentage(text))
    return Records(
        ledger, groups.codes[np.newaxis], names, keys, compared, summable, unit, drivers, percentages, own
    )


def _forecast(layout: Layout, column: Column, notes: list[str]) -> Floats:
    values = _numbers(layout, column, notes).values
    if np.isnan(values).all():
        raise InputError(f"--compare '{column.name}' holds no numbers.")
    return values


def _numbers(layout: Layout, column: Column, notes: list[str]) -> Numbers:
    place = partial(layout.table.place, column=column)
    numbers = read_numbers(column, layout.table.decimal, place)
    bad = numbers.unreadable[layout.dates.codes[numbers.unreadable] >= 0]
    if len(bad):
        more = f" (and {words.counted(len(bad) - 1, 'more cell')} like it)" if len(bad) > 1 else ""
        text = column.text_at(int(bad[0]))
        raise InputError(
            f"{place(int(bad[0]))}: '{text[:60]}' is not a number like the others{more}. "
            "Correct it or leave it empty."
        )
    if numbers.remark:
        notes.append(f"Column '{column.name}' {numbers.remark}.")
    return numbers


def _split_scenarios(layout: Layout, ledger: Ledger) -> dict[str, Floats]:
    """Rows marked Budget or Forecast become forecasts to compare."""
    if layout.scenario is None:
        return {}
    labels = layout.scenario.labels
    plans = [text for text in labels.texts if is_plan(text)]
    compared = {plan: np.where(labels.where(plan.__eq__), ledger.values[0], np.nan) for plan in plans}
    others = [text for text in labels.texts if text and not is_actual(text)]
    ledger.leave_out(labels.where(others.__contains__), "figures that are not actuals", words.listed(others))
    return compared


def _column_per_series(
    columns: list[Column], numbers: list[Numbers], ledger: Ledger, drivers: dict[str, Floats]
) -> Records:
    names = [column.name for column in columns]
    units = {unit for each in numbers for unit in each.units.texts if unit}
    shared = len(units) == 1 and all(any(each.units.texts) for each in numbers)
    percentages = np.array(
        [
            "%" in each.units.texts or words.names_a_percentage(name)
            for name, each in zip(names, numbers, strict=True)
        ]
    )
    return Records(
        ledger,
        np.arange(len(names))[:, np.newaxis],
        names,
        {},
        {},
        False,
        units.pop() if shared else "",
        drivers,
        percentages,
        Groups(len(names), np.arange(len(names))[:, np.newaxis], [Labels(names, np.arange(len(names)))]),
    )


def _groups(layout: Layout, keys: list[Column]) -> Groups:
    """The series of every row. Only dated rows make a series; the others are put with the first."""
    dated = layout.dates.codes >= 0
    groups = group_by(keys, layout.dates.codes[dated])
    if dated.all():
        return groups
    codes = np.zeros(len(dated), np.int32)
    codes[dated] = groups.codes
    return groups._replace(codes=codes)


def _total_lines(labels: list[Column], values: Floats) -> Mask:
    """Among transactions, lines called Total are totals only if they match the other lines."""
    largest = np.array([values.argmax(), values.argmin()])  # where there are totals, one of these is one
    for column in labels:
        if any(map(words.TOTAL.within, column.take(largest).labels.texts)):
            lines = column.labels.where(words.TOTAL.within)
            once_or_twice = values[~lines].sum() * np.array([1, 2])
            if np.isclose(values[lines].sum(), once_or_twice, rtol=1e-3).any():
                return lines
    return np.zeros(len(values), bool)


def _units(table: Table, column: Column, numbers: Numbers, groups: Groups, rows: Mask) -> list[str]:
    """The units that the cells carry. A series may hold only one, or its sum would mean nothing."""
    units = numbers.units
    if not any(units.texts):
        return []
    spots = np.flatnonzero(rows & (units.where(bool) | any(map(is_scale, units.texts))))
    series = groups.codes[spots]
    first = spots[first_rows(series, groups.size)[series]]
    mixed = np.flatnonzero(units.codes[spots] != units.codes[first])[:1]
    if len(mixed):
        one, other = (column.text_at(int(at[mixed[0]])) for at in (spots, first))
        raise InputError(
            f"{table.place(int(spots[mixed[0]]), column)}: '{one}' is not in the same unit as '{other}' in "
            f"row {table.lines[first[mixed[0]]]}. Write a series in one unit, with minus signs for negatives."
        )
    return [units.texts[code] for code in np.unique(units.codes[spots]).tolist()]
