"""Where figures are typed: the input table for one series, or a grid per column for many."""

from collections.abc import Sequence

from hindsheet.formula.evaluation import per_series
from hindsheet.formula.expressions import Cell, Column, Frame
from hindsheet.model.series import Series
from hindsheet.model.workings import Workings
from hindsheet.portfolio.analysis import Analysis
from hindsheet.workbook.live.grid import Grid

OWN_FORECAST = "Own_Forecast"
_WATCHED_ROWS = 2000


class Entries:
    def __init__(self, analysis: Analysis, series: Series, compared_labels: Sequence[str]) -> None:
        """Connects `series` to the history."""
        self.work = Workings("Scoring", "The selected series")
        self.selected = Cell("Series", analysis.opens_on, "text", name="Selected_Series")
        self.grids: list[Grid] = []
        columns = [series.actual, *series.compared.values()]
        arrays = [analysis.actuals, *analysis.compared.values()]
        for column, label, figures in zip(columns, ["Actuals", *compared_labels], arrays, strict=True):
            if analysis.is_portfolio:
                self.grids.append(Grid(label, analysis.history, figures, self.selected, self.work))
                column.formula = self.grids[-1].selected(series.number)
            else:
                column.data = per_series(figures)

        self.spare_forecast = None if self.grids or series.compared else Column(series.frame, OWN_FORECAST)
        self.typed = [grid.figures for grid in self.grids] or columns
        """The actuals come first."""
        if self.spare_forecast is not None:
            self.typed.append(self.spare_forecast)
        self.below = Column(Frame(_WATCHED_ROWS), "Below the input table", lanes=3 + len(columns))
        self.outside = [self.below, *(edge for grid in self.grids for edge in (grid.below, grid.beyond))]
