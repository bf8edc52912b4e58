"""The date that a portfolio's forecasts start from."""

import numpy as np

from hindsheet.formula.values import Array
from hindsheet.model.forecast.outlook import LATEST_REPORT

_FEWEST_IN_A_COLLECTION = 20


def portfolio_last(actuals: Array, frequency: str) -> int:
    """The last period with an actual, or 0 if the series share no calendar and so keep their own dates.

    Research collections give many unrelated series one made-up start, and most stop well before the longest.
    """
    known = np.isfinite(actuals)
    if not known.any():
        return 0
    last = int(np.flatnonzero(known.any(axis=0))[-1]) + 1
    start_together = len(known) >= _FEWEST_IN_A_COLLECTION and known[:, 0].all()
    running = known[:, max(0, last - 1 - LATEST_REPORT[frequency]) :].any(axis=1)
    return 0 if start_together and running.mean() < 0.5 else last
