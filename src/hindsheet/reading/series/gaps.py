"""Which periods without a value are zero, which stay gaps, and how that is told."""

import numpy as np

from hindsheet.reading import words
from hindsheet.reading.periods.calendar import Calendar
from hindsheet.reading.series.records import Records
from hindsheet.reading.tables.layout import Layout
from hindsheet.reading.tables.table import Floats, Mask


def gap_rule(layout: Layout, records: Records, asked: str | None) -> str:
    """`zero` fills every gap, `absent` only those without a row, and `missing` none."""
    if asked:
        return asked
    if records.percentages.all():
        return "missing"
    long = bool(layout.keys) and not layout.table.origins and len(records.names) > 1
    return "absent" if layout.transactions or (long and not np.any(records.ledger.values == 0)) else "missing"


def absent_as_zero(known: Mask, present: Mask, rule: str, transactions: bool, notes: list[str]) -> Mask:
    if rule == "missing":
        return np.zeros(known.shape, bool)
    started = np.logical_or.accumulate(known, axis=1)
    zero = started & ~(known if rule == "zero" else present)
    reason = "as --gaps zero asks" if rule == "zero" else "as in any list of transactions"
    if rule == "absent" and not transactions and zero.any():
        reason = "because the file holds no zeros of its own; --gaps missing makes them gaps"
        if not np.any(zero & _until_last(present)):
            ended = int(zero.any(axis=1).sum())
            notes.append(
                f"No series skips a period, so any that stop early ({ended:,}) have ended and are not zero."
            )
            return np.zeros(known.shape, bool)
    if zero.any():
        notes.append(f"{words.counted(int(zero.sum()), 'period')} without a value counted as zero, {reason}.")
    return np.asarray(zero)


def _until_last(cells: Mask) -> Mask:
    return np.logical_or.accumulate(cells[:, ::-1], axis=1)[:, ::-1]


def note_gaps(values: Floats, notes: list[str]) -> None:
    known = ~np.isnan(values)
    inside = np.logical_or.accumulate(known, axis=1) & _until_last(known)
    if gaps := int((inside & ~known).sum()):
        notes.append(
            f"{words.counted(gaps, 'period')} without a value stayed empty, not zero; --gaps zero fills them."
        )


def note_closing_zeros(values: Floats, calendar: Calendar, notes: list[str]) -> None:
    """Zeros that only come at the end may be real, or a template's months to come."""
    active = np.flatnonzero((np.abs(values) > 0).any(axis=0))
    if 6 <= len(active) == active[-1] + 1 < values.shape[1]:
        last = calendar.label(int(active[-1]))
        notes.append(
            f"Every value after {last} is zero. If those periods are to come, pass --through '{last}'."
        )
