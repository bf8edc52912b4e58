"""Sum records into series on one calendar, and decide what is a gap and what is zero."""

from functools import cached_property

import numpy as np

from hindsheet.errors import InputError
from hindsheet.reading import limits, words
from hindsheet.reading.calendar import Calendar, Days
from hindsheet.reading.history import History
from hindsheet.reading.layout import Layout
from hindsheet.reading.options import ReadOptions
from hindsheet.reading.records import Records
from hindsheet.reading.table import Floats, Mask
from hindsheet.reading.timeline import Timeline, last_closed, leave_out_unfinished, make_timeline


def assemble(
    source: str, layout: Layout, records: Records, options: ReadOptions, notes: list[str]
) -> History:
    ledger = records.ledger
    timeline = make_timeline(layout, records, options.freq, notes)
    limits.check(len(records.names) * timeline.count, limits.MAX_SERIES_PERIODS, "series times periods")
    _leave_out_unposted(records, timeline)
    closed = None if options.through is None else last_closed(options.through, timeline.calendar)
    leave_out_unfinished(layout, records, timeline, closed)
    grid = _Grid(records, timeline)
    rule = _gap_rule(layout, records, options.gaps)
    if rule == "missing" and timeline.summed and not layout.dates.spacing.unsupported:
        _leave_out_incomplete(records, timeline, grid, closed)

    values, repeats = grid.sums(ledger.values)
    if np.isnan(values).all():
        raise InputError(
            " ".join(["No actuals are left to forecast.", *(n for n in notes if n.startswith("Left out"))])
        )
    if repeats and not timeline.summed:
        notes.append(f"Rows for the same period were summed, in {words.counted(repeats, 'period')}.")
    known = ~np.isnan(values)
    series = np.flatnonzero(known.any(axis=1))
    first, last = np.flatnonzero(known.any(axis=0))[[0, -1]].tolist()
    zero = _absent_as_zero(
        known[:, : last + 1], grid.present[:, : last + 1], rule, layout.transactions, notes
    )
    if empty := [records.names[at] for at in np.flatnonzero(~known.any(axis=1) & grid.present.any(axis=1))]:
        notes.append(f"These series have no actuals and were not used: {words.listed(empty)}.")
    values[:, : last + 1][zero] = 0.0
    compared = {
        name: _aligned(grid.sums(own[np.newaxis])[0], zero, series, first)
        for name, own in records.compared.items()
    }
    values = np.ascontiguousarray(values[series, first : last + 1])
    calendar = timeline.calendar.shifted(first)
    _note_gaps(values, notes)
    _note_closing_zeros(values, calendar, notes)
    return History(
        source=source,
        calendar=calendar,
        names=[records.names[at] for at in series.tolist()],
        values=values,
        value_name=layout.value_name,
        tie_out=ledger.tie_out(),
        keys={key: [texts[at] for at in series.tolist()] for key, texts in records.keys.items()},
        summable=records.summable,
        compared={name: own for name, own in compared.items() if not np.isnan(own).all()},
        unit=records.unit,
        notes=list(dict.fromkeys(notes)),
    )


class _Grid:
    """Where each cell of the source falls in the (series, period) matrix."""

    def __init__(self, records: Records, timeline: Timeline) -> None:
        self.shape = (len(records.names), timeline.count)
        self.placed = timeline.positions >= 0
        self.cells = records.series.astype(np.int64) * timeline.count + np.maximum(timeline.positions, 0)
        self._ledger = records.ledger

    def count(self, chosen: Mask, weights: Floats | None = None) -> np.ndarray:
        chosen = chosen & self.placed
        rows = slice(None) if chosen.all() else chosen
        cells, amounts = self.cells[rows].ravel(), None if weights is None else weights[rows].ravel()
        return np.bincount(cells, amounts, self.shape[0] * self.shape[1]).reshape(self.shape)

    def sums(self, values: Floats) -> tuple[Floats, int]:
        """The sum in each place, NaN where it has no number, and how many places have several."""
        filled = ~np.isnan(values)
        counts = self.count(filled)
        return np.where(counts > 0, self.count(filled, values), np.nan), int((counts > 1).sum())

    @cached_property
    def present(self) -> Mask:
        """The places that have a row, even an empty one."""
        return np.asarray(self.count(self._ledger.kept) > 0)


def _leave_out_unposted(records: Records, timeline: Timeline) -> None:
    """Beside a budget, a template's formulas show the months to come as zero."""
    if not records.compared:
        return
    values, positions = records.ledger.values[0], timeline.positions
    posted = positions[np.nan_to_num(values) != 0]
    planned = np.logical_or.reduce([np.nan_to_num(own) != 0 for own in records.compared.values()])
    if len(posted) and len(np.unique(posted)) > 0.9 * (posted.max() - posted.min()):
        later = positions > posted.max()
        if (later & planned).any():
            records.ledger.leave_out(later, "zeros in periods that so far have only a forecast")


def _gap_rule(layout: Layout, records: Records, asked: str | None) -> str:
    """`zero` fills every gap, `absent` only those without a row, and `missing` none."""
    if asked:
        return asked
    long = bool(layout.keys) and not layout.table.origins and len(records.names) > 1
    return "absent" if layout.transactions or (long and not np.any(records.ledger.values == 0)) else "missing"


def _leave_out_incomplete(records: Records, timeline: Timeline, grid: _Grid, closed: int | None) -> None:
    """A quarter summed from two of its months would look like a fall. A few days off are ordinary, though."""
    ledger = records.ledger
    needed = timeline.lengths() * (0.6 if timeline.source.frequency == "daily" else 1.0)
    if closed is not None and 0 <= closed < timeline.count:
        needed[closed] = 0
    for forecast in records.compared.values():
        forecast[(grid.count(~np.isnan(forecast[np.newaxis])) < needed).ravel()[grid.cells[0]]] = np.nan
    counts = grid.count(~np.isnan(ledger.values))
    short = (counts > 0) & (counts < needed)
    ledger.leave_out(
        short.ravel()[grid.cells] & grid.placed,
        "periods with gaps inside them",
        words.counted(int(short.sum()), "period"),
    )
    if partly := int(((counts >= needed) & (counts > 0) & (counts < timeline.lengths())).sum()):
        ledger.notes.append(
            f"Days without a value were skipped in the sums of {words.counted(partly, 'period')}."
        )


def _absent_as_zero(known: Mask, present: Mask, rule: str, transactions: bool, notes: list[str]) -> Mask:
    if rule == "missing":
        return np.zeros(known.shape, bool)
    started = np.logical_or.accumulate(known, axis=1)
    zero = started & ~(known if rule == "zero" else present)
    reason = "as --gaps zero asks" if rule == "zero" else "as in any list of transactions"
    if rule == "absent" and not transactions and zero.any():
        reason = "because the file holds no zeros of its own; --gaps missing makes them gaps"
        if not np.any(zero & np.logical_or.accumulate(present[:, ::-1], axis=1)[:, ::-1]):
            ended = int(zero.any(axis=1).sum())
            notes.append(
                f"No series skips a period, so any that stop early ({ended:,}) have ended and are not zero."
            )
            return np.zeros(known.shape, bool)
    if zero.any():
        notes.append(f"{words.counted(int(zero.sum()), 'period')} without a value counted as zero, {reason}.")
    return np.asarray(zero)


def _aligned(forecast: Floats, zero: Mask, series: Days, first: int) -> Floats:
    """A compared column on the actuals' periods, and on as far as it has numbers."""
    filled = np.flatnonzero(~np.isnan(forecast).all(axis=0))
    history = forecast[:, : zero.shape[1]]
    history[zero & np.isnan(history) & np.logical_or.accumulate(~np.isnan(history), axis=1)] = 0.0
    return np.ascontiguousarray(forecast[series, first : max(zero.shape[1], int(filled.max(initial=0)) + 1)])


def _note_gaps(values: Floats, notes: list[str]) -> None:
    known = ~np.isnan(values)
    inside = (
        np.logical_or.accumulate(known, axis=1) & np.logical_or.accumulate(known[:, ::-1], axis=1)[:, ::-1]
    )
    if gaps := int((inside & ~known).sum()):
        notes.append(
            f"{words.counted(gaps, 'period')} without a value stayed empty, not zero; --gaps zero fills them."
        )


def _note_closing_zeros(values: Floats, calendar: Calendar, notes: list[str]) -> None:
    """Zeros that only come at the end may be real, or a template's months to come."""
    active = np.flatnonzero((np.abs(values) > 0).any(axis=0))
    if 6 <= len(active) == active[-1] + 1 < values.shape[1]:
        last = calendar.label(int(active[-1]))
        notes.append(
            f"Every value after {last} is zero. If those periods are to come, pass --through '{last}'."
        )
