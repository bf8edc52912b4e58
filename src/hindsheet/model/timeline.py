"""Every period's number, name and month, from the first one to past the last spare row."""

import numpy as np

from hindsheet.formula.expressions import Cell, Column, Expr, Frame
from hindsheet.formula.functions import CHOOSE, DAY, DAY_ZERO, IF, INDEX, INT, JOIN, MOD, MONTH, YEAR
from hindsheet.model.shape import Shape
from hindsheet.model.workings import Workings
from hindsheet.reading.periods.calendar import MONTHS

_MONTH = "Months since January of year 0"


class Timeline:
    def __init__(self, shape: Shape, *, movable: bool = False) -> None:
        """A movable one follows a start date that is typed in, for history that is pasted in later."""
        self.shape = shape
        self.work = Workings("Calendar", "Periods, on past the last spare row")
        self.frame = Frame(shape.calendar_rows)
        self.labels = shape.calendar.labels(self.frame.rows)
        self.number = self.work.counter(self.frame, "Period")
        first_day = int((shape.calendar.starts(1)[0] - DAY_ZERO) / np.timedelta64(1, "D"))
        self.start = (
            Cell("First period (any date in it)", first_day, "date", name="First_Period") if movable else None
        )
        self.label, self.month = self._fixed() if self.start is None else self._following(self.start)

    def label_of(self, period: Expr) -> Expr:
        return INDEX(self.label.all, period)

    def _fixed(self) -> tuple[Column, Column]:
        months = self.shape.calendar.months(self.frame.rows).tolist()
        return (
            self.work.column(self.frame, "Label", self.labels, "text"),
            self.work.column(self.frame, _MONTH, months, "count"),
        )

    def _following(self, start: Cell) -> tuple[Column, Column]:
        column, frequency, elapsed = self.work.column, self.shape.calendar.frequency, self.number - 1
        if frequency in ("daily", "weekly"):
            day = column(self.frame, "Date", start + (1 if frequency == "daily" else 7) * elapsed, "date")
            month = column(self.frame, _MONTH, _months(day), "count")
            label = JOIN(YEAR(day), "-", _two_digits(MONTH(day)), "-", _two_digits(DAY(day)))
        else:
            stride = 12 // self.shape.season
            month = column(self.frame, _MONTH, (INT(_months(start) / stride) + elapsed) * stride, "count")
            label = _month_label(month, frequency)
        return column(self.frame, "Label", label, "text"), month


def _months(day: Expr) -> Expr:
    return YEAR(day) * 12 + MONTH(day) - 1


def _two_digits(number: Expr) -> Expr:
    return JOIN(IF(number < 10, "0", ""), number)


def _month_label(month: Column, frequency: str) -> Expr:
    year = INT(month / 12)
    if frequency == "monthly":
        return JOIN(CHOOSE(MOD(month, 12) + 1, *MONTHS), " ", year)
    if frequency == "quarterly":
        return JOIN("Q", MOD(month, 12) / 3 + 1, " ", year)
    return JOIN(year, "")
