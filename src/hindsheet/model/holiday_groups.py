"""Turns a list of dates and names, as typed, into the holidays that the model is given."""

from hindsheet.formula.expressions import Column, Expr, recur
from hindsheet.formula.functions import AND, IF, IFERROR, INDEX, INT, ISNUMBER, JOIN, MATCH
from hindsheet.formula.lookups import place_of
from hindsheet.model.given import Holidays
from hindsheet.model.workings import Workings, where

FIRST_DATE, LAST_DATE = 367, 2_958_465
"""The serials of 1901-01-01 and 9999-12-31."""
UNNAMED = "Holiday"


def is_date(cell: Expr) -> Expr:
    return IF(ISNUMBER(cell), AND(cell >= FIRST_DATE, cell <= LAST_DATE), False)


def grouped_holidays(number: Column, date: Expr, name: Expr, most_groups: int, work: Workings) -> Holidays:
    """Rows with one name are one holiday. A date that is listed twice counts once, under its first name."""
    frame = number.frame
    typed = work.column(frame, "Date typed", IF(is_date(date), INT(date), 0), "count")
    counts = AND(typed > 0, MATCH(typed, typed.all).eq(number))
    words = IFERROR(IF(JOIN(name, "").eq(""), UNNAMED, JOIN(name, "")), UNNAMED)
    named = work.column(frame, "Holiday", where(counts, words), "text")
    first = work.column(frame, "First row of that name", IF(named.eq(""), 0, place_of(named, named)), "count")
    so_far = work.column(frame, "Names so far", kind="count")
    so_far.open_with(0)
    recur({so_far: so_far.above() + IF(first.eq(number), 1, 0)})
    own = INDEX(so_far.all, first)
    group = work.column(frame, "Holiday number", IF(first > 0, IF(own <= most_groups, own, 0), 0), "count")
    day = work.column(frame, "Date used", IF(group > 0, typed, 0), "count")
    return Holidays(day, group, named, most_groups)
