"""The workbook's live checks on its own inputs and arithmetic."""

from dataclasses import dataclass
from functools import reduce
from operator import add

from hindsheet.formula.expressions import Cell, Column, Expr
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
    ISFORMULA,
    ISNUMBER,
    MAX,
    OR,
    SLOPE,
)
from hindsheet.model.model import Model
from hindsheet.model.series import ALL_ZERO
from hindsheet.model.workings import AUTO, NO, NOT_AVAILABLE, YES, Workings, where, where_known
from hindsheet.workbook.live.wiring import Wiring


@dataclass(frozen=True)
class Check:
    holds: Cell
    remedy: str


def check(claim: str, test: Expr, remedy: str) -> Check:
    return Check(Cell(claim, IFERROR(test, False), "flag"), remedy)


def entry_checks(wiring: Wiring) -> list[Check]:
    strays = reduce(add, (COUNTA(column.block) - COUNT(column.block) for column in wiring.typed))
    checks = [
        check(
            "Only numbers among the actuals",
            strays.eq(0),
            "Text among the actuals is treated as a gap. Type it as a number, or clear the cell.",
        ),
        check(
            "Nothing typed past the spare periods",
            reduce(add, (COUNTA(column.block) for column in wiring.outside)).eq(0),
            "Figures typed below or beyond the table are not used. Build this workbook again to take them "
            "in.",
        ),
    ]
    if wiring.grids:
        found = AND(*(grid.is_found for grid in wiring.grids))
        remedy = "No series has exactly that name. Pick one from the list on Summary."
        checks.append(check("The selected series is in the data", found, remedy))
    return checks


def model_checks(model: Model, work: Workings) -> list[Check]:
    series = model.series
    numbers = series.number.all
    steps = series.number.between(2, series.frame.rows) - series.number.between(1, series.frame.rows - 1)
    in_step = work.cell("Periods that follow on from the one before", COUNT(where(steps.eq(1), 1)), "count")
    in_order = AND(INDEX(numbers, 1).eq(1), in_step.eq(series.frame.rows - 1))
    calendar = series.timeline.label.between(1, series.frame.rows, series.frame.rows)
    relabelled = work.cell(
        "Labels that differ from the calendar", COUNT(where(series.label.all.ne(calendar), 1)), "count"
    )
    worked_out = [
        c for c in (series.role, series.actual, *series.given.compared.values()) if c.formula is not None
    ]
    overtyped = reduce(add, (COUNT(IF(ISFORMULA(column.all), "", 1)) for column in worked_out))
    checks = [
        check(
            "The input table's formulas are in place",
            work.cell("Formulas of the input table typed over", overtyped, "count").eq(0),
            "A formula on Forecast_Input was typed over. Undo that, and type only in yellow cells.",
        ),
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
        check(
            "The period labels are the calendar's",
            relabelled.eq(0),
            "A period label was typed over, so the dates shown are wrong. Undo that, or build this "
            "workbook again.",
        ),
    ]
    for absent in model.left_out:
        if absent.suits is not None:
            remedy = f"The data now suits {absent.name}, which has no column here. Build this workbook again."
            checks.append(
                check(f"The data does not call for {absent.name}", absent.suits(series).eq(False), remedy)
            )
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
        model.outlook.choice.is_valid,
        OR(*(inputs.floor.eq(word) for word in (AUTO, YES, NO))),
        OR(*(inputs.bias_adjustment.eq(word) for word in (YES, NO))),
        AND(start >= 1, start <= 12, start.eq(INT(start))),
        AND(ISNUMBER(inputs.fair), inputs.excellent <= inputs.good, inputs.good <= inputs.fair),
    )


def _matches_plain_line(model: Model, linear: Column, work: Workings) -> Expr:
    series, periods = model.series, model.backtest.period.all
    actuals, numbers = (
        column.between(1, MAX(1, series.training)) for column in (series.usable, series.number)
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
