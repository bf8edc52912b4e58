"""What each column is for: labels, values, the user's own forecasts, or none of these."""

import re
from enum import Enum
from typing import NamedTuple

import numpy as np

from hindsheet.errors import InputError
from hindsheet.reading import words
from hindsheet.reading.tables.numbers import is_missing, is_number, read_numbers
from hindsheet.reading.tables.table import Column, Mask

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
    return (
        Kind.TEXT if sum(text[:1].isalpha() for text in column.labels.texts) > 1 else Kind.EMPTY
    )  # NA and ND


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


def tells_units(column: Column) -> bool:
    """Whether the labels name currencies, units or measures, whose rows must never be added together."""
    texts = column.sample.labels.texts
    said = words.UNIT.match(column.name) or words.CURRENCY.within(column.name)
    if not said and (len(texts) > 50 or sum(map(words.MEASURE.match, texts)) < 2 + ("Total" in texts)):
        return False
    return len({text.casefold() for text in column.labels.texts if text and not words.TOTAL.match(text)}) > 1


def choose_values(numeric: list[Column], named: Values, one_only: bool, notes: list[str]) -> Values:
    """The columns of actuals and of forecasts. With `one_only`, the columns cannot each be a series."""
    if named.actual:
        return named
    if not numeric:
        raise InputError("No column holds numbers to forecast. Name one with --value to see what is wrong.")
    actual, plans = _split_plans(_without_decoys(numeric, one_only))
    said = [column for column in actual if words.THE_VALUE.match(column.name)]
    rivals = [column for column in actual if column not in said and words.MEASURE.within(column.name)]
    if said and (said[0].name == "y" or (one_only and not rivals)):
        actual = said
    if len(actual) > 1 and (one_only or named.compared):
        candidates = words.listed([column.name for column in actual])
        raise InputError(f"Several columns could be the value: {candidates}. Name one with --value.")
    if len(actual) > 1 or named.compared or not plans:
        return Values(actual, named.compared)
    notes.append(f"Compared as your own forecasts, and not actuals: {words.listed([c.name for c in plans])}.")
    return Values(actual, plans)


def _without_decoys(columns: list[Column], one_only: bool) -> list[Column]:
    """Each kind of decoy goes only if something else is left: a file of prices is a file of prices."""
    counters = [column for column in columns[:_FEW_COLUMNS] + columns[-_FEW_COLUMNS:] if _is_counter(column)]
    tests = [_is_nameless, counters.__contains__, _is_rate, _is_comparison]
    if one_only or len(columns) <= _FEW_COLUMNS:  # among many, a column of 0 and 1 is a slow seller
        tests.append(_is_flag)
    for is_decoy in tests:
        columns = [column for column in columns if not is_decoy(column)] or columns
    return columns


def _split_plans(columns: list[Column]) -> tuple[list[Column], list[Column]]:
    """Target is a plan beside Sales, but a customer beside Aldi and Lidl."""
    plans = [c for c in columns if words.PLAN.within(c.name) and not words.ACTUAL.within(c.name)]
    actual = [column for column in columns if column not in plans]
    if len(actual) == 1 or any(words.MEASURE.within(column.name) for column in actual):
        return actual, plans
    return columns, []


def _is_nameless(column: Column) -> bool:
    return column.nameless and 2 * int(number_cells(column).sum()) < len(column.codes)


def _is_counter(column: Column) -> bool:
    if words.MEASURE.within(column.name):
        return False
    numbered = words.names_a_period(column.name), words.names_a_thing(column.name)
    if words.COUNTER.match(column.name) or all(numbered):
        return whole_numbers(column)
    values = read_numbers(column.take(slice(200)), ".", str).values
    counts = len(values) > 2 and set(np.diff(values).tolist()) in ({1.0}, {-1.0})
    return counts and (float(values.min()) <= 1 or any(numbered))


def _is_flag(column: Column) -> bool:
    on_or_off = set(column.sample.labels.texts) <= {"0", "1", "0.0", "1.0", ""}
    return on_or_off and not words.MEASURE.within(column.name)


def _is_rate(column: Column) -> bool:
    in_per_cent = not column.typed and any(text.endswith("%") for text in column.sample.labels.texts[:5])
    return in_per_cent or (words.RATE.within(column.name) and not words.EXTENDED.within(column.name))


def _is_comparison(column: Column) -> bool:
    return words.COMPARISON.within(column.name)
