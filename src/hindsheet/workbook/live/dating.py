"""A calendar that follows a start date typed into the workbook, for history that is pasted in later."""

import numpy as np

from hindsheet.formula.expressions import Cell, Column, Expr
from hindsheet.formula.functions import CHOOSE, DAY, DAY_ZERO, IF, INT, JOIN, MOD, MONTH, YEAR
from hindsheet.model.series import Series
from hindsheet.reading.periods.calendar import MONTHS


def follow_start_date(series: Series) -> Cell:
    """Turns the labels into formulas, and returns the input that they follow."""
    calendar, month, elapsed = series.shape.calendar, series.calendar_month, series.calendar_number - 1
    serial = int((calendar.starts(1)[0] - DAY_ZERO) / np.timedelta64(1, "D"))
    start = Cell("First period (any date in it)", serial, "date", name="First_Period")
    if calendar.frequency in ("daily", "weekly"):
        stride = 1 if calendar.frequency == "daily" else 7
        day = series.calendar_work.column(month.frame, "Date", start + stride * elapsed, "date")
        month.formula = _months(day)
        label = JOIN(YEAR(day), "-", _two_digits(MONTH(day)), "-", _two_digits(DAY(day)))
    else:
        stride = 12 // calendar.season
        month.formula = (INT(_months(start) / stride) + elapsed) * stride
        label = _month_label(month, calendar.frequency)
    series.calendar_label.formula = label
    series.label.formula = series.label_of(series.number)
    return start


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
