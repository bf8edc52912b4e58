"""With a flat training period and only Baseline, the test errors are whatever is planted."""

import numpy as np
import pandas as pd
import pytest
from support.histories import run

import hindsheet

TRIALS = 1000


def spikes(random, length, count, size):
    return size * (random.random((TRIALS, length)).argsort(axis=1) < count)


PLANTED = {
    "noise": ("Random", lambda random, n: 0),
    "under-forecast": ("Bias", lambda random, n: 1.5),
    "over-forecast": ("Bias", lambda random, n: -4),
    "ramp": ("Diverging", lambda random, n: np.linspace(0, 5, n)),
    "curve": ("Diverging", lambda random, n: -10 * np.linspace(0, 1, n) ** 2),
    "widening": ("Diverging", lambda random, n: np.linspace(0, 8, n) * (-1) ** np.arange(n)),
    "one spike": ("Seasonal spikes", lambda random, n: spikes(random, n, 1, 6)),
    "two dips": ("Seasonal spikes", lambda random, n: spikes(random, n, 2, -6)),
    "three spikes": ("Seasonal spikes", lambda random, n: spikes(random, n, 3, 7)),
    "year end": ("Seasonal spikes", lambda random, n: 7 * (np.arange(n) >= n - 2)),
}


def share_named(case, length):
    random, (pattern, plant) = np.random.default_rng(1), PLANTED[case]
    errors = random.normal(size=(TRIALS, length)) + plant(random, length)
    values = 100 + np.hstack([np.zeros((TRIALS, 6)), errors])
    dates = np.tile(pd.date_range("2020-01-01", periods=values.shape[1], freq="MS"), TRIALS)
    names = np.repeat([f"s{n}" for n in range(TRIALS)], values.shape[1])
    frame = pd.DataFrame({"unique_id": names, "ds": dates, "y": values.ravel()})
    return (
        hindsheet.backtest(frame, methods="Baseline", holdout=length).summary["pattern"] == pattern
    ).mean()


@pytest.mark.parametrize("length", [12, 13, 28])
@pytest.mark.parametrize("case", PLANTED)
def test_a_planted_pattern_is_named(case, length):
    assert share_named(case, length) >= 0.85


@pytest.mark.parametrize("length", [2, 3, 4, 6, 8])
def test_noise_is_random_in_short_tests_too(length):
    assert share_named("noise", length) >= 0.85


@pytest.mark.parametrize(
    ("errors", "words"),
    [
        ([-10] * 12, "over-forecast by $10.0 a month"),
        ([9, 11] * 6, "raise its forecast"),
        (list(range(0, 36, 3)), "grow by about $3.0 each month, with actuals pulling above"),
        ([0, 1, 40, 0, -1, 0, 1, 0, -1, 0, 0, 50], "spike in Mar 2024 and Dec 2024."),
        ([1, -1] * 6, "no clear pattern"),
    ],
)
def test_the_comment_names_the_amount_or_the_months(errors, words):
    result = run([100] * 24 + [100 + error for error in errors], methods="Baseline", unit="$")
    assert words in " ".join(result.verdict)
