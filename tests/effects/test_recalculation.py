"""Seeded histories with every effect, exact ones included: both spreadsheet programs give the stored values.

Set HINDSHEET_HISTORIES to try more than the usual number.
"""

import os

import numpy as np
import pandas as pd
import pytest
from support.books import Book, built
from support.gnumeric import differences_from_gnumeric
from support.planted import christmas_weeks, daily, dates_of, events, monthly

import hindsheet
from hindsheet.xlsx.verification import verify_all

LENGTHS = {
    "monthly": [15, 20, 30, 50],
    "weekly": [30, 70, 120],
    "daily": [20, 100, 410],
    "quarterly": [9, 30],
}
SEEDS = range(int(os.environ.get("HINDSHEET_HISTORIES", 6)))
KINDS = ["Recurring", "Recurring", "Recurring", "Step", "Closed", "One-off", "Normal"]


def sales(random, frequency, dates, promotion):
    count = len(dates)
    shapes = {"monthly": monthly(count), "daily": daily(count) * christmas_weeks(dates) / 1000}
    values = random.choice([shapes.get(frequency, christmas_weeks(dates)), np.full(count, 1000.0)])
    values = (
        values
        * random.choice([1, 1.5]) ** promotion
        * random.normal(1, random.choice([0, 0, 0.03, 0.3]), count)
    )
    # Exact doubles and tenths sit on the thresholds of the search for breaks.
    values[random.integers(count) :] *= random.choice([1, 1.1, 2, 0.5, 0])
    values[random.integers(count, size=2)] *= random.choice([1, 2, 3, 0])
    if random.random() < 0.3:
        values[:: random.choice([4, 7, 12])] = 0
    if random.random() < 0.3:
        values[1:-1][random.random(count - 2) < 0.1] = np.nan
    return random.choice([values, values, values - 1000, np.round(values / 300)]) * 10.0 ** random.choice(
        [-3, 0, 0, 6]
    )


def result(seed):
    random = np.random.default_rng(seed)
    frequency = list(LENGTHS)[seed % len(LENGTHS)]
    count = random.choice(LENGTHS[frequency])
    dates, parts = dates_of(count, frequency, "2012-01-01"), []
    for store in "ABCD"[: random.choice([1, 4])]:
        promotion, price = 1 * (random.random(count) < 0.3), random.choice([9.9, 9.9, 12], count)
        columns = {"Sales": sales(random, frequency, dates, promotion), "Promo": promotion, "Price": price}
        parts.append(pd.DataFrame({"Date": dates, "Store": store, **columns}))
    rows = [(dates[random.integers(count)], None, kind, kind) for kind in KINDS if random.random() < 0.6]
    return hindsheet.backtest(
        pd.concat(parts), value="Sales", series="Store", driver=["Promo", "Price"][: random.integers(3)],
        holidays=random.choice([None, "DE"]), events=events(*rows) if rows else None, gaps="missing",
        through=f"{dates[-1]:%Y-%m-%d}",
    )  # fmt: skip


@pytest.fixture(scope="module")
def paths(tmp_path_factory):
    folder = tmp_path_factory.mktemp("effects")
    return [built(result(seed), folder / f"{seed}.xlsx") for seed in SEEDS]


def test_stored_values_are_libreoffices(libreoffice, paths):
    outcomes = verify_all(paths, timeout=3000)
    assert {at: outcome.differences[:4] for at, outcome in enumerate(outcomes) if outcome.differences} == {}


def test_stored_values_are_gnumerics(gnumeric, paths, tmp_path):
    found = {path.stem: differences_from_gnumeric(path, tmp_path).differences[:4] for path in paths}
    assert {seed: differences for seed, differences in found.items() if differences} == {}


def test_no_cell_shows_an_error(paths):
    assert {path.stem: errors[:4] for path in paths if (errors := Book(path).errors())} == {}
