"""The sizes that are fixed when a workbook is built. No result depends on the room left over."""

from dataclasses import dataclass
from typing import NamedTuple

from hindsheet.reading import Calendar


class Pace(NamedTuple):
    noun: str
    usual_test: int
    most_in_a_year: int
    blank_rows: int


PACES = {
    "daily": Pace("day", 28, 366, 1096),
    "weekly": Pace("week", 13, 53, 260),
    "monthly": Pace("month", 12, 13, 120),
    "quarterly": Pace("quarter", 4, 4, 60),
    "yearly": Pace("year", 3, 1, 40),
}


@dataclass(frozen=True)
class Shape:
    calendar: Calendar
    rows: int
    """Periods in the input table, spare rows included."""
    test_rows: int
    horizon: int
    compared: tuple[str, ...] = ()

    @property
    def pace(self) -> Pace:
        return PACES[self.calendar.frequency]

    @property
    def season(self) -> int:
        return self.calendar.season

    @property
    def calendar_rows(self) -> int:
        """Enough to name every forecast period, and to find the end of its year."""
        return self.rows + max(self.horizon, self.test_rows) + self.pace.most_in_a_year
