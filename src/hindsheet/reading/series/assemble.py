"""Sum records into series on one calendar."""

from dataclasses import replace

import numpy as np

from hindsheet.errors import InputError
from hindsheet.reading import limits, words
from hindsheet.reading.history import History
from hindsheet.reading.options import ReadOptions
from hindsheet.reading.series.derived import leave_out_derived
from hindsheet.reading.series.gaps import absent_as_zero, gap_rule, note_closing_zeros, note_gaps
from hindsheet.reading.series.records import Records
from hindsheet.reading.series.timeline import Timeline, last_closed, leave_out_unfinished, make_timeline
from hindsheet.reading.tables.layout import Layout
from hindsheet.reading.tables.table import Floats, Mask


def assemble(
    source: str, layout: Layout, records: Records, options: ReadOptions, notes: list[str]
) -> History:
    timeline = make_timeline(layout, records, options.freq, notes)
    limits.check(len(records.names) * timeline.count, limits.MAX_SERIES_PERIODS, "series times periods")
    grid, rule = _Grid(records, timeline), gap_rule(layout, records, options.gaps)
    closed = None if options.through is None else last_closed(str(options.through), layout, timeline.calendar)
    _leave_out_unposted(records, timeline)
    leave_out_unfinished(layout, records, timeline, closed)
    own = _Grid(
        replace(
            records,
            series=np.atleast_2d(records.own.codes),
            names=[""] * records.own.size,
            percentages=np.zeros(records.own.size, bool),
        ),
        timeline,
    )
    derived = leave_out_derived(records, own.sums(records.ledger.values)[0], float(timeline.lengths().max()))
    values = _actuals(layout, records, grid, rule, closed)
    known = ~np.isnan(values)
    series, first = np.flatnonzero(known.any(axis=1)), int(known.any(axis=0).argmax())
    present = grid.count(records.ledger.kept)[:, : values.shape[1]] > 0
    if empty := [records.names[at] for at in np.flatnonzero(~known.any(axis=1) & present.any(axis=1))]:
        notes.append(f"These series have no actuals and were not used: {words.listed(empty)}.")
    zero = absent_as_zero(known, present, rule, layout.transactions, notes)
    zero[records.percentages] = False
    values = np.where(zero, 0.0, values)[series, first:]
    compared = {name: _aligned(grid, own, zero)[series, first:] for name, own in records.compared.items()}
    calendar = timeline.calendar.shifted(first)
    note_gaps(values, notes)
    note_closing_zeros(values, calendar, notes)
    return History(
        source=source,
        calendar=calendar,
        names=[records.names[at] for at in series.tolist()],
        values=values,
        value_name=layout.value_name,
        tie_out=records.ledger.tie_out(),
        keys={key: [texts[at] for at in series.tolist()] for key, texts in records.keys.items()},
        summable=records.summable and derived.summable and not records.percentages[series].any(),
        subtotals=derived.subtotals(records.names, series),
        compared={name: own for name, own in compared.items() if not np.isnan(own).all()},
        unit=records.unit,
        notes=list(dict.fromkeys(notes)),
        drivers={
            name: _run_on(grid.means(own), zero.shape[1])[series, first:]
            for name, own in records.drivers.items()
        },
        is_percentage=bool(records.percentages[series].all()),
    )


class _Grid:
    """Where each cell of the source falls in the (series, period) matrix."""

    def __init__(self, records: Records, timeline: Timeline) -> None:
        self.timeline = timeline
        self.shape = (len(records.names), timeline.count)
        self.percentages = records.percentages
        self.placed = timeline.positions >= 0
        self.cells = records.series.astype(np.int64) * timeline.count + np.maximum(timeline.positions, 0)

    def count(self, chosen: Mask, weights: Floats | None = None) -> np.ndarray:
        chosen = chosen & self.placed
        rows = slice(None) if chosen.all() else chosen
        cells, amounts = self.cells[rows].ravel(), None if weights is None else weights[rows].ravel()
        return np.bincount(cells, amounts, self.shape[0] * self.shape[1]).reshape(self.shape)

    def sums(self, values: Floats) -> tuple[Floats, int]:
        """The sum in each place, NaN where it has no number, and how many places have several."""
        filled = ~np.isnan(values)
        counts = self.count(filled)
        sums = np.where(counts > 0, self.count(filled, values), np.nan)
        sums[self.percentages] /= np.maximum(counts[self.percentages], 1)
        return sums, int((counts[~self.percentages] > 1).sum())

    def means(self, by_row: Floats) -> Floats:
        """A driver's average in each place. Where each column is a series, all of them share it."""
        spread = np.broadcast_to(by_row, self.cells.shape)
        filled = ~np.isnan(spread)
        counts = self.count(filled)
        return np.where(counts > 0, self.count(filled, spread) / np.maximum(counts, 1), np.nan)


def _actuals(layout: Layout, records: Records, grid: _Grid, rule: str, closed: int | None) -> Floats:
    """The sums of the finished periods, up to the last that has one."""
    ledger, timeline = records.ledger, grid.timeline
    if rule == "missing" and timeline.summed and not layout.dates.spacing.unsupported:
        _leave_out_incomplete(records, grid, closed)
    values, repeats = grid.sums(ledger.values)
    if records.percentages.any() and (grid.count(~np.isnan(ledger.values))[records.percentages] > 1).any():
        ledger.averaged(float(np.nansum(ledger.values) - np.nansum(values)))
    periods = np.flatnonzero(~np.isnan(values).all(axis=0))
    if not len(periods):
        reasons = [note for note in ledger.notes if note.startswith("Left out")]
        raise InputError(" ".join(["No actuals are left to forecast.", *reasons]))
    if repeats and not timeline.summed:
        ledger.notes.append(f"Rows for the same period were summed, in {words.counted(repeats, 'period')}.")
    return values[:, : periods[-1] + 1]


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


def _leave_out_incomplete(records: Records, grid: _Grid, closed: int | None) -> None:
    """A quarter summed from two of its months would look like a fall. A few days off are ordinary, though."""
    ledger, timeline = records.ledger, grid.timeline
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


def _aligned(grid: _Grid, by_row: Floats, zero: Mask) -> Floats:
    """A compared column on the actuals' periods, and on as far as it has numbers."""
    forecast, _ = grid.sums(by_row[np.newaxis])
    past = forecast[:, : zero.shape[1]]
    past[zero & np.isnan(past) & np.logical_or.accumulate(~np.isnan(past), axis=1)] = 0.0
    return _run_on(forecast, zero.shape[1])


def _run_on(values: Floats, periods: int) -> Floats:
    """At least `periods` columns, and on to the last that has a number."""
    last = int(np.flatnonzero(~np.isnan(values).all(axis=0)).max(initial=0))
    return values[:, : max(periods, last + 1)]
