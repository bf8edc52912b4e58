"""The forecasting methods. To add one, write its function and add its record to METHODS.

Flags, drop-downs, table columns, workings sheets and the definitions in the workbook follow from the record.
"""

from collections.abc import Callable
from dataclasses import dataclass

from hindsheet.formula.expressions import Constant, Expr, Frame, recur
from hindsheet.formula.functions import (
    AND,
    COUNT,
    FORECAST_LINEAR,
    IF,
    IFERROR,
    INDEX,
    ISNUMBER,
    LARGE,
    MAX,
    MEDIAN,
    SUM,
)
from hindsheet.model.fit import Fit, Forecast, Forecaster
from hindsheet.model.series import Series
from hindsheet.model.smoothing import Candidates, holt_winters
from hindsheet.model.workings import where


@dataclass(frozen=True)
class Method:
    name: str
    forecaster: Forecaster
    definition: str
    is_naive: bool = False
    floored_in_test: bool = True
    suits: Callable[[Series], Expr] | None = None
    """Unless it is asked for by name, it runs only where this holds."""


def baseline(fit: Fit) -> Forecast:
    return Forecast(fit.count >= 1, INDEX(fit.series.actual.all, fit.latest))


def moving_average(fit: Fit) -> Forecast:
    series, work = fit.series, fit.start_workings("Fit_MA3")
    seeds = Frame(3)
    recency = work.column(seeds, "Actuals back", (3, 2, 1), "count")
    period = IFERROR(LARGE(series.up_to(fit.cut, series.number.all), recency), "")
    seed_period = work.column(seeds, "Period", period, "count")
    work.counter(fit.period.frame, "Step")
    average = work.column(fit.period.frame, "Forecast")
    average.open_with(IFERROR(INDEX(series.actual.all, seed_period), 0), seeds.rows)
    recur({average: (average.above(3) + average.above(2) + average.above(1)) / 3})
    return Forecast(fit.count >= 3, average)


def linear(fit: Fit) -> Forecast:
    actuals, numbers = fit.readable(fit.series.actual), fit.readable(fit.series.number)
    can_run = fit.work.cell("A line can be fitted", AND(fit.count >= 2, ISNUMBER(SUM(actuals))), "flag")
    return Forecast(can_run, FORECAST_LINEAR(fit.period, actuals, numbers))


def ets(fit: Fit) -> Forecast:
    season = fit.window.season
    gamma = {"gamma": (0, 0.3)} if season else {}
    run = Candidates(fit, "ETS", fit.window.actual, alpha=(0.1, 0.4, 0.9), beta=(0, 0.1), **gamma)
    return run.result(holt_winters(run, 0.97, season))


def seasonal(fit: Fit) -> Forecast:
    window, season = fit.window, fit.window.season
    if season is None:
        return Forecast(Constant(False), Constant(0))
    work = fit.start_workings("Fit_Seasonal")
    ahead, frame = fit.steps_ahead(work), fit.period.frame
    slot = work.column(frame, "Place in season", season.slot_of(window.length + ahead), "count")
    same_place = where(ISNUMBER(window.actual.all) * season.slot.all.eq(slot), window.row.all)
    row = work.column(frame, "Latest row in that place", MAX(same_place), "count")
    value = work.column(frame, "Forecast", INDEX(window.actual.all, IF(row > 0, row, window.length)))
    return Forecast(AND(fit.count >= 1, fit.cut - window.start + 1 >= season.length), value)


def theta(fit: Fit) -> Forecast:
    window = fit.window
    run = Candidates(fit, "Theta", window.adjusted, alpha=(0.05, 0.15, 0.3, 0.5, 0.7, 0.95))
    drift = run.work.cell("Drift: half the slope", window.slope / 2)
    level = run.state("Level", window.starting_level(drift))
    expected = level.above() + drift
    recur({run.error: run.error_of(expected), level: expected + run.parameters["alpha"] * run.error})
    return run.result(window.with_season(run.final(level) + drift * run.ahead, run.ahead))


def damped(fit: Fit) -> Forecast:
    run = Candidates(fit, "Damped", fit.window.adjusted, alpha=(0.1, 0.3, 0.6, 0.95), beta=(0, 0.2))
    return run.result(fit.window.with_season(holt_winters(run, 0.95), run.ahead))


def blend(fit: Fit) -> Forecast:
    members = [fit.forecast(member) for member in (ets, theta, damped)]
    return Forecast(members[0].can_run, MEDIAN(*(member.value for member in members)))


def croston(fit: Fit) -> Forecast:
    window = fit.window
    run = Candidates(fit, "Croston", window.actual, alpha=(0.05, 0.1, 0.2, 0.3))
    work, alpha, actual = run.work, run.parameters["alpha"], run.observed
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


METHODS = {
    method.name: method
    for method in (
        Method("Baseline", baseline, "The last training value, held flat.", is_naive=True),
        Method(
            "MA3",
            moving_average,
            "The mean of the last three training values, then feeding on its own forecasts.",
        ),
        Method(
            "Linear", linear, "The least-squares line through all training values.", floored_in_test=False
        ),
        Method(
            "ETS",
            ets,
            "Additive Holt-Winters: a level, a damped trend and a season, each corrected after every period. "
            "With under two seasons of data it runs without the season.",
        ),
        Method(
            "Seasonal",
            seasonal,
            "The same period one season earlier: last year's, or last week's for days. Yearly data has none.",
            is_naive=True,
        ),
        Method(
            "Theta",
            theta,
            "A smoothed level that drifts at half the long-run slope, with the season put back.",
        ),
        Method("Damped", damped, "A smoothed level and a trend that fades, with the season put back."),
        Method("Blend", blend, "The middle one of ETS, Theta and Damped in each period."),
        Method(
            "Croston",
            croston,
            "For intermittent demand: the smoothed size of a demand over the smoothed interval between "
            "demands, with the Syntetos-Boylan bias correction.",
            suits=lambda series: series.is_intermittent,
        ),
    )
}
SAFE_CHOICE = "Blend"
