import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from support.planted import christmas_weeks, daily, dates_of, events, forecast_of, monthly, noisy, result_of

import hindsheet

EASTER = pd.to_datetime(
    ["2018-04-01", "2019-04-21", "2020-04-12", "2021-04-04", "2022-04-17", "2023-04-09", "2024-03-31"]
)
PLAIN = {
    "daily": (daily, 300, 28),
    "weekly": (lambda count: np.full(count, 1000.0), 90, 13),
    "monthly": (monthly, 48, 12),
}


def plain(frequency):
    shape, count, horizon = PLAIN[frequency]
    return shape(count + horizon), dates_of(count + horizon, frequency), count


@pytest.mark.parametrize("frequency", PLAIN)
def test_a_flag_lifts_the_periods_that_it_is_on_in(frequency):
    base, dates, count = plain(frequency)
    promotion = (np.random.default_rng(1).random(len(base)) < 0.3) * 1.0
    truth = base * (1 + 0.4 * promotion)
    assert_allclose(forecast_of(noisy(truth[:count], 0.01), dates, {"Promo": promotion}), truth[count:], 0.04)


@pytest.mark.parametrize("frequency", PLAIN)
def test_a_price_moves_the_forecast(frequency):
    base, dates, count = plain(frequency)
    price = np.random.default_rng(2).choice([8.0, 9, 10, 11], len(base))
    truth = base * np.exp(-0.15 * (price - 10))
    assert_allclose(forecast_of(noisy(truth[:count], 0.01), dates, {"Price": price}), truth[count:], 0.04)


@pytest.mark.parametrize("frequency", PLAIN)
def test_a_driver_that_does_not_help_changes_nothing(frequency):
    base, dates, count = plain(frequency)
    history, weather = noisy(base[:count]), np.random.default_rng(3).normal(15, 5, len(base))
    assert_allclose(forecast_of(history, dates, {"Warmth": weather}), forecast_of(history, dates), 1e-9)


@pytest.mark.parametrize("frequency", PLAIN)
def test_a_flag_under_which_nothing_sold_means_closed(frequency):
    base, dates, count = plain(frequency)
    is_open = (np.arange(len(base)) % 11 != 5) * 1.0
    truth = base * is_open
    assert_allclose(forecast_of(noisy(truth[:count], 0.01), dates, {"Open": is_open}), truth[count:], 0.04)


def test_a_missing_future_value_is_the_last_price_or_the_usual_share_of_promotions():
    base, dates, count = plain("daily")
    price = np.resize(np.repeat([10.0, 12, 9, 11, 8], 20), len(base))
    promotion = (np.random.default_rng(1).random(len(base)) < 0.25) * 1.0
    history = noisy(base * np.exp(-0.1 * (price - 10)) * 1.4**promotion, 0.01)[:count]
    drivers = {"Price": price.copy(), "Promo": promotion.copy()}
    for values in drivers.values():
        values[count:] = np.nan
    expected = base[count:] * np.exp(-0.1 * (price[count - 1] - 10)) * 1.4 ** promotion[:count].mean()
    assert_allclose(forecast_of(history, dates, drivers), expected, 0.05)


@pytest.mark.parametrize(("frequency", "length"), [("daily", 4), ("weekly", 2), ("monthly", 1)])
def test_recurring_events_are_learnt_by_name_and_applied_ahead(frequency, length):
    truth, dates, count = plain(frequency)
    rows = []
    for name, factor, starts in [("Fair", 1.5, (9, 26, count + 1)), ("Strike", 0.7, (17, 40, count + 6))]:
        for start in starts:
            truth[start : start + length] *= factor
            rows.append((dates[start], dates[start + length - 1], name, "Recurring"))
    assert_allclose(forecast_of(noisy(truth[:count], 0.01), dates, events=events(*rows)), truth[count:], 0.05)


def test_a_recurring_event_with_no_past_changes_nothing():
    truth, dates, count = plain("monthly")
    history, ahead = noisy(truth[:count]), events((dates[count + 2], None, "Launch", "Recurring"))
    assert_allclose(forecast_of(history, dates, events=ahead), forecast_of(history, dates))


def test_days_learn_a_closed_holiday_and_the_rush_before_it():
    dates = dates_of(1200, "daily")
    good_friday = EASTER - pd.Timedelta(days=2)
    truth = (
        daily(1200)
        * ~dates.isin(good_friday)
        * np.where(dates.isin(good_friday - pd.Timedelta(days=1)), 1.8, 1)
    )
    assert_allclose(forecast_of(noisy(truth[:1175]), dates, holidays="DE"), truth[1175:], 0.08)


def test_weeks_learn_easter():
    dates = dates_of(226, "weekly")
    truth = 1000 * np.where((dates + pd.Timedelta(days=6)).isin(EASTER), 1.5, 1)
    assert_allclose(forecast_of(noisy(truth[:213]), dates, holidays="US"), truth[213:], 0.08)


def test_months_learn_easter():
    dates = dates_of(84, start="2010-01-01")
    in_march = dates.year.isin([2013, 2016])
    truth = monthly(84) * np.where(dates.month == np.where(in_march, 3, 4), 1.2, 1)
    assert_allclose(forecast_of(noisy(truth[:72], 0.005), dates, holidays="US"), truth[72:], 0.04)


def informed(frequency, seed, factor=1):
    """A portfolio with every kind of effect, whose test actuals are multiplied by `factor`."""
    count, test = {"daily": (430, 28), "weekly": (120, 13), "monthly": (50, 12)}[frequency]
    random, dates = np.random.default_rng(seed), dates_of(count, frequency)
    base = {
        "daily": daily(count) * christmas_weeks(dates) / 1000,
        "weekly": christmas_weeks(dates),
        "monthly": monthly(count),
    }[frequency]
    parts = []
    for store in "ABCDE":
        promotion = random.random(count) < 0.3
        sales = noisy(base * 1.3**promotion, 0.05, random.integers(99)) * random.choice(
            [1, 3, 0], count, p=[0.96, 0.02, 0.02]
        )
        sales[-test:] *= factor
        parts.append(pd.DataFrame({"Date": dates, "Store": store, "Sales": sales, "Promo": 1 * promotion}))
    kinds = ["Recurring", "Step", "Closed", "One-off", "Normal"]
    rows = [
        (dates[at], None, kind, kind) for back, kind in enumerate(kinds, 2) for at in (-back, -back - test)
    ]
    return hindsheet.backtest(
        pd.concat(parts), value="Sales", driver="Promo", holidays="DE", events=events(*rows),
        through=f"{dates[-1]:%Y-%m-%d}",
    )  # fmt: skip


@pytest.mark.parametrize("frequency", PLAIN)
def test_no_test_actual_reaches_a_backtest_through_any_effect(frequency):
    before = informed(frequency, 0)
    assert before._analysis.shared_season is not None
    for factor in (10, -1, 0):
        after = informed(frequency, 0, factor)
        pd.testing.assert_frame_equal(
            after.holdout.drop(columns="actual"), before.holdout.drop(columns="actual"), check_exact=True
        )


def test_a_promotion_that_skips_the_busy_weekend_is_given_its_true_size():
    dates = dates_of(328, "daily")
    promotion = (np.arange(328) // 7 % 3 == 0) * (dates.day_of_week < 5) * 1.0
    history = noisy(np.where(dates.day_of_week < 5, 1000, 2000) * 1.35**promotion)[:300]
    evidence = result_of(history, dates, {"Promo": promotion}).evidence
    assert evidence.set_index("effect")["percent"]["Promo"] == pytest.approx(35, abs=1.5)
