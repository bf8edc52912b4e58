"""What each column is for: labels, values, the user's own forecasts, or none of these."""

import re
from enum import Enum
from typing import NamedTuple

import numpy as np

from hindsheet.errors import InputError
from hindsheet.reading import words
from hindsheet.reading.numbers import is_missing, is_number, read_numbers
from hindsheet.reading.table import Column, Floats, Mask

_FEW_COLUMNS = 6


class Kind(Enum):
    EMPTY = 0
    TEXT = 1
    NUMBERS = 2


class Values(NamedTuple):
    actual: list[Column]
    compared: list[Column]


def number_cells(column: Column) -> Mask:
    """Which rows hold a number."""
    if column.typed:
        return np.asarray(~np.isnan(column.cells[column.codes]))
    return column.labels.where(is_number)


def kind_of_column(column: Column) -> Kind:
    """NUMBERS if most filled cells are, so that one bad cell is an error and does not make a label column."""
    if column.typed:
        return Kind.NUMBERS if number_cells(column.sample).any() or number_cells(column).any() else Kind.EMPTY
    for part in (column.sample, column):
        if filled := int((~part.labels.where(is_missing)).sum()):
            zero_padded = any(re.fullmatch(r"0\d+", text) for text in part.labels.texts)
            return Kind.NUMBERS if 2 * number_cells(part).sum() > filled and not zero_padded else Kind.TEXT
    return Kind.EMPTY


def whole_numbers(column: Column) -> bool:
    return not any(re.search(r"\d[.,](?!0$)\d|^-|^\(", text) for text in column.sample.labels.texts)


def may_be_id(column: Column) -> bool:
    return whole_numbers(column) and not (words.MEASURE.within(column.name) or words.RATE.within(column.name))


def is_identifier(column: Column, periods_repeat: bool) -> bool:
    """Numbers that name things. A column called Store may hold a channel's sales, unless they repeat."""
    if not words.names_a_thing(column.name):
        return False
    if not whole_numbers(column) and all(is_number(t) or is_missing(t) for t in column.sample.labels.texts):
        return False
    if words.IDENTIFIER.ends(column.name) or words.DOCUMENT.within(column.name):
        return True
    distinct = len(column.labels.texts)
    return 2 * distinct <= len(column.codes) if periods_repeat else distinct == 1


def choose_values(numeric: list[Column], named: Values, one_only: bool, notes: list[str]) -> Values:
    """The columns of actuals and of forecasts. With `one_only`, the columns cannot each be a series."""
    if named.actual:
        return named
    if not numeric:
        raise InputError(
            "No column holds numbers to forecast. Name one with --value to see what is wrong with it."
        )
    candidates = numeric
    for is_decoy in (_is_counter, _is_flag, _is_rate, _is_comparison):
        if is_decoy is _is_counter or len(numeric) <= _FEW_COLUMNS or one_only or is_decoy is not _is_flag:
            candidates = [column for column in candidates if not is_decoy(column)] or candidates
    plans = [
        column
        for column in candidates
        if words.PLAN.within(column.name) and not words.ACTUAL.within(column.name)
    ]
    actual = [column for column in candidates if column not in plans]
    if len(actual) == 1 or any(words.MEASURE.within(column.name) for column in actual):
        candidates = actual
    else:
        plans = []
    if (said := [c for c in candidates if words.THE_VALUE.match(c.name)]) and (
        one_only or said[0].name == "y"
    ):
        candidates = said
    if len(candidates) > 1 and (one_only or named.compared):
        raise InputError(
            f"Several columns could be the value: {words.listed([c.name for c in candidates])}. "
            "Name one with --value."
        )
    if plans and len(candidates) == 1 and not named.compared:
        notes.append(
            f"Compared as your own forecasts, and not actuals: {words.listed([c.name for c in plans])}."
        )
        return Values(candidates, plans)
    return Values(candidates, named.compared)


def _figures(column: Column, count: int | None = None) -> Floats:
    values = read_numbers(column.take(slice(count)), ".", str).values
    return values[~np.isnan(values)]


def _is_counter(column: Column) -> bool:
    said = words.COUNTER.match(column.name) or (
        words.names_a_period(column.name) and words.names_a_thing(column.name)
    )
    if not whole_numbers(column) or words.MEASURE.within(column.name):
        return False
    values = _figures(column, 200)
    counts = len(values) > 2 and set(np.diff(values).tolist()) in ({1.0}, {-1.0})
    return said or (
        counts
        and (values.min() <= 1 or words.names_a_period(column.name) or words.names_a_thing(column.name))
    )


def _is_flag(column: Column) -> bool:
    return set(column.sample.labels.texts) <= {"0", "1", "0.0", "1.0", ""} and not words.MEASURE.within(
        column.name
    )


def _is_rate(column: Column) -> bool:
    in_per_cent = any(text.endswith("%") for text in column.sample.labels.texts[:5])
    return in_per_cent or (words.RATE.within(column.name) and not words.EXTENDED.within(column.name))


def _is_comparison(column: Column) -> bool:
    return words.COMPARISON.within(column.name)
