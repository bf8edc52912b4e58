"""Made-up histories with a known effect in them, and the future that goes with each."""

import numpy as np
import pandas as pd

import hindsheet
from support.histories import ALIASES

MONTHS = np.array([0.8, 0.8, 0.95, 1, 1.05, 1.1, 1.1, 1, 0.95, 1, 1.05, 1.4])
WEEKDAYS = np.array([1.2, 1, 0.9, 0.9, 1.1, 1.3, 0.6])


def dates_of(count, frequency="monthly", start="2018-01-01"):
    return pd.date_range(start, periods=count, freq=ALIASES[frequency])


def noisy(truth, noise=0.02, seed=0):
    return np.round(truth * np.random.default_rng(seed).normal(1, noise, np.shape(truth)), 2)


def monthly(count):
    return 1000 * np.resize(MONTHS, count)


def daily(count):
    """From a Monday."""
    return 1000 * np.resize(WEEKDAYS, count)


def christmas_weeks(dates):
    days_to_go = (pd.to_datetime(dates.year.astype(str) + "-12-25") - dates).days.to_numpy()
    wave = 1 + 0.15 * np.sin(dates.day_of_year.to_numpy() / 365 * 8 * np.pi)
    return 1000 * np.where((days_to_go >= 0) & (days_to_go < 7), 2, wave)


def events(*rows):
    return pd.DataFrame([("", *row) for row in rows], columns=["Series", "From", "To", "Event", "Kind"])


def result_of(history, dates, drivers=None, **options):
    """`dates` and `drivers` run on past the history, and what is left over is the horizon."""
    sales = np.pad(np.asarray(history, float), (0, len(dates) - len(history)), constant_values=np.nan)
    frame = pd.DataFrame({"Date": dates, "Sales": sales, **(drivers or {})})
    return hindsheet.backtest(
        frame if drivers else frame[: len(history)], value="Sales", driver=list(drivers or ()),
        horizon=len(dates) - len(history), through=f"{dates[len(history) - 1]:%Y-%m-%d}", **options,
    )  # fmt: skip


def forecast_of(*arguments, **options):
    return result_of(*arguments, **options).forecast["forecast"].to_numpy()


def found_in(result):
    """(period counted from 0, kind, percent) of each one-off and step, oldest first."""
    book = result._report.book
    findings = book.model.findings
    columns = [book.evaluation.scalars(c)[0] for c in (findings.period, findings.kind, findings.percent)]
    return [(int(period) - 1, kind, size) for period, kind, size in zip(*columns, strict=True) if kind][::-1]


def without_finding(folder):
    path = folder / "plain.toml"
    path.write_text("find_one_offs = false")
    return path
