"""Many series as a grid, a row each and a column per period, from which the selected one is read."""

import numpy as np

from hindsheet.formula.expressions import Cell, Column, Expr, Frame
from hindsheet.formula.functions import COUNT, EXACT, IF, IFERROR, INDEX, INDEX_BLOCK, MATCH, OR, SUM
from hindsheet.formula.values import Array, from_numbers
from hindsheet.model.workings import Workings, where, where_known
from hindsheet.portfolio.sums import total_name
from hindsheet.reading import History

WATCHED_COLUMNS, _WATCHED_ROWS = 12, 20
"""How far past its edges stray figures are looked for."""


class Grid:
    def __init__(self, label: str, history: History, figures: Array, selected: Cell, work: Workings) -> None:
        frame, periods = Frame(len(figures)), figures.shape[1]
        self.number = Column(frame, "No.", range(1, frame.rows + 1), "count")
        self.name = Column(frame, "Series", history.names, "text")
        self.figures = Column(
            frame, label, from_numbers(figures[np.newaxis, :, :, np.newaxis]), lanes=periods
        )
        self.below = Column(Frame(_WATCHED_ROWS), "Below the grid", lanes=periods)
        self.beyond = Column(frame, "Past the last period", lanes=WATCHED_COLUMNS)
        # EXACT, because MATCH alone would ignore case and read * and ? as wildcards.
        self.row = work.cell(
            f"{label}: row of the selected series",
            IFERROR(MATCH(True, EXACT(self.name.all, selected)), 0),
            "count",
        )
        self.total: Cell | None = None
        self.total_name = Cell("Total", total_name(history), "text")
        self.is_found: Expr = self.row > 0
        if history.summable and total_name(history):
            cells = self.figures.all
            self.total = Cell("Total", where(COUNT(cells) > 0, IFERROR(SUM(cells), "")), lanes=periods)
            self.is_total = work.cell(
                f"{label}: the total is selected", EXACT(self.total_name, selected), "flag"
            )
            self.is_found = OR(self.is_total, self.is_found)

    def selected(self, period: Column) -> Expr:
        found = INDEX_BLOCK(self.figures.block, self.row, period)
        own = where(self.row > 0, where_known(found, found))
        return own if self.total is None else IF(self.is_total, INDEX(self.total.across, period), own)
