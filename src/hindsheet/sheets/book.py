"""What all the sheets share: the live model wired to its data, the checks, headings and sizes."""

import math
from collections.abc import Iterable

import numpy as np

from hindsheet.formula.evaluation import Evaluation, per_series
from hindsheet.formula.expressions import Cell, Column, Constant, Expr, Kind
from hindsheet.formula.functions import ABS, AND, CASES, FIXED, IF, INT, JOIN, LOG10, MEDIAN, MIN
from hindsheet.model import checks
from hindsheet.model.analysis import Analysis
from hindsheet.model.backtest import Contender
from hindsheet.model.dating import follow_start_date
from hindsheet.model.grid import Grid
from hindsheet.model.methods import METHODS
from hindsheet.model.workings import Workings
from hindsheet.sheets.naming import Headings, is_symbol, one_line, with_unit
from hindsheet.xlsx.page import Highlight, Page, Role

OWN_FORECAST = "Own_Forecast"
LABEL = "Period_Label"
WATCHED_ROWS, WATCHED_COLUMNS = 2000, 24
"""How far past a table's edge stray figures are looked for."""

_CHARACTERS_PER_WIDTH, _LINE_POINTS = 1.12, 13.5


class Book:
    def __init__(self, analysis: Analysis) -> None:
        self.analysis, self.history, self.settings = analysis, analysis.history, analysis.settings
        self.model = analysis.new_model()
        self.series = self.model.series
        self.evaluation = Evaluation()
        self.noun = analysis.shape.pace.noun
        self.unit = one_line(self.settings.unit)
        self.check_work = Workings("Scoring", "Checks")
        self.snapshot_work = Workings("Snapshot_Check", "Fingerprints of the data, now and when built")
        self.grids: list[Grid] = []
        self.selected = Cell("Series", analysis.opens_on, "text", name="Selected_Series")
        self.start = follow_start_date(self.series) if analysis.is_blank else None
        self._name_columns()
        self._size_figures()
        self._connect_data()
        self._set_checks()

    def _name_columns(self) -> None:
        self.number_heading = f"{self.noun.title()}_Num"
        fixed = [self.number_heading, LABEL, "Is_Training"]
        self.value_heading = Headings(fixed).add(self.history.value_name)
        subject = self.value_heading.removeprefix("Total_")
        self.actual_heading = subject if subject.casefold().startswith("actual") else f"Actual_{subject}"
        headings = Headings(
            [*fixed, self.value_heading, self.actual_heading, "Metric", "Excel_ETS", *METHODS]
        )
        self.compared_headings = {name: headings.add(name) for name in self.history.compared}

    def _size_figures(self) -> None:
        """Decimals suit the series as built; widths suit the largest figure that can be selected."""
        sizes = np.nan_to_num(np.abs(self.analysis.actuals)).max(axis=1)
        self.decimals = None
        if sizes.any() and not sizes[sizes > 0].min() < 100 < 1000 <= sizes.max():
            typical = Constant(float(np.median(sizes[sizes > 0])))
            self.decimals = max(0, int(self.evaluation.numbers(_decimals_for(typical))[0]))
        largest = 1e9 if self.analysis.is_blank else 10 * float(sizes.sum())
        self.figure_width = max(12, len(f"-{largest:,.{self.decimals or 0}f}") + 1)
        self.word_work = Workings("Scoring", "Parts of sentences")
        self.places = self.word_work.cell("Decimals of an amount", _decimals_for(self.series.size), "count")

    def _connect_data(self) -> None:
        analysis, series = self.analysis, self.series
        columns = [series.actual, *series.compared.values()]
        labels = ["Actuals", *self.compared_headings.values()]
        arrays = [analysis.actuals, *analysis.compared.values()]
        for column, label, figures in zip(columns, labels, arrays, strict=True):
            if analysis.is_portfolio:
                self.grids.append(Grid(label, self.history, figures, self.selected, self.check_work))
                column.formula = self.grids[-1].selected(series.number)
            else:
                column.data = per_series(figures)
        self.typed = [grid.figures for grid in self.grids] or columns
        self.spare_forecast = None if self.grids or series.compared else Column(series.frame, OWN_FORECAST)
        self.own = self.model.backtest.compared
        if self.spare_forecast is not None:
            self.own = [self.model.backtest.own_forecast(OWN_FORECAST, self.spare_forecast)]
        self.excel_ets = self.model.backtest.excel_ets() if self.settings.excel_ets else None

    def _set_checks(self) -> None:
        self.below = checks.outside(WATCHED_ROWS, 4 + len(self.series.compared))
        self.past_grids = [
            (checks.outside(1, grid.figures.lanes), checks.outside(grid.figures.frame.rows, WATCHED_COLUMNS))
            for grid in self.grids
        ]
        outside = [self.below, *(edge for edges in self.past_grids for edge in edges)]
        self.checks = checks.entry_checks(self.typed, outside) + checks.model_checks(
            self.model, self.check_work
        )
        weighted = [(grid.figures, grid.number) for grid in self.grids] or [
            (self.series.actual, self.series.number)
        ]
        self.fingerprints = (
            []
            if self.analysis.is_blank
            else [checks.Fingerprint(self.snapshot_work, *pair) for pair in weighted]
        )
        unchanged = AND(True, *(fingerprint.unchanged for fingerprint in self.fingerprints))
        self.snapshots_current = Cell(
            "The snapshots match the data", unchanged, "flag", name="Snapshots_Current"
        )
        self.tie_out = checks.TieOut(self.history, self.typed[0])
        self.checks.append(self.tie_out.check)
        if self.grids:
            self.checks += checks.portfolio_checks(self.grids, self.snapshots_current)
        else:
            self.snapshot_work.steps.append(self.snapshots_current)
        self.checks_ok = Cell(
            "Checks_OK", AND(*(check.holds for check in self.checks)), "flag", name="Checks_OK"
        )
        failures = [(check.holds.eq(False), f"✗ {check.remedy}") for check in self.checks]
        empty = (
            AND(self.series.count.eq(0), not self.grids),
            "Paste your history into Forecast_Input to begin.",
        )
        self.status = self.check_work.cell(
            "First failing check", CASES(empty, *failures, otherwise="✓ All checks pass"), "text"
        )

    def page(self, page: Page, title: Expr | str, purpose: Expr | str) -> Page:
        """Heads a sheet with its title, what it is for, and the master check."""
        page.write(0, 0, title, "title")
        page.write(1, 0, purpose, "purpose")
        page.write(2, 0, self.status, "status")
        page.highlights.append(Highlight(page.at(2, 0), 1, 1, self.checks_ok.eq(False), "failed"))
        page.heights[0] = 26
        return page

    def titled(self, title: str) -> Expr | str:
        return (
            JOIN(f"{title}: ", self.selected)
            if self.grids
            else f"{title}: {one_line(self.history.names[0])[:80]}"
        )

    def heading_of(self, contender: Contender) -> str:
        """A compared column may be called anything, even after a method."""
        return (
            self.compared_headings[contender.name]
            if contender in self.model.backtest.compared
            else contender.name
        )

    def labelled(self, label: str, kind: Kind = "amount") -> str:
        return with_unit(label, kind, self.unit)

    def amount(self, figure: Expr, *, signed: bool = False) -> Expr:
        """A figure in a sentence, with its unit."""
        digits = rounded(ABS(figure), self.places)
        if self.unit:
            digits = JOIN(self.unit, digits) if is_symbol(self.unit) else JOIN(digits, f" {self.unit}")
        return JOIN(IF(figure < 0 - self.series.noise, "-", ""), digits) if signed else digits

    def fit_columns(self, page: Page, headings: Iterable[str], least: float = 0) -> None:
        for column, heading in enumerate(headings):
            width = max(least or self.figure_width, min(len(heading) + 3, 30))
            page.widths[column] = max(width, page.widths.get(column, 0))


def _decimals_for(size: Expr) -> Expr:
    """About four digits of the largest actual, and never more than nine."""
    power = INT(LOG10(size))
    return CASES(
        (size.eq(0), 0), (size < 1, MIN(2 - power, 12)), otherwise=MIN(MEDIAN(0, 3 - power, 2), 8 - power)
    )


def rounded(figure: Expr, places: Expr | int) -> Expr:
    """A figure that is not negative, as text. The nudge makes every program round an exact half up."""
    nudge = 10.0 ** -(places + 5) if isinstance(places, int) else Constant(0.1) ** (places + 5)
    return FIXED(figure + nudge, places)


def paragraph(
    page: Page,
    row: int,
    columns: range,
    words: Expr | str,
    length: int = 0,
    role: Role = "prose",
    *,
    is_home: bool = False,
) -> None:
    """Wrapped prose across columns. `length` is the longest that a formula's text is likely to get.

    A cell is shown by reference, unless this is its home.
    """
    width = sum(page.widths[column] for column in columns) * _CHARACTERS_PER_WIDTH
    lines = max(1, math.ceil((len(words) if isinstance(words, str) else length) / width))
    page.heights[row] = max(page.heights.get(row, 0), lines * _LINE_POINTS + 5)
    cell = words if isinstance(words, Cell) and is_home else Cell("", words, "text")
    page.put(cell, row, columns.start, role, span=len(columns))
