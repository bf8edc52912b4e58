"""What a method is given: a series, the last period it may read, and the periods to forecast."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

from hindsheet.formula.expressions import Column, Expr, Position
from hindsheet.formula.functions import AND, COUNT, IF, MAX, MIN, OR
from hindsheet.model.series import Series
from hindsheet.model.window import Window
from hindsheet.model.workings import AUTO, NOT_AVAILABLE, YES, Workings, where

LONGEST_MASKED = 500
"""LibreOffice's time for an IF array inside FORECAST.LINEAR grows with the square of the rows."""


@dataclass(frozen=True)
class Forecast:
    can_run: Expr
    value: Expr
    """A number in each row of the fit's periods, wherever the method can run."""


Forecaster = Callable[["Fit"], Forecast]


class Fit:
    """Laid out twice: for the backtest, and on all actuals for the forward forecast."""

    def __init__(
        self, series: Series, heading: str, cut: Expr, period: Column, mask: Expr | None = None
    ) -> None:
        self.series = series
        self.heading = heading
        self.cut = cut
        self._mask = mask if series.frame.rows <= LONGEST_MASKED else None
        self.period = period
        self.workings: list[Workings] = []
        self._forecasts: dict[Forecaster, Forecast] = {}

        self.work = work = self.start_workings("Fit_Data")
        actuals = series.actual.all
        self.count = work.cell("Actuals it may read", COUNT(series.up_to(cut, 1)), "count")
        self.latest = work.cell("Latest of them, period", MAX(series.up_to(cut, series.number.all)), "count")
        least = work.cell("Lowest of them", MIN(series.up_to(cut, actuals)))
        floor = series.inputs.floor
        # MAX skips a cell that holds text, so the word lifts the floor.
        floored = OR(floor.eq(YES), AND(floor.eq(AUTO), least >= 0))
        self.floor = work.cell("Lowest forecast allowed", IF(floored, 0, "no limit"))

    def start_workings(self, topic: str) -> Workings:
        self.workings.append(Workings(topic, self.heading))
        return self.workings[-1]

    def readable(self, column: Column) -> Expr:
        """The part of a column of the series that this fit may read, as a range."""
        return column.between(1, MAX(1, self.cut)) if self._mask is None else where(self._mask, column.all)

    @cached_property
    def window(self) -> Window:
        return Window(self.series, self.work, self.cut, self.latest)

    def steps_ahead(self, work: Workings) -> Column:
        """Counted from the latest actual, so that a gap just before the cut is forecast across."""
        frame = self.period.frame
        return work.column(frame, "Periods ahead", self.cut - self.latest + Position(frame), "count")

    def forecast(self, forecaster: Forecaster) -> Forecast:
        """Each method is laid out once, however many others build on it."""
        if forecaster not in self._forecasts:
            self._forecasts[forecaster] = forecaster(self)
        return self._forecasts[forecaster]

    def shown(self, forecast: Forecast, *, floored: bool = True) -> Expr:
        value = MAX(self.floor, forecast.value) if floored else forecast.value
        return IF(self.period.eq(""), "", IF(forecast.can_run, value, NOT_AVAILABLE))
