"""Which label columns tell the series apart, or whether the rows are transactions."""

from typing import NamedTuple

import numpy as np

from hindsheet.reading import words
from hindsheet.reading.spacing import Spacing
from hindsheet.reading.table import Codes, Column, Labels, combine, first_rows

_TRIAL_ROWS = 20_000


class Shape(NamedTuple):
    keys: list[Column]
    transactions: bool = False


class Groups(NamedTuple):
    """Rows grouped by their keys, in order of appearance."""

    count: int
    codes: Codes
    labels: list[Labels]
    """Each key's text for each group."""

    def names(self) -> list[str]:
        parts = [
            np.array([text or "(blank)" for text in key.texts], object)[key.codes] for key in self.labels
        ]
        return [" / ".join(texts) for texts in zip(*parts, strict=True)]


def group_by(keys: list[Column], rows: int) -> Groups:
    if not keys:
        return Groups(1, np.zeros(rows, np.int32), [])
    count, codes = combine([key.labels.codes for key in keys])
    first = first_rows(codes, count)
    order = np.argsort(first)
    labels = [Labels(key.labels.texts, key.labels.codes[first[order]]) for key in keys]
    return Groups(count, np.argsort(order).astype(np.int32)[codes], labels)


def find_shape(
    labels: list[Column], spare: list[Column], periods: Codes, slots: Codes, spacing: Spacing
) -> Shape:
    """
    `periods` is each row's position on the calendar, and `slots` the same but for scenarios that share a period.
    `spare` are columns of whole numbers that may be ids though their headers do not say so.
    """
    daily = spacing.calendar.frequency == "daily"
    if daily and any(_names_documents(column.name) for column in labels):
        return Shape([], transactions=True)
    repeats = 1 - combine([slots])[0] / len(slots)
    if not repeats:
        return Shape([], spacing.irregular)
    if (
        daily
        and len(periods) > 5 * _TRIAL_ROWS
        and _latest_are_transactions([*labels, *spare], periods, slots)
    ):
        return Shape([], transactions=True)
    keys, repeated = _needed_keys(labels, slots)
    if repeated and spare:
        with_spare, still_repeated = _needed_keys([*labels, *spare], slots)
        if not still_repeated and _density(with_spare, periods) >= 0.8:
            keys, repeated = with_spare, still_repeated
    if keys and _is_panel(keys, repeated, periods, daily):
        return Shape(keys)
    return Shape([], transactions=spacing.irregular or repeats > (0.1 if daily else 0.4))


def _names_documents(header: str) -> bool:
    return words.DOCUMENT.match(header) or (words.DOCUMENT.within(header) and words.IDENTIFIER.ends(header))


def _latest_are_transactions(labels: list[Column], periods: Codes, slots: Codes) -> bool:
    """Try the latest weeks first, to spare a long list of transactions the search for keys that it lacks."""
    newest_first = np.cumsum(np.bincount(periods.max() - periods))
    recent = np.flatnonzero(
        periods.max() - periods <= max(14, int(np.searchsorted(newest_first, _TRIAL_ROWS)))
    )
    keys, repeated = _needed_keys([column.take(recent) for column in labels], slots[recent])
    return not keys or (
        repeated > 0.02 or not _is_panel(keys, 0.0, periods[recent], daily=True, least_rows=1)
    )


def _needed_keys(labels: list[Column], slots: Codes) -> tuple[list[Column], float]:
    """The fewest columns that tell apart as many rows of a period as all do, and the share still repeated."""
    keys = [
        c for c in labels if 1 < len(c.labels.texts) <= len(slots) * 2 / 3 and not words.REMARK.ends(c.name)
    ]

    def distinct(columns: list[Column]) -> int:
        return combine([slots, *(column.labels.codes for column in columns)])[0]

    most = distinct(keys)
    for column in sorted(reversed(keys), key=lambda column: -len(column.labels.texts)):
        rest = [key for key in keys if key is not column]
        if distinct(rest) == most:
            keys = rest
    return keys, 1 - most / len(slots)


def _density(keys: list[Column], periods: Codes, least_rows: int = 2) -> float:
    """How full the series are between their first and last rows; 0 if most are too short to tell."""
    count, series = combine([key.labels.codes for key in keys] or [np.zeros_like(periods)])
    cells = combine([series, periods])[0]
    first, last = np.full(count, periods.max()), np.zeros(count, periods.dtype)
    np.minimum.at(first, series, periods)
    np.maximum.at(last, series, periods)
    return cells / int((last - first + 1).sum()) if cells >= least_rows * count else 0.0


def _is_panel(keys: list[Column], repeated: float, periods: Codes, daily: bool, least_rows: int = 2) -> bool:
    """A panel has one row per series and period; transactions collide, and leave most days empty."""
    if not repeated and any(words.plain(key.name) in ("unique id", "series", "series id") for key in keys):
        return True
    density = _density(keys, periods, least_rows)
    if not daily:
        return density >= 0.1
    return density >= 0.1 if not repeated else density >= 0.5 and repeated <= 0.02


def with_attributes(keys: list[Column], labels: list[Column]) -> list[Column]:
    """The keys, and the columns that they determine, such as a region's state; not a second name for a key."""
    others = [
        c for c in labels if c not in keys and not (words.UNIT.within(c.name) or words.REMARK.ends(c.name))
    ]
    if not keys or not others:
        return keys
    count, series = combine([key.labels.codes for key in keys])
    first = first_rows(series, count)
    kept: list[Column] = []
    for column in [*labels, *(key for key in keys if key not in labels)]:
        if column in others and len(column.sample.labels.texts) > 1 and "" not in column.sample.labels.texts:
            own = column.labels.codes[first]
            alias = any(
                len(k.labels.texts) == len(column.labels.texts) == combine([own, k.labels.codes[first]])[0]
                for k in [*kept, *keys]
            )
            if not alias and np.array_equal(own[series], column.labels.codes):
                kept.append(column)
        elif column in keys:
            kept.append(column)
    return kept
