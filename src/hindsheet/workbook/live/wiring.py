"""Connects the model to the cells that are typed in: the input table for one series, or grids for many."""

from collections.abc import Sequence
from dataclasses import replace

from hindsheet.formula.evaluation import per_series
from hindsheet.formula.expressions import Cell, Column, Frame
from hindsheet.formula.values import Array
from hindsheet.model.given import Given, period_numbers
from hindsheet.model.workings import Workings
from hindsheet.portfolio.analysis import Analysis
from hindsheet.portfolio.dates import portfolio_last
from hindsheet.workbook.live.grid import Grid

OWN_FORECAST = "Own_Forecast"
_WATCHED_ROWS = 2000


class Wiring:
    def __init__(self, analysis: Analysis, compared_labels: Sequence[str]) -> None:
        self._analysis, self._number = analysis, period_numbers(analysis.shape)
        self.work = Workings("Scoring", "The selected series")
        self.selected = Cell("Series", analysis.opens_on, "text", name="Selected_Series")
        self.grids: list[Grid] = []
        actual = self._column("Actual", "Actuals", analysis.actuals)
        compared = {
            name: self._column(name, label, figures)
            for (name, figures), label in zip(analysis.compared.items(), compared_labels, strict=True)
        }
        spare = None if self.grids or compared else Column(self._number.frame, OWN_FORECAST)
        self.given = Given(analysis.new_inputs(), self._number, actual, compared, spare)
        if analysis.is_portfolio:
            last = self.work.cell(
                "The portfolio's last period",
                portfolio_last(analysis.actuals, analysis.history.calendar.frequency),
                "count",
            )
            self.given = replace(self.given, portfolio_last=last)

        self.typed = [grid.figures for grid in self.grids] or [actual, *compared.values()]
        """The actuals come first."""
        if spare is not None:
            self.typed.append(spare)
        self.below = Column(Frame(_WATCHED_ROWS), "Below the input table", lanes=4 + len(compared))
        self.outside = [self.below, *(edge for grid in self.grids for edge in (grid.below, grid.beyond))]

    def _column(self, name: str, label: str, figures: Array) -> Column:
        """A column of the input table: typed in, or looked up in a grid for the selected series."""
        if not self._analysis.is_portfolio:
            return Column(self._number.frame, name, per_series(figures))
        self.grids.append(Grid(label, self._analysis.history, figures, self.selected, self.work))
        return Column(self._number.frame, name, self.grids[-1].selected(self._number))
