"""Seeded, made-up inputs for the timings."""

import numpy as np
import pandas as pd


def history(series, periods, alias="MS", season=12, start="1995-01-02", seed=0):
    """A long frame of trending, seasonal, noisy series. One series has no id column."""
    random, steps = np.random.default_rng(seed), np.arange(periods)
    level = random.lognormal(6, 1, (series, 1)) * (1 + random.uniform(-0.3, 1, (series, 1)) * steps / periods)
    wave = np.sin(2 * np.pi * (steps / season + random.random((series, 1))))
    values = level * (1 + random.uniform(0, 0.4, (series, 1)) * wave) * random.lognormal(0, 0.08, level.shape)
    frame = pd.DataFrame(
        {
            "unique_id": np.repeat([f"Item {number:06}" for number in range(series)], periods),
            "ds": np.tile(pd.date_range(start, periods=periods, freq=alias), series),
            "y": values.round(2).ravel(),
        }
    )
    return frame if series > 1 else frame.drop(columns="unique_id")


def transactions(rows, seed=0):
    random = np.random.default_rng(seed)
    days = pd.Timestamp("2019-01-01") + pd.to_timedelta(np.sort(random.integers(0, 1826, rows)), "D")
    return pd.DataFrame(
        {"order": np.arange(rows), "date": days, "amount": random.lognormal(4, 1, rows).round(2)}
    )
