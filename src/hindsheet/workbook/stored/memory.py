"""What a workbook keeps of earlier months: where its figures came from, and what it forecast."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any, Self
from zlib import crc32

import numpy as np

from hindsheet.adjustments.records import Adjustments
from hindsheet.formula.expressions import Source
from hindsheet.formula.values import Array
from hindsheet.model.forecast.outlook import Outlook
from hindsheet.portfolio.analysis import Analysis
from hindsheet.portfolio.totals import Totals
from hindsheet.reading import Calendar, History, ReadOptions
from hindsheet.settings import Settings

if TYPE_CHECKING:
    from hindsheet.xlsx.own_sheets import OwnWork

MOST_CYCLES, MOST_ARCHIVED_FORECASTS = 120, 2_000_000
"""The archive drops its oldest cycles to stay within both."""
MOST_KEPT_ACTUALS = 250_000
"""The latest periods' actuals are kept as built, so that a later correction can be told from them."""


@dataclass(frozen=True)
class Panel:
    """Figures by series and period that keep their names and dates as the history changes."""

    names: list[str]
    first_day: int
    values: Array
    is_cut: bool = False
    """Whether earlier periods were dropped to save room, rather than empty."""

    def start(self, calendar: Calendar) -> int:
        return int(calendar.positions(np.array([self.first_day]))[0])

    def on(self, names: Sequence[str], calendar: Calendar, periods: int) -> Array:
        """The figures of these series in the calendar's first periods, with NaN where it has none."""
        placed = np.full((len(names), periods), np.nan)
        start, rows = self.start(calendar), self.rows_of(names)
        first, end = max(start, 0), min(start + self.values.shape[1], periods)
        if first < end:
            placed[rows >= 0, first:end] = self.values[rows[rows >= 0], first - start : end - start]
        return placed

    def rows_of(self, names: Sequence[str]) -> Array:
        """-1 for a series that it does not have."""
        if names == self.names:
            return np.arange(len(names))
        rows = {name: row for row, name in enumerate(self.names)}
        return np.array([rows.get(name, -1) for name in names], int)

    def since(self, calendar: Calendar, period: int) -> "Panel":
        skipped = period - self.start(calendar)
        if skipped <= 0:
            return self
        return Panel(self.names, calendar.shifted(period).first_day, self.values[:, skipped:], is_cut=True)

    def latest(self, calendar: Calendar, most: int) -> "Panel":
        """Its last periods, with at most this many figures."""
        periods = max(1, most // len(self.names))
        return self.since(calendar, self.start(calendar) + self.values.shape[1] - periods)

    def renamed(self, new_names: Mapping[str, str]) -> "Panel":
        return replace(self, names=[new_names.get(name, name) for name in self.names]) if new_names else self


def panel_of(history: History, values: Array | None = None) -> Panel:
    """Its actuals, or other figures on its series and calendar."""
    return Panel(history.names, history.calendar.first_day, history.values if values is None else values)


def last_day_of(history: History) -> int:
    """The first day of the last period that has an actual."""
    return history.calendar.shifted(history.values.shape[1] - 1).first_day


def basis_of(history: History, settings: Settings, adjustments: Adjustments) -> list[int]:
    """Digests of what the statistical forecasts rest on apart from the actuals, and of the overrides."""
    told = repr([settings, history.names, replace(adjustments, overrides=(), accepted=None)]).encode()
    drivers = [each[np.isfinite(each)].astype(np.float32).tobytes() for each in history.drivers.values()]
    return [crc32(b"".join([told, *drivers])), crc32(repr(adjustments.overrides).encode())]


@dataclass(frozen=True)
class Cycle:
    """The forecasts as they stood after one close."""

    made: int
    """The first day of the last period that had an actual."""
    statistical: Panel
    forecast: Panel
    actuals: Panel | None = None
    """As they were first reported. The archive keeps none."""

    @classmethod
    def of(cls, analysis: Analysis) -> Self:
        return cls.of_outlook(analysis, analysis.model.outlook, analysis.__getitem__)

    @classmethod
    def of_outlook(cls, analysis: Analysis, outlook: Outlook, values: Callable[[Source], Array]) -> Self:
        history, periods = analysis.history, values(outlook.period)
        series, step = np.nonzero(np.isfinite(periods))
        at = periods[series, step].astype(int) - 1
        # A series that ended long ago would otherwise stretch every row back to its last period.
        earliest = history.values.shape[1] - max(analysis.shape.horizon, MOST_KEPT_ACTUALS // len(periods))
        series, step, at = (each[at >= earliest] for each in (series, step, at))
        filled = history.values.shape[1]
        awaited = Totals(analysis).awaited if analysis.sums.all and len(at) else np.empty((len(periods), 0))
        first = int(at.min(initial=filled - awaited.shape[1]))

        def panel(figures: Array) -> Panel:
            values = np.full((len(periods), int(at.max(initial=first)) + 1 - first), np.nan)
            late = slice(filled - awaited.shape[1], filled)
            values[:, late.start - first : late.stop - first] = np.where(
                np.isnan(history.values[:, late]), awaited, np.nan
            )
            values[series, at - first] = figures[series, step]
            return Panel(history.names, history.calendar.shifted(first).first_day, values)

        statistical, forecast = (panel(values(each)) for each in (outlook.statistical, outlook.forecast))
        return cls(last_day_of(history), statistical, forecast, panel_of(history))

    @classmethod
    def from_data(cls, data: dict[str, Any]) -> Self:
        statistical, overridden = Panel(**data["statistical"]), data["overridden"]
        forecast = replace(statistical, values=np.where(np.isnan(overridden), statistical.values, overridden))
        return cls(data["made"], statistical, forecast, data["actuals"] and Panel(**data["actuals"]))

    def to_data(self, calendar: Calendar) -> dict[str, Any]:
        """A final forecast is kept only where it is not the statistical one."""
        statistical = self.statistical
        start = calendar.shifted(statistical.start(calendar))
        final = self.forecast.on(statistical.names, start, statistical.values.shape[1])
        return {
            "made": self.made,
            "statistical": vars(statistical),
            "overridden": np.where(final == statistical.values, np.nan, final),
            "actuals": self.actuals and vars(self.actuals.latest(calendar, MOST_KEPT_ACTUALS)),
        }

    def period(self, calendar: Calendar) -> int:
        return int(calendar.positions(np.array([self.made]))[0])

    def for_archive(self, calendar: Calendar) -> "Cycle":
        ahead = self.period(calendar) + 1
        return Cycle(self.made, self.statistical.since(calendar, ahead), self.forecast.since(calendar, ahead))

    def renamed(self, new_names: Mapping[str, str]) -> "Cycle":
        actuals = self.actuals and self.actuals.renamed(new_names)
        return Cycle(
            self.made, self.statistical.renamed(new_names), self.forecast.renamed(new_names), actuals
        )


@dataclass(frozen=True)
class Intake:
    """One reading of a source, and its tie-out."""

    source: str
    through: str
    """The label of the last period with an actual."""
    source_total: float
    left_out: dict[str, float]
    modelled: float
    """The total of the workbook's actuals afterwards."""
    notes: list[str]

    @classmethod
    def of(cls, read: History, merged: History) -> Self:
        through = merged.calendar.label(merged.values.shape[1] - 1)
        tie_out, modelled = read.tie_out, float(np.nansum(merged.values))
        return cls(read.source, through, tie_out.source_total, tie_out.left_out, modelled, read.notes)


@dataclass(frozen=True)
class Memory:
    options: ReadOptions = field(default_factory=ReadOptions)
    """How the first source was read."""
    log: list[Intake] = field(default_factory=list)
    """The first source, then each update."""
    archive: list[Cycle] = field(default_factory=list)
    """Oldest first."""
    before: Cycle | None = None
    """What Changes compares with."""
    last_workbook: str = ""
    left_behind: list[str] = field(default_factory=list)
    """What was in the last workbook and is not in this one. It is told once, and not kept."""
    own_work: "OwnWork | None" = None
    """People's own sheets and names, on their way to the next workbook."""

    @classmethod
    def from_data(cls, data: dict[str, Any]) -> Self:
        options: dict[str, Any] = {
            key: tuple(value) if type(value) is list else value for key, value in data["options"].items()
        }
        return cls(
            ReadOptions(**options),
            [Intake(**intake) for intake in data["log"]],
            [Cycle.from_data(cycle) for cycle in data["archive"]],
            data["before"] and Cycle.from_data(data["before"]),
        )

    def to_data(self, calendar: Calendar) -> dict[str, Any]:
        return {
            "options": {
                key: value for key, value in vars(self.options).items() if value and key != "through"
            },
            "log": [vars(intake) for intake in self.log],
            "archive": [cycle.to_data(calendar) for cycle in self.archive],
            "before": self.before and self.before.to_data(calendar),
        }

    def with_cycle(self, cycle: Cycle, calendar: Calendar) -> "Memory":
        """The first forecast made at a close is the one that stays."""
        archive = {cycle.made: cycle.for_archive(calendar)} | {each.made: each for each in self.archive}
        kept = [archive[made] for made in sorted(archive)][-MOST_CYCLES:]
        while len(kept) > 1 and sum(each.forecast.values.size for each in kept) > MOST_ARCHIVED_FORECASTS:
            del kept[0]
        return replace(self, archive=kept, before=cycle)

    def renamed(self, new_names: Mapping[str, str]) -> "Memory":
        archive = [cycle.renamed(new_names) for cycle in self.archive]
        return replace(self, archive=archive, before=self.before and self.before.renamed(new_names))


def first_memory(history: History, options: ReadOptions) -> Memory:
    return Memory(options, [Intake.of(history, history)])
