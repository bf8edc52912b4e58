"""Connects the model to the cells that are typed in: the input table for one series, or grids for many."""

from collections.abc import Sequence
from dataclasses import replace

from hindsheet.formula.evaluation import per_series
from hindsheet.formula.expressions import Cell, Column, Frame
from hindsheet.formula.functions import EXACT, IF, INDEX, OR
from hindsheet.formula.lookups import place_of
from hindsheet.formula.values import Array
from hindsheet.model.given import Given, period_numbers
from hindsheet.model.timeline import Timeline
from hindsheet.model.workings import Workings
from hindsheet.portfolio.analysis import Analysis
from hindsheet.portfolio.dates import portfolio_last
from hindsheet.workbook.live.adjustments import LiveAdjustments
from hindsheet.workbook.live.grid import Grid
from hindsheet.workbook.live.typed_tables import Targets

OWN_FORECAST = "Own_Forecast"
_WATCHED_ROWS = 2000


class Wiring:
    def __init__(self, analysis: Analysis, labels: Sequence[str]) -> None:
        """`labels` are the headings of the compared columns, and then of the drivers."""
        self.timeline = Timeline(analysis.shape, movable=analysis.is_blank, shared=analysis.shared_season)
        self._analysis, self._number = analysis, period_numbers(analysis.shape)
        self.work = Workings("Scoring", "The selected series")
        self.selected = Cell("Series", analysis.opens_on, "text", name="Selected_Series")
        self.grids: list[Grid] = []
        actual = self._column("Actual", "Actuals", analysis.actuals)
        compared = {
            name: self._column(name, label, figures)
            for (name, figures), label in zip(analysis.compared.items(), labels, strict=False)
        }
        drivers = {
            name: self._column(name, label, figures)
            for (name, figures), label in zip(analysis.drivers.items(), labels[len(compared) :], strict=True)
        }
        spare = None if self.grids or compared else Column(self._number.frame, OWN_FORECAST)
        self.given = Given(analysis.new_inputs(), self._number, actual, compared, spare, drivers=drivers)
        if analysis.is_portfolio:
            last = self.work.cell(
                "The portfolio's last period",
                portfolio_last(analysis.actuals, analysis.history.calendar.frequency),
                "count",
            )
            self.given = replace(self.given, portfolio_last=last)
        self.adjustments: LiveAdjustments | None = None
        if analysis.settings.effects:
            self.adjustments = LiveAdjustments(
                analysis, self.timeline, self._targets(), self.given.inputs.method
            )
            self.given = self.adjustments.wired(self.given)

        self.typed = [grid.figures for grid in self.grids] or [actual, *compared.values(), *drivers.values()]
        """The actuals come first."""
        if spare is not None:
            self.typed.append(spare)
        self.below = Column(Frame(_WATCHED_ROWS), "Below the input table", lanes=4 + len(labels))
        self.outside = [self.below, *(edge for grid in self.grids for edge in (grid.below, grid.beyond))]

    def _targets(self) -> Targets:
        names = self._analysis.sums.names
        if not self._analysis.is_portfolio:
            only = self.work.cell("The name of the series", names[0], "text")
            return Targets(lambda name: IF(EXACT(name, only), 1, 0), lambda line: line > 0)
        listed = self.work.column(Frame(len(names)), "Series and sums", names, "text")
        selected = self.work.cell("The selected one, number", place_of(self.selected, listed), "count")
        levels = [
            self.work.column(self.grids[0].name.frame, "Part of the sum", abs(level).tolist(), "count")
            for level in self._analysis.sums.levels[0]
        ]
        sums = [
            self.work.cell(
                "It is part of", IF(self.grids[0].row > 0, INDEX(level.all, self.grids[0].row), 0), "count"
            )
            for level in levels
        ]
        return Targets(lambda name: place_of(name, listed), lambda line: OR(*map(line.eq, (selected, *sums))))

    def _column(self, name: str, label: str, figures: Array) -> Column:
        """A column of the input table: typed in, or looked up in a grid for the selected series."""
        if not self._analysis.is_portfolio:
            return Column(self._number.frame, name, per_series(figures))
        self.grids.append(Grid(label, self._analysis.history, figures, self.selected, self.work))
        return Column(self._number.frame, name, self.grids[-1].selected(self._number))
