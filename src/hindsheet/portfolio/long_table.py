"""A table's values for every series, unrolled to one row per series and period."""

import numpy as np

from hindsheet.formula.expressions import Column
from hindsheet.formula.values import Array
from hindsheet.portfolio.analysis import Analysis
from hindsheet.portfolio.totals import Totals


class LongTable:
    def __init__(self, analysis: Analysis, period: Column) -> None:
        self._analysis = analysis
        self._filled = np.isfinite(analysis[period])
        self.series = np.nonzero(self._filled)[0]
        """Each row's position among the series."""
        self._periods = self.of(period).astype(int) - 1

    def of(self, column: Column) -> Array:
        values: Array = self._analysis[column][self._filled]
        return values

    @property
    def labels(self) -> Array:
        labels: Array = np.array(self._analysis.model.series.timeline.labels, object)[self._periods]
        return labels

    @property
    def dates(self) -> Array:
        shape = self._analysis.shape
        dates: Array = shape.calendar.starts(shape.calendar_rows)[self._periods]
        return dates


def long_forecast(analysis: Analysis) -> LongTable:
    return LongTable(analysis, analysis.model.outlook.period)


def long_totals(analysis: Analysis) -> dict[str, Array]:
    """The sums in the order of the plan. One whose parts have all ended has no rows."""
    sums, horizon = analysis.sums, analysis.shape.horizon
    order = np.array([line - sums.series for line in sums.order if line >= sums.series], int)
    origin, figures = 0, [np.empty((0, horizon))] * 4
    if sums.all:
        totals = Totals(analysis)
        origin, figures = totals.origin, [totals.forecast, *totals.range, totals.statistical]
    row, step = np.nonzero(np.isfinite(figures[0][order]))
    names = np.array(sums.names[sums.series :], object)[order[row]]
    dates = analysis.shape.calendar.starts(origin + horizon)[origin + step]
    named = zip(("forecast", "low", "high", "statistical"), figures, strict=True)
    return {"series": names, "date": dates} | {name: each[order[row], step] for name, each in named}
