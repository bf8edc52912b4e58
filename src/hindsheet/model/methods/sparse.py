"""Methods for items that sell only now and then."""

from hindsheet.formula.expressions import recur
from hindsheet.formula.functions import COUNT, IF, ISNUMBER, MAX, SUM
from hindsheet.model.methods.method import Forecast
from hindsheet.model.methods.smoothing import Candidates
from hindsheet.model.training import Training
from hindsheet.model.workings import Workings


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
