"""Ways to sort periods into slots that share an effect: weekdays, places in the year, holidays."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Self

from hindsheet.formula.expressions import Column, Expr, Frame
from hindsheet.formula.functions import IF, INDEX, INT, MOD
from hindsheet.model.known import HOLIDAY_REACH
from hindsheet.model.window import Window
from hindsheet.model.workings import Workings


@dataclass(frozen=True)
class Slots:
    row: Column
    """The slot of each row of a window, or 0 for none."""
    number: Column
    """1, 2, 3... down a table with a row per slot."""
    at: Callable[[Expr], Expr]
    """The slot of any period."""
    optional: bool
    """Whether a period can be in none."""
    family: Column | None = None
    """Slots of one family resemble each other."""

    @classmethod
    def of(
        cls,
        window: Window,
        work: Workings,
        label: str,
        count: int,
        at: Callable[[Expr], Expr],
        *,
        optional: bool = False,
    ) -> Self:
        row = work.column(window.frame, label, IF(window.row <= window.length, at(window.period), 0), "count")
        return cls(row, work.counter(Frame(count), label), at, optional)

    def look_up(self, table: Column, period: Expr, otherwise: float) -> Expr:
        slot = self.at(period)
        return IF(slot > 0, INDEX(table.all, slot), otherwise) if self.optional else INDEX(table.all, slot)

    def in_row(self, table: Column, otherwise: float) -> Expr:
        return IF(self.row > 0, INDEX(table.all, self.row), otherwise)


def place_in_season(row: Expr, length: int) -> Expr:
    return MOD(row - 1, length) + 1


def places_in_season(window: Window, work: Workings, length: int) -> Slots:
    """Place 1 is that of the window's first row."""

    def at(period: Expr) -> Expr:
        return place_in_season(period - window.start + 1, length)

    row = work.column(window.frame, "Place in season", place_in_season(window.row, length), "count")
    return Slots(row, work.counter(Frame(length), "Place in season"), at, optional=False)


def days_of_year(memory: Window, work: Workings, day_of_year: Column) -> Slots:
    return Slots.of(memory, work, "Day of the year", 365, lambda period: INDEX(day_of_year.all, period))


def weeks_of_year(memory: Window, work: Workings) -> Slots:
    """By days from the latest week, so that a 53-week year does not shift the seasons before it."""

    def at(period: Expr) -> Expr:
        return MOD(INT((period - memory.latest) * 364 / 365.25 + 0.5), 52) + 1

    return Slots.of(memory, work, "Week of the year", 52, at)


def holidays_and_around(memory: Window, work: Workings, marks: Column, groups: int, frequency: str) -> Slots:
    reach = HOLIDAY_REACH[frequency]
    width = 2 * reach + 1
    slots = Slots.of(
        memory, work, "Holiday slot", groups * width, lambda period: INDEX(marks.all, period), optional=True
    )
    distances = [place % width - reach for place in range(groups * width)]
    return replace(
        slots, family=work.column(slots.number.frame, "Periods after the holiday", distances, "count")
    )
