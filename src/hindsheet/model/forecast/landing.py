"""Where the fiscal year lands: actuals to date plus the forecast of the rest."""

import re
from collections.abc import Iterable

from hindsheet.formula.functions import AND, COUNT, IF, IFERROR, INDEX, MAX, MIN, MOD, SUM
from hindsheet.model.forecast.outlook import Outlook
from hindsheet.model.workings import NOT_AVAILABLE, Workings, where, where_known

BUDGET = re.compile(r"budg|presupuest|\b(bud|plan|target|soll)\b", re.IGNORECASE)


class Landing:
    """For the fiscal year that holds the first forecast period."""

    def __init__(self, outlook: Outlook) -> None:
        series = outlook.series
        self.work = Workings("Fit_Range", "The year's landing")
        cell = self.work.cell
        months, numbers = series.timeline.month.all, series.timeline.number.all
        month = cell("Month of the first forecast period", INDEX(months, series.last + 1), "count")
        into_year = IFERROR(MOD(month - (series.inputs.fiscal_start - 1), 12), MOD(month, 12))
        opens = cell("Month in which its fiscal year opens", month - into_year, "count")
        self.first = cell("First period of that year", MIN(where(months >= opens, numbers)), "count")
        self.last = cell("Last period of that year", MAX(where(months < opens + 12, numbers)), "count")

        to_date = where_known(series.actual.all, where(series.number.all >= self.first, series.actual.all))
        self.actuals = cell("Actuals to date", SUM(to_date), name="Year_Actuals")
        self.gaps = cell(
            "Periods to date without an actual", series.last + 1 - self.first - COUNT(to_date), "count"
        )
        self.starts_late = cell("The year opens before the history does", INDEX(months, 1) > opens, "flag")
        rest = where(outlook.period.all <= self.last, outlook.forecast.all)
        self.forecast = cell("Forecast for the rest", SUM(rest), name="Year_Forecast")
        beyond = MAX(0, self.last - series.last - series.shape.horizon)
        self.beyond = cell("Periods of the year beyond the horizon", beyond, "count")
        # Shown only if the forecast reaches the year's end.
        whole = AND(outlook.chosen > 0, self.beyond.eq(0))
        self.total = cell(
            "Landing", IF(whole, self.actuals + self.forecast, NOT_AVAILABLE), name="Year_Landing"
        )


def budget_among(names: Iterable[str]) -> str | None:
    """The compared column that the year is set against: the first that is named as a budget, or the first."""
    return min(names, key=lambda name: not BUDGET.search(name), default=None)
