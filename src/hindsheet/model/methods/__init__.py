"""The forecasting methods. To add one, write its function and add its record to METHODS.

Flags, drop-downs, table columns, workings sheets and the definitions in the workbook follow from the record.
"""

from hindsheet.model.methods.fitted import blend, damped, ets, theta
from hindsheet.model.methods.method import Forecast, Method
from hindsheet.model.methods.sparse import croston
from hindsheet.model.methods.yardsticks import baseline, linear, moving_average, seasonal

__all__ = ["METHODS", "SAFE_CHOICE", "Forecast", "Method"]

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
        Method(
            "Blend",
            blend,
            "The middle one of ETS, Theta and Damped in each period.",
            members=("ETS", "Theta", "Damped"),
        ),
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
