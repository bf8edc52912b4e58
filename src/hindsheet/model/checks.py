"""The workbook's live checks on its own inputs and arithmetic."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import reduce
from operator import add

import numpy as np

from hindsheet.formula.expressions import Cell, Column, Expr, Frame, Span
from hindsheet.formula.functions import (
    ABS,
    AND,
    AVERAGE,
    COUNT,
    COUNTA,
    IF,
    IFERROR,
    INDEX,
    INT,
    ISNUMBER,
    MAX,
    OR,
    SLOPE,
    SQRT,
    SUM,
    SUMPRODUCT,
    SUMSQ,
)
from hindsheet.model.grid import Grid
from hindsheet.model.inputs import RECOMMENDED
from hindsheet.model.model import Model
from hindsheet.model.series import ALL_ZERO
from hindsheet.model.workings import AUTO, NO, NOT_AVAILABLE, YES, Workings, where, where_known
from hindsheet.reading import History


@dataclass(frozen=True)
class Check:
    holds: Cell
    remedy: str


def check(claim: str, test: Expr, remedy: str) -> Check:
    return Check(Cell(claim, IFERROR(test, False), "flag"), remedy)


def entry_checks(typed: Sequence[Column], outside: Sequence[Column]) -> list[Check]:
    """`typed` are the cells meant for figures; `outside` are those just past them."""
    strays = reduce(add, (COUNTA(_cells(column)) - COUNT(_cells(column)) for column in typed))
    return [
        check(
            "Only numbers among the actuals",
            strays.eq(0),
            "Text among the actuals is treated as a gap. Type it as a number, or clear the cell.",
        ),
        check(
            "Nothing typed past the spare periods",
            reduce(add, (COUNTA(column.block) for column in outside)).eq(0),
            "Figures typed below or beyond the table are not used. Build this workbook again to take them "
            "in.",
        ),
    ]


def _cells(column: Column) -> Expr:
    return column.block if column.lanes > 1 else column.all


def model_checks(model: Model, work: Workings) -> list[Check]:
    series = model.series
    numbers = series.number.all
    steps = series.number.between(2, series.frame.rows) - series.number.between(1, series.frame.rows - 1)
    in_step = work.cell("Periods that follow on from the one before", COUNT(where(steps.eq(1), 1)), "count")
    in_order = AND(INDEX(numbers, 1).eq(1), in_step.eq(series.frame.rows - 1))
    checks = [
        check(
            "Enough history to train on",
            OR(series.obstacle.eq(""), series.obstacle.eq(ALL_ZERO)),
            "There are too few actuals for a backtest. Add history, or shorten the test.",
        ),
        check(
            "Every setting is one of its allowed values",
            _settings_are_valid(model),
            "A setting on Forecast_Input is out of range, so the nearest allowed value or the default is "
            "used.",
        ),
        check(
            "The periods run 1, 2, 3 without a break",
            in_order,
            "Rows of the input table were sorted, added or removed. Undo that, or build this workbook again.",
        ),
    ]
    for method in model.backtest.methods:
        if method.name == "Linear":
            checks.append(
                check(
                    "Linear agrees with a plain-range calculation",
                    _matches_plain_line(model, method.forecast, work),
                    "A Linear cell on Backtest is no longer an array formula. Enter it with "
                    "Ctrl+Shift+Enter.",
                )
            )
    return checks


def _settings_are_valid(model: Model) -> Expr:
    inputs = model.series.inputs
    test, start = inputs.test_periods, inputs.fiscal_start
    return AND(
        OR(test.eq(AUTO), test.eq(model.series.test_wanted)),
        OR(inputs.metric.eq(AUTO), model.selection.metric_is_typed),
        OR(inputs.method.eq(RECOMMENDED), model.outlook.is_typed),
        OR(*(inputs.floor.eq(word) for word in (AUTO, YES, NO))),
        OR(*(inputs.bias_adjustment.eq(word) for word in (YES, NO))),
        AND(start >= 1, start <= 12, start.eq(INT(start))),
        AND(ISNUMBER(inputs.fair), inputs.excellent <= inputs.good, inputs.good <= inputs.fair),
    )


def _matches_plain_line(model: Model, linear: Column, work: Workings) -> Expr:
    series, periods = model.series, model.backtest.period.all
    actuals, numbers = (
        column.between(1, MAX(1, series.training)) for column in (series.actual, series.number)
    )
    slope = work.cell("Slope over the training rows, without an array", IFERROR(SLOPE(actuals, numbers), 0))
    mean = work.cell("Their mean actual", IFERROR(AVERAGE(actuals), 0))
    centre = work.cell(
        "Their mean period", IFERROR(AVERAGE(series.up_to(series.training, series.number.all)), 0), "ratio"
    )
    apart = MAX(where_known(periods, ABS(linear.all - (mean + slope * (periods - centre)))))
    return (
        work.cell("Furthest that Linear is from that line", IFERROR(apart, NOT_AVAILABLE))
        <= series.noise * series.frame.rows
    )


class Fingerprint:
    """Tells whether figures still are what they were when the snapshots were taken."""

    def __init__(self, work: Workings, figures: Column, weights: Column) -> None:
        name, lanes = figures.label, figures.lanes
        weighted = IFERROR(SUMPRODUCT(figures.all, weights.all), 0)
        now = work.cell(f"{name}: weighted sum now", weighted, "square", lanes=lanes)
        then = work.cell(f"{name}: weighted sum when built", None, "square", lanes=lanes)
        count = work.cell(f"{name}: figures now", COUNT(_cells(figures)), "count")
        count_then = work.cell(f"{name}: figures when built", None, "count")
        rounding = 1e-12 * SQRT(SUMSQ(figures.all) * SUMSQ(weights.all))
        differs = IFERROR(IF(ABS(now - then) > rounding, 1, 0), 1)
        changed = work.cell(f"{name}: changed", differs, "count", lanes=lanes)
        self.unchanged = AND(SUM(changed.across).eq(0), count.eq(count_then))
        self.to_record = {then: now, count_then: count}
        """Cells to fill at build time, each with the cell whose value it keeps."""


def outside(rows: int, lanes: int = 1) -> Column:
    """Empty cells past a table's edge."""
    return Column(Frame(rows), "Outside", lanes=lanes)


def portfolio_checks(grids: Sequence[Grid], snapshots_current: Cell) -> list[Check]:
    return [
        check(
            "The selected series is in the data",
            AND(*(grid.is_found for grid in grids)),
            "No series has exactly that name. Pick one from the list on Summary.",
        ),
        Check(
            snapshots_current,
            "The data was edited, so the Portfolio sheets are out of date. Build this workbook again.",
        ),
    ]


class TieOut:
    """Source total = modelled total + what was left out. Later edits are shown, but are no fault."""

    def __init__(self, history: History, actuals: Column) -> None:
        self.source = Cell("Total in the source", history.tie_out.source_total)
        self.modelled = Cell("Modelled, when built", float(np.nansum(history.values)))
        self.left_out = [Cell(f"Left out: {why}", amount) for why, amount in history.tie_out.left_out.items()]
        parts = Span([self.modelled, *self.left_out])
        self.difference = Cell("Not accounted for", self.source - SUM(parts))
        self.edits = Cell(
            "Typed or corrected since", IFERROR(SUM(_cells(actuals)) - self.modelled, NOT_AVAILABLE)
        )
        size = float(np.nansum(np.abs(history.values))) + sum(map(abs, history.tie_out.left_out.values()))
        self.rounding = Cell("Allowed for rounding", 1e-9 * size, "tiny")
        self.check = check(
            "The source total ties out",
            ABS(self.difference) <= self.rounding,
            "The source total is not the modelled total plus what was left out. See About.",
        )
