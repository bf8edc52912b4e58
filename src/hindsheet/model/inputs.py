"""The settings that an analyst can change in the workbook."""

from hindsheet.formula.expressions import Cell
from hindsheet.model.workings import AUTO, NO, YES
from hindsheet.settings import Settings

RECOMMENDED = "Recommended"


class Inputs:
    def __init__(self, settings: Settings) -> None:
        self.test_periods = Cell("Test periods", settings.holdout or AUTO, "count", name="Test_Periods")
        self.metric = Cell("Rank the methods on", settings.metric, "text", name="Selection_Metric")
        self.auto_metric = settings.auto_metric
        self.method = Cell("Forecast with", settings.forecast_method, "text", name="Forecast_Method")
        self.floor = Cell("Stop forecasts at zero", settings.floor_at_zero, "text", name="Floor_At_Zero")
        self.bias_adjustment = Cell(
            "Remove the test bias", YES if settings.bias_adjustment else NO, "text", name="Bias_Adjustment"
        )
        self.fiscal_start = Cell(
            "Fiscal year starts in month", settings.fiscal_year_start, "count", name="Fiscal_Year_Start"
        )
        bands = settings.bands
        self.excellent = Cell("Excellent: MAPE under", bands.excellent, "percent", name="Band_Excellent")
        self.good = Cell("Good: MAPE under", bands.good, "percent", name="Band_Good")
        self.fair = Cell("Fair: MAPE up to", bands.fair, "percent", name="Band_Fair")
