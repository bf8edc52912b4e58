"""The calendar that the series are built on, and which of its periods are finished."""

from dataclasses import dataclass

import numpy as np

from hindsheet.errors import InputError
from hindsheet.reading import limits
from hindsheet.reading.periods.calendar import FREQUENCIES, Calendar, Days, scheme_for
from hindsheet.reading.series.records import Records
from hindsheet.reading.tables.layout import Layout
from hindsheet.reading.tables.table import Codes, Floats, Mask


@dataclass(frozen=True)
class Timeline:
    source: Calendar
    """The calendar of the rows as they are written."""
    calendar: Calendar
    count: int
    positions: Codes
    """Each row's period, or -1."""

    @property
    def summed(self) -> bool:
        return self.source.frequency != self.calendar.frequency

    def lengths(self) -> Floats:
        """How many of the source's periods fall in each period."""
        eves = self.calendar.days_at(np.arange(self.count + 1)) - 1
        return np.diff(self.source.positions(eves)).astype(np.float64)


def make_timeline(layout: Layout, records: Records, freq: str | None, notes: list[str]) -> Timeline:
    spacing, codes = layout.dates.spacing, layout.dates.codes
    filled = np.logical_or.reduce(
        [records.ledger.filled(), *(~np.isnan(own) for own in (records.compared | records.drivers).values())]
    )
    days = _days_of(layout, filled)
    if not len(days):
        raise InputError(f"No dated row has a number in '{layout.values.actual[0].name}'.")
    _refuse_stray_year(layout, days)
    if spacing.unsupported and freq is None:
        raise InputError(
            f"The dates are {spacing.unsupported} apart, which is not one of {', '.join(FREQUENCIES)}. "
            "Pass --freq to sum them into longer periods."
        )
    source = spacing.calendar
    calendar = _summed_to(
        freq
        or (
            _frequency_for(days) if layout.transactions and source.frequency == "daily" else source.frequency
        ),
        source,
        int(days[0]),
    )
    positions = calendar.positions(spacing.days)
    count = int(calendar.positions(days[-1:])[0]) + 1
    limits.check(count, limits.MAX_PERIODS, "periods from first to last")
    positions[(positions < 0) | (positions >= count)] = -1
    timeline = Timeline(source, calendar, count, np.append(positions, -1).astype(np.int32)[codes])
    notes.extend(filter(None, [spacing.note]))
    if timeline.summed:
        notes.append(
            f"The rows were summed into {calendar.frequency} totals"
            + ("." if freq else "; --freq chooses another period.")
        )
    elif calendar.scheme == "weekdays":
        notes.append("No date falls on a weekend, so a week has five days.")
    if calendar.scheme == "fiscal thirteenths":
        notes.append("The fiscal year was read as thirteen periods.")
    return timeline


def _days_of(layout: Layout, rows: Mask) -> Days:
    """The distinct days of these rows, in order."""
    days = layout.dates.spacing.days
    present = np.zeros(len(days) + 1, bool)  # the extra place takes the undated rows
    present[layout.dates.codes if rows.all() else layout.dates.codes[rows]] = True
    return np.unique(days[present[:-1]])


def _frequency_for(days: Days) -> str:
    """For transactions: the longest period of which there are enough to test a forecast."""
    span = int(days[-1] - days[0])
    return "monthly" if span >= 540 else "weekly" if span >= 180 else "daily"


def _summed_to(frequency: str, source: Calendar, first_day: int) -> Calendar:
    if frequency == source.frequency:
        return source.shifted(int(source.positions(np.array([first_day]))[0]))
    if FREQUENCIES.index(frequency) < FREQUENCIES.index(source.frequency):
        raise InputError(f"--freq {frequency} needs finer data: these periods are {source.frequency}.")
    if source.season == 13 and frequency == "quarterly":
        raise InputError("--freq quarterly does not fit a year of thirteen periods.")
    monday = first_day - (first_day + 3) % 7
    return Calendar.containing(
        scheme_for(frequency, source.fiscal), monday if frequency == "weekly" else first_day
    )


def _refuse_stray_year(layout: Layout, days: Days) -> None:
    """A date or two, far from all the rest, is a slip of the hand."""
    if len(days) < 6:
        return
    gaps = np.diff(days)
    usual = float(np.median(gaps))
    least = 120 if usual == 1 and not layout.transactions else 300
    for at in (0, 1, len(gaps) - 2, len(gaps) - 1):
        others = np.delete(gaps, at)
        far = others.sum() if usual > 300 else max(least, 6 * usual, 3 * float(np.sort(others)[-2]))
        if gaps[at] > far:
            stray = days[0] if at < 2 else days[-1]
            dates = layout.dates
            row = int(np.argmax((dates.codes >= 0) & (dates.spacing.days[dates.codes] == stray)))
            raise InputError(
                f"{layout.table.place(row, dates.columns[-1])}: '{dates.labels.at(row)}' is "
                f"{gaps[at] / 365.25:,.1f} years from the other dates. Correct its year or delete the row."
            )


def leave_out_unfinished(layout: Layout, records: Records, timeline: Timeline, closed: int | None) -> None:
    """Drop actuals after the last closed period, and a first or last period that is only partly covered."""
    calendar, ledger = timeline.calendar, records.ledger
    if closed is not None:
        ledger.leave_out(timeline.positions > closed, f"periods after {calendar.label(closed)}", "--through")
    if layout.transactions and closed is None:
        ledger.leave_out(_short_days(layout), "a first or last day with fewer readings than the rest")
    if not timeline.summed:
        return
    for forecast in records.compared.values():
        edges = _partial_edges(layout, timeline, _days_of(layout, ~np.isnan(forecast)))
        forecast[np.isin(timeline.positions, [edge for edge in edges if edge not in (None, closed)])] = np.nan
    days = _days_of(layout, ledger.filled())
    first, last = _partial_edges(layout, timeline, days)
    if first is not None:
        detail = f"{calendar.label(first)}: the data starts on {days.astype('datetime64[D]')[0]}"
        ledger.leave_out(timeline.positions == first, "a first period that is only partly covered", detail)
    if last is not None and last != closed:
        label, stop = calendar.label(last), days.astype("datetime64[D]")[-1]
        detail = f"{label}: the data stops on {stop}; --through '{label}' keeps it"
        ledger.leave_out(timeline.positions == last, "an unfinished last period", detail)


def _short_days(layout: Layout) -> Mask:
    """Where every day has the same number of rows, as hourly readings do, the ends that have fewer."""
    codes = layout.dates.codes
    counts = np.bincount(codes + 1)[1:]
    usual = counts[len(counts) // 2]
    short = [at for at in (0, len(counts) - 1) if counts[at] < usual]
    regular = layout.dates.spacing.calendar.frequency == "daily" and np.mean(counts == usual) > 0.9
    return np.isin(codes, short) if regular and short else np.zeros(len(codes), bool)


def _partial_edges(layout: Layout, timeline: Timeline, days: Days) -> list[int | None]:
    """The first and the last period of these days, each if it has room for one more of them."""
    if not len(days):
        return [None, None]
    calendar, source = timeline.calendar, timeline.source
    steps = np.unique(source.positions(days))
    quiet = 1
    if len(steps) > 1 and (source.frequency == "daily" or layout.dates.spacing.unsupported):
        # A quiet spell at either end says nothing if spells as long are usual in between.
        quiet = int(np.quantile(np.diff(steps), 0.98, method="lower"))
    own = calendar.positions(source.days_at(steps[[0, -1]])).tolist()
    beyond = calendar.positions(source.days_at(np.array([steps[0] - quiet, steps[-1] + quiet]))).tolist()
    return [period if period == next_one else None for period, next_one in zip(own, beyond, strict=True)]


def last_closed(through: str, layout: Layout, calendar: Calendar) -> int:
    """The position of --through. Typed as it stands in the file, it means what it means there."""
    dates = layout.dates
    own = dates.codes[dates.labels.where(through.strip().__eq__)]
    try:
        if len(own) and own[0] >= 0:
            closed = int(calendar.positions(dates.spacing.days[own[:1]])[0])
        else:
            closed = calendar.index_of(through)
    except InputError as error:
        raise InputError(f"--through {error}") from error
    if closed < 0:
        raise InputError(f"--through '{through}' is before the first period, {calendar.label(0)}.")
    return closed
