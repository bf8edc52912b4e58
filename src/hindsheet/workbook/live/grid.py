"""Many series as a grid, a row each and a column per period, from which the selected line is read."""

from collections.abc import Sequence

import numpy as np

from hindsheet.formula.expressions import Cell, Column, Expr, Frame
from hindsheet.formula.functions import AND, COUNT, IF, IFERROR, INDEX, INDEX_BLOCK, OR, SUM
from hindsheet.formula.lookups import place_of
from hindsheet.formula.values import Array, Value, from_numbers
from hindsheet.model.workings import Workings, where, where_known
from hindsheet.workbook.live.lines import Lines

WATCHED_COLUMNS, _WATCHED_ROWS = 12, 20
"""How far past its edges stray figures are looked for."""


def block_of(figures: Array) -> Value:
    """Cells from a (row, lane) array, empty where it is NaN."""
    return from_numbers(figures[np.newaxis, :, :, np.newaxis])


class Grid:
    def __init__(self, label: str, names: Sequence[str], figures: Array, *, averaged: bool = False) -> None:
        """A sum of series has the mean of their figures if they are `averaged`, as a price is."""
        frame, periods = Frame(len(figures)), figures.shape[1]
        self.number = Column(frame, "No.", range(1, frame.rows + 1), "count")
        self.name = Column(frame, "Series", names, "text")
        self.figures = Column(frame, label, block_of(figures), lanes=periods)
        self.below = Column(Frame(_WATCHED_ROWS), "Below the grid", lanes=periods)
        self.beyond = Column(frame, "Past the last period", lanes=WATCHED_COLUMNS)
        self.total: Cell | None = None
        self._averaged = averaged

    def read(self, lines: Lines, selected: Cell, period: Column, work: Workings) -> Expr:
        """The selected line's figure for each period. A sum's actuals stop where a running part's do."""
        label, lanes = self.figures.label, self.figures.lanes
        row = work.cell(f"{label}: row of the selected series", place_of(selected, self.name), "count")
        found = INDEX_BLOCK(self.figures.block, row, period)
        own = where(row > 0, where_known(found, found))
        self.is_found: Expr = OR(row > 0, lines.is_sum)
        if not lines.sums.all:
            return own
        is_actual = lines.actuals is self.figures
        if (total := lines.sums.added_total) and not self._averaged:
            known = COUNT(self.figures.all) > 0
            shown = AND(known, lines.periods <= lines.closed) if is_actual else known
            self.total = Cell(total.name, where(shown, IFERROR(SUM(self.figures.all), "")), lanes=lanes)
        combined = (lines.selected_mean if self._averaged else lines.selected_sum)(self.figures)
        if not is_actual and not self._averaged:
            combined = where(
                lines.is_sum, where(IFERROR(lines.selected_covers(self.figures), False), combined)
            )
        summed = INDEX(lines.work.cell(f"{label}: the selected sum", combined, lanes=lanes).across, period)
        return IF(lines.is_sum, where(period <= lines.selected_closed, summed) if is_actual else summed, own)
