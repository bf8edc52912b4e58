"""Methods for items that sell only now and then."""

from dataclasses import dataclass

from hindsheet.formula.expressions import Cell, recur
from hindsheet.formula.functions import (
    ABS,
    AND,
    AVERAGE,
    COUNT,
    IF,
    IFERROR,
    ISNUMBER,
    MAX,
    MIN,
    OR,
    SUM,
    SUMPRODUCT,
)
from hindsheet.model.methods.method import Forecast
from hindsheet.model.methods.smoothing import Candidates
from hindsheet.model.series import INTERMITTENT_FROM
from hindsheet.model.training import Training
from hindsheet.model.workings import Workings, where, where_known


def croston(train: Training, work: Workings) -> Forecast:
    window = train.window
    run = Candidates(train, work, window.actual, alpha=(0.05, 0.1, 0.2, 0.3))
    alpha, actual = run.parameters["alpha"], run.observed
    sold = work.column(window.frame, "Demand", IF(ISNUMBER(actual), IF(actual.eq(0), 0, 1), 0), "count")
    demands = work.cell("Periods with demand", MAX(1, SUM(sold.all)), "count")
    waited = work.column(window.frame, "Periods since demand", kind="count")
    waited.open_with(0)
    size = run.state("Size", SUM(actual.all) / demands)
    interval = run.state("Interval", MAX(1, window.count) / demands, kind="ratio")

    recur(
        {
            run.error: run.error_of((1 - alpha / 2) * size.above() / interval.above()),
            size: IF(sold.eq(1), size.above() + alpha * (actual - size.above()), size.above()),
            interval: interval.above() + sold * alpha * (waited.above() + 1 - interval.above()),
            waited: IF(sold.eq(1), 0, waited.above() + COUNT(actual)),
        }
    )
    return run.result((1 - run.of_chosen(alpha) / 2) * run.final(size) / run.final(interval))


@dataclass(frozen=True)
class Faded(Forecast):
    is_sparse: Cell


def fading(train: Training, work: Workings) -> Faded:
    window, cell, adjusted = train.window, work.cell, train.effects.adjusted.all
    rows, sizes = window.row.all, where_known(window.actual.all, ABS(window.actual.all))
    negligible = cell("Share of the mean size that counts as no demand", 0.001, "ratio")
    least = cell("Size that counts as no demand", negligible * IFERROR(AVERAGE(sizes), 0))
    # A closed period is a gap once the effects are out, so it does not make demand look sparse.
    sold = where_known(adjusted, where(ABS(window.actual.all) > least, rows))
    demands = cell("Periods with demand", COUNT(sold), "count")
    first = cell("First of them, row", MIN(sold), "count")
    last = cell("Last of them, row", MAX(sold), "count")
    open_periods = COUNT(where((rows >= first) * (rows <= last), adjusted))
    interval = cell("Periods per demand between those", IFERROR(open_periods / demands, 0), "ratio")
    cut = cell("Periods per demand from which it is sparse", INTERMITTENT_FROM, "ratio")
    barely_sold = AND(demands >= 1, demands <= 3, last < MAX(where_known(adjusted, rows)))
    is_sparse = cell("Demand is sparse", OR(interval >= cut, barely_sold), "flag")

    months = 12 / train.periods_per_year
    alpha = cell("Alpha: how fast the level follows", round(0.15 * months**0.5, 2), "ratio")
    weights = where(ISNUMBER(adjusted) * (rows >= first), (1 - alpha) ** (window.length - rows))
    weight = cell("Sum of the weights since the first demand", SUM(weights), "ratio")
    level = cell("Weighted mean since then", IFERROR(SUMPRODUCT(weights, adjusted) / weight, 0))
    kept = cell("Share kept each year, as slow items die out", 0.9, "ratio")
    value = train.effects.put_back(level * kept ** (window.ahead / train.periods_per_year))
    return Faded(window.count >= 1, work.column(train.future.frame, "Fading level", value), is_sparse)
