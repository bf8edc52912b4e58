"""The date that a portfolio's forecasts start from."""

import numpy as np

from hindsheet.formula.values import Array

_FEWEST_IN_A_COLLECTION = 20


def portfolio_last(actuals: Array) -> int:
    """The last period with an actual, or 0 if the series share no calendar and so keep their own dates.

    Research collections give many unrelated series one made-up start, and most stop short of the longest.
    """
    known = np.isfinite(actuals)
    if not known.any():
        return 0
    last = int(np.flatnonzero(known.any(axis=0))[-1]) + 1
    start_together = len(known) >= _FEWEST_IN_A_COLLECTION and known[:, 0].all()
    return 0 if start_together and known[:, last - 1].mean() < 0.5 else last
