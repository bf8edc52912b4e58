"""The rows of the window that smoothing runs down.

Years of days are needed to measure the effects, but a level forgets in weeks, and each row costs a cell for
every state of every candidate. So days are smoothed over the latest weeks only.
"""

from hindsheet.formula.expressions import Column, Expr, Frame, Position
from hindsheet.formula.functions import AVERAGE, IF, IFERROR, INDEX, INT, MAX
from hindsheet.model.training import Training
from hindsheet.model.workings import Workings

_WEEKS = 16


class Recent:
    def __init__(self, train: Training, work: Workings) -> None:
        self._train, self._work = train, work
        window, week = train.window, train.season_length
        self.frame, self.length = window.frame, window.length
        self._skipped: Expr | None = None
        if week < train.periods_per_year and window.frame.rows > _WEEKS * week:
            self.frame = Frame(_WEEKS * week)
            weeks = INT((window.length - 1) / week) + 1
            # Whole weeks, so that every row keeps its place in the season.
            self._skipped = work.cell("Older rows left out", week * MAX(0, weeks - _WEEKS), "count")
            self.length = work.cell("Rows smoothed", window.length - self._skipped, "count")

    def column(self, label: str, source: Column) -> Column:
        found = (
            source
            if self._skipped is None
            else IFERROR(INDEX(source.all, self._skipped + Position(self.frame)), "")
        )
        return self._work.column(self.frame, label, found, source.kind)

    def opening(self, source: Column, from_the_start: Expr) -> Expr:
        """A starting level: the mean of the weeks just before, if any were left out."""
        if self._skipped is None:
            return from_the_start
        rows, last = self.frame.rows, MAX(1, self._skipped)
        before = AVERAGE(source.between(MAX(1, last - rows + 1), last, rows))
        return IF(self._skipped > 0, IFERROR(before, from_the_start), from_the_start)

    def starting_level(self, slope: Expr) -> Expr:
        return self.opening(self._train.effects.adjusted, self._train.starting_level(slope))
