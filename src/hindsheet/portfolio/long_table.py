"""A table's values for every series, unrolled to one row per series and period."""

import numpy as np

from hindsheet.formula.expressions import Column
from hindsheet.formula.values import Array
from hindsheet.portfolio.analysis import Analysis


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
