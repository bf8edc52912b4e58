"""How much of the test's bias is still in the forward forecast.

The refit has read the test periods, so it has usually caught up with whatever caused the bias. Taking the
test's bias off again would then count it twice.
"""

from hindsheet.formula.expressions import Cell, Column, Expr
from hindsheet.formula.functions import (
    ABS,
    AVERAGE,
    CORREL,
    COUNT,
    FORECAST_LINEAR,
    IF,
    IFERROR,
    MAX,
    MEDIAN,
    SQRT,
    STDEV,
    TINV,
)
from hindsheet.model.scoring.selection import Selection
from hindsheet.model.training import Training
from hindsheet.model.workings import Workings


def remaining_bias(
    train: Training, selection: Selection, tested: Expr, forecast: Column, work: Workings
) -> Cell:
    """No more than the bias in the test, and no more than the forecast's clear gap from the recent trend."""
    window, series, cell = train.window, selection.series, work.cell
    bias = cell("Bias in the test", IFERROR(1 * tested, 0))
    first = cell("First row of the recent trend", MAX(1, window.length - MAX(1, series.test) + 1), "count")
    actuals, rows = (
        column.between(first, window.length, series.shape.test_rows)
        for column in (train.effects.adjusted, window.row)
    )
    line = train.effects.put_back(FORECAST_LINEAR(window.length + window.ahead, actuals, rows))
    gaps = work.column(forecast.frame, "Above the recent trend by", IFERROR(forecast - line, 0))
    gap = cell("Mean gap from the recent trend", AVERAGE(gaps.all))

    count = cell("Actuals in the recent trend", COUNT(actuals), "count")
    unexplained = MAX(0, 1 - IFERROR(CORREL(actuals, rows), 0) ** 2) * (count - 1) / (count - 2)
    scatter = cell("Their scatter around it", IFERROR(STDEV(actuals) * SQRT(unexplained), 0))
    away = window.length + AVERAGE(window.ahead.all) - AVERAGE(rows)
    error = scatter * SQRT(1 / count + (away / STDEV(rows)) ** 2 / (count - 1))
    chance = cell("Chance of calling noise a gap", 0.1, "ratio")
    margin = cell("Gap that noise could explain", IFERROR(TINV(chance, count - 2) * error, series.size))
    clear = IF(ABS(gap) > margin + series.noise, gap, 0)
    left = cell("The gap if it is clear, up to the bias", MEDIAN(0, bias, clear))
    # The trend may bend, and half a correction still helps if the other half was wrong.
    share = cell("Share of it that is advised", 0.5, "ratio")
    return cell("Bias left in the forecast", share * left, name="Remaining_Bias")
