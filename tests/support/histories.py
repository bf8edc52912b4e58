"""Small made-up histories."""

from pathlib import Path

import numpy as np
import pandas as pd

import hindsheet

ROOT = Path(__file__).parents[2]
SAMPLE = ROOT / "sample_data/monthly_revenue.csv"
PORTFOLIO = ROOT / "sample_data/portfolio.csv"
ALIASES = {"daily": "D", "weekly": "W-MON", "monthly": "MS", "quarterly": "QS", "yearly": "YS"}
SEASONS = {"daily": 7, "weekly": 52, "monthly": 12, "quarterly": 4, "yearly": 1}


def frame_of(values, frequency="monthly", start="2022-01-01", name="Total_Revenue", **others):
    dates = pd.date_range(start, periods=len(values), freq=ALIASES[frequency])
    return pd.DataFrame({"Date": dates, name: np.asarray(values, float), **others})


def run(values, frequency="monthly", **options):
    """Every period counts as closed, even if it is zero or holds today's date."""
    frame = frame_of(values, frequency)
    closed = {"through": str(frame["Date"].iloc[-1].date())}
    return hindsheet.backtest(frame, **closed | options)


def long_frame(series):
    """From {name: monthly values from January 2022}. Leading and trailing NaN become absent rows."""
    parts = []
    for name, values in series.items():
        known = np.flatnonzero(np.isfinite(np.asarray(values, float)))
        parts.append(frame_of(values, name="Units").assign(Item=name).iloc[known[0] : known[-1] + 1])
    return pd.concat(parts, ignore_index=True)


def seasonal(length, seed=0, season=12, noise=0.04):
    random, steps = np.random.default_rng(seed), np.arange(length)
    pattern = 1 + random.uniform(-0.25, 0.25, season)
    return np.round((1000 + 8 * steps) * pattern[steps % season] * random.normal(1, noise, length), 2)


def sample_values():
    return pd.read_csv(SAMPLE)["Total_Revenue"].to_numpy(float, copy=True)


def facts(result, position=0):
    return result.to_dict()["series"][position]
