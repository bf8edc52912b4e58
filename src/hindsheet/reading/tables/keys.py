"""Which label columns tell the series apart, or whether the rows are transactions."""

import unicodedata
from itertools import accumulate
from typing import NamedTuple

import numpy as np

from hindsheet.reading import words
from hindsheet.reading.periods.dates import Dates
from hindsheet.reading.periods.spacing import Spacing
from hindsheet.reading.tables.roles import tells_units
from hindsheet.reading.tables.table import Codes, Column, Labels, Mask, combine, encode, first_rows

_TRIAL_ROWS = 20_000
_MOST_REPEATED = 0.02
_TYPED = str.maketrans("’‘“”–—", "''\"\"--")


class Shape(NamedTuple):
    own_keys: list[Column]
    """The columns that tell the file's rows apart."""
    keys: list[Column]
    """The columns that name the series: the same, unless the user chose others."""
    transactions: bool


class Groups(NamedTuple):
    """Rows grouped by their keys, in order of appearance."""

    size: int
    codes: Codes
    labels: list[Labels]
    """Each key's text for each group."""

    def names(self) -> list[str]:
        parts = [
            Labels([text or "(blank)" for text in texts], codes).tolist() for texts, codes in self.labels
        ]
        return [" / ".join(texts) for texts in zip(*parts, strict=True)]


def group_by(keys: list[Column], periods: Codes) -> Groups:
    if not keys:
        return Groups(1, np.zeros(len(periods), np.int32), [])
    count, codes = combine([key.labels.codes for key in keys])
    first = first_rows(codes, count)
    order = np.argsort(first)
    if 2 * np.count_nonzero(np.diff(periods)) < len(periods) and first.max() >= count:
        order = _in_place(order, codes[first - 1], (periods[first - 1] == periods[first]) & (first > 0))
    labels = [Labels(key.labels.texts, key.labels.codes[first[order]]) for key in keys]
    return Groups(count, np.argsort(order).astype(np.int32)[codes], labels)


def _in_place(order: Codes, above: Codes, follows: Mask) -> Codes:
    """Where the rows go period by period, a series that starts late stands after the one above it."""
    after, last = {-1: -1}, -1
    for series in order.tolist():
        previous = int(above[series]) if follows[series] else last
        after[series], after[previous] = after[previous], series
        last = series if previous == last else last
    return np.array(list(accumulate(order, lambda series, _: after[series], initial=-1))[1:])


def _one_spelling(keys: list[Column], slots: Codes, transactions: bool, notes: list[str]) -> list[Column]:
    """`north` and `North.` are North mistyped, unless they have rows of their own beside North's."""
    merged = []
    for key in keys:
        texts, codes = key.labels
        _, alike = encode(_loosely(text) for text in texts)
        if alike.max() + 1 < len(texts):
            by_use = np.argsort(-np.bincount(codes), kind="stable")
            commonest = by_use[first_rows(alike[by_use], int(alike.max()) + 1)][alike]
            beside = [slots, *(other.labels.codes for other in keys if other is not key)]
            if transactions or combine([commonest[codes], *beside])[0] == combine([codes, *beside])[0]:
                slips = [text for at, text in enumerate(texts) if commonest[at] != at]
                notes.append(f"In '{key.name}', read as their commoner spellings: {words.listed(slips)}.")
                key = Column(key.name, np.array(texts, object), commonest[codes])
        merged.append(key)
    return merged


def _loosely(text: str) -> str:
    if any(map(str.isdigit, text)):
        return text  # an id, in which every character counts
    return unicodedata.normalize("NFKC", text).casefold().translate(_TYPED).rstrip(".")


def find_shape(
    labels: list[Column],
    spare: list[Column],
    chosen: list[Column],
    dates: Dates,
    scenario: Column | None,
    notes: list[str],
) -> Shape:
    """The columns hold dated rows only. `spare` are whole numbers that may be ids, whatever their headers."""
    dated, spacing = dates.codes >= 0, dates.spacing
    periods = spacing.calendar.positions(spacing.days).astype(np.int32)[dates.codes[dated]]
    slots = combine([periods, scenario.labels.codes[dated]])[1] if scenario else periods
    own, transactions = _own_keys(labels, spare, periods, slots, spacing)
    own = _one_spelling([key.as_written() for key in _with_attributes(own, labels)], slots, False, notes)
    if chosen or transactions:
        chosen = chosen + [column for column in labels if column not in chosen and _splits_units(column, own)]
    chosen = _one_spelling([key.as_written() for key in chosen], slots, transactions, notes)
    return Shape(own, chosen or own, transactions)


def _splits_units(column: Column, own: list[Column]) -> bool:
    """Currencies and measures stay separate series, whatever else is summed."""
    is_key = column.name in {key.name for key in own}
    return (is_key or words.CURRENCY.within(column.name)) and tells_units(column)


def _own_keys(
    labels: list[Column], spare: list[Column], periods: Codes, slots: Codes, spacing: Spacing
) -> tuple[list[Column], bool]:
    """The keys of a panel, or none and whether the rows are transactions. `slots` keep a budget apart."""
    daily = spacing.calendar.frequency == "daily"
    repeats = 1 - combine([slots])[0] / len(slots)
    if (repeats or spacing.irregular) and any(_names_documents(column) for column in labels):
        return [], True
    if not repeats:
        named = [
            c for c in labels if words.SERIES.match(c.name) and 1 < len(c.labels.texts) <= len(slots) / 2
        ]
        return named, spacing.irregular and not named
    if daily and len(periods) > 5 * _TRIAL_ROWS and _latest_are_transactions(labels, spare, periods, slots):
        return [], True
    keys, repeated = _best_keys(labels, spare, periods, slots)
    if keys and _is_panel(keys, repeated, periods, daily):
        return keys, False
    return [], spacing.irregular or repeats > (0.1 if daily else 0.4)


def _best_keys(
    labels: list[Column], spare: list[Column], periods: Codes, slots: Codes
) -> tuple[list[Column], float]:
    keys, repeated = _needed_keys(labels, slots)
    if repeated and spare:
        with_spare, still_repeated = _needed_keys([*labels, *spare], slots)
        if not still_repeated and _density(with_spare, periods) >= 0.8:
            return with_spare, 0.0
    return keys, repeated


def _names_documents(column: Column) -> bool:
    """Order and invoice numbers, which seldom repeat."""
    rest = words.DOCUMENT.without(column.name)
    said = words.DOCUMENT.within(column.name) and (
        rest in ("", "number", "num") or words.IDENTIFIER.ends(rest)
    )
    return said and 10 * len(column.sample.labels.texts) > len(column.sample.codes)


def _latest_are_transactions(labels: list[Column], spare: list[Column], periods: Codes, slots: Codes) -> bool:
    """Try the latest weeks first, to spare a long list of transactions the search for keys that it lacks."""
    age = periods.max() - periods
    recent = np.flatnonzero(age <= max(14, int(np.searchsorted(np.cumsum(np.bincount(age)), _TRIAL_ROWS))))
    labels, spare = ([column.take(recent) for column in columns] for columns in (labels, spare))
    _, repeated = _best_keys(labels, spare, periods[recent], slots[recent])
    return repeated > _MOST_REPEATED


def _needed_keys(labels: list[Column], slots: Codes) -> tuple[list[Column], float]:
    """The fewest columns that tell apart as many rows of a period as all do, and the share still repeated."""
    keys = [
        c for c in labels if 1 < len(c.labels.texts) <= len(slots) * 2 / 3 and not words.REMARK.ends(c.name)
    ]

    def distinct(columns: list[Column]) -> int:
        return combine([slots, *(column.labels.codes for column in columns)])[0]

    most = distinct(keys)
    for column in sorted(keys, key=lambda column: len(column.labels.texts))[::-1]:
        rest = [key for key in keys if key is not column]
        if distinct(rest) == most:
            keys = rest
    return keys, 1 - most / len(slots)


def _density(keys: list[Column], periods: Codes) -> float:
    """How full the series are between their first and last rows; 0 if most are too short to tell."""
    count, series = combine([key.labels.codes for key in keys] or [np.zeros_like(periods)])
    cells = combine([series, periods])[0]
    first, last = np.full(count, periods.max()), np.zeros(count, periods.dtype)
    np.minimum.at(first, series, periods)
    np.maximum.at(last, series, periods)
    return cells / int((last - first + 1).sum()) if cells >= 2 * count else 0.0


def _is_panel(keys: list[Column], repeated: float, periods: Codes, daily: bool) -> bool:
    """A panel has one row per series and period; transactions collide, and leave most days empty."""
    if not repeated and any(words.SERIES.match(key.name) for key in keys):
        return True
    density = _density(keys, periods)
    if not daily:
        return density >= 0.1
    return density >= 0.1 if not repeated else density >= 0.5 and repeated <= _MOST_REPEATED


def _with_attributes(keys: list[Column], labels: list[Column]) -> list[Column]:
    """The keys and the columns that they determine, such as a region's state, but no second names."""
    others = [column for column in labels if column not in keys and _may_be_attribute(column)]
    if not keys or not others:
        return keys
    count, series = combine([key.labels.codes for key in keys])
    first = first_rows(series, count)

    def same_groups(one: Labels, other: Labels) -> bool:
        return len(one.texts) == len(other.texts) == combine([one.codes[first], other.codes[first]])[0]

    def adds_something(own: Labels, kept: list[Column]) -> bool:
        if not np.array_equal(own.codes[first][series], own.codes) or (kept and len(own.texts) == count):
            return False
        return not any(same_groups(own, column.labels) for column in [*kept, *keys])

    kept: list[Column] = []
    for column in [*labels, *(key for key in keys if key not in labels)]:
        if column in keys or (column in others and adds_something(column.labels, kept)):
            kept.append(column)
    return kept


def _may_be_attribute(column: Column) -> bool:
    name, texts = column.name, column.sample.labels.texts
    aside = words.UNIT.match(name) or words.CURRENCY.within(name) or words.REMARK.ends(name)
    return not aside and len(texts) > 1 and "" not in texts
