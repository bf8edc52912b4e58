"""The latest periods up to a cut, and the periods to forecast from them. Nothing later is in reach."""

from dataclasses import dataclass

from hindsheet.formula.expressions import Cell, Column, Expr, Frame, Position
from hindsheet.formula.functions import COUNT, IF, INDEX, MAX, MIN
from hindsheet.model.series import Series
from hindsheet.model.workings import Workings, where, where_known


@dataclass(frozen=True)
class Window:
    """Row 1 is its oldest actual. Rows past the latest actual are empty, like gaps."""

    start: Cell
    """The period in row 1."""
    length: Cell
    span: Expr
    """Periods from row 1 to the cut, which is more than `length` if a gap comes just before the cut."""
    row: Column
    label: Column
    actual: Column
    count: Cell
    is_ratio: Cell
    """Whether effects multiply. Where they cannot, they add."""
    neutral: Cell
    ahead: Column
    """For each period to forecast, how far it is from the latest actual."""
    tie: Cell

    @property
    def frame(self) -> Frame:
        return self.row.frame

    def without(self, value: Expr, effect: Expr) -> Expr:
        return IF(self.is_ratio, value / effect, value - effect)

    def with_(self, value: Expr, effect: Expr) -> Expr:
        return IF(self.is_ratio, value * effect, value + effect)


def window_until(series: Series, work: Workings, cut: Expr, latest: Expr, future: Frame) -> Window:
    numbers, frame = series.number.all, Frame(series.shape.window_rows)
    oldest = MIN(series.up_to(latest, where(numbers > latest - series.shape.frequency.window, numbers)))
    start = work.cell("First period of the window", MAX(1, oldest), "count")
    length = work.cell("Rows of the window in use", MAX(1, latest - start + 1), "count")
    row = work.counter(frame, "Row")
    period = start + row - 1
    label = work.column(frame, "Period", where(period <= latest, series.label_of(period)), "text")
    found = INDEX(series.actual.all, period)
    actual = work.column(frame, "Actual", where(period <= latest, where_known(found, found)))
    count = work.cell("Actuals in the window", COUNT(actual.all), "count")
    is_ratio = work.cell("All positive, so effects are ratios", MIN(actual.all) > 0, "flag")
    neutral = work.cell("Effect that changes nothing", IF(is_ratio, 1, 0), "count")
    ahead = work.column(future, "Periods ahead", cut - latest + Position(future), "count")
    return Window(
        start, length, cut - start + 1, row, label, actual, count, is_ratio, neutral, ahead, series.tie
    )
