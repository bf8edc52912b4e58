"""The settings that an analyst can change in the workbook."""

from hindsheet.formula.expressions import Cell, Kind
from hindsheet.model.workings import AUTO, NO, YES
from hindsheet.settings import Settings

RECOMMENDED = "Recommended"
DEFINED_NAMES = {
    "holdout": "Test_Periods",
    "metric": "Selection_Metric",
    "forecast_method": "Forecast_Method",
    "floor_at_zero": "Floor_At_Zero",
    "bias_adjustment": "Bias_Adjustment",
    "find_one_offs": "Find_One_Offs",
    "fiscal_year_start": "Fiscal_Year_Start",
    "bands.excellent": "Band_Excellent",
    "bands.good": "Band_Good",
    "bands.fair": "Band_Fair",
}
"""Each template key that has a cell of its own."""


class Inputs:
    def __init__(self, settings: Settings) -> None:
        self.all: list[Cell] = []
        self.auto_metric = settings.auto_metric
        self.test_periods = self._input("holdout", settings.holdout or AUTO, "count")
        self.metric = self._input("metric", settings.metric)
        self.method = self._input("forecast_method", settings.forecast_method)
        self.floor = self._input("floor_at_zero", settings.floor_at_zero)
        self.bias_adjustment = self._input("bias_adjustment", YES if settings.bias_adjustment else NO)
        finds = YES if settings.find_one_offs else NO
        self.find_one_offs = self._input("find_one_offs", finds) if settings.effects else None
        self.fiscal_start = self._input("fiscal_year_start", settings.fiscal_year_start, "count")
        self.excellent = self._input("bands.excellent", settings.bands.excellent, "percent")
        self.good = self._input("bands.good", settings.bands.good, "percent")
        self.fair = self._input("bands.fair", settings.bands.fair, "percent")

    def _input(self, key: str, value: float | str, kind: Kind = "text") -> Cell:
        self.all.append(Cell(key, value, kind, name=DEFINED_NAMES[key]))
        return self.all[-1]
