import numpy as np
import pandas as pd
import pytest
from scipy import stats
from support.histories import long_frame, run, seasonal

import hindsheet
from hindsheet.formula.expressions import Constant
from hindsheet.model.workings import Workings
from hindsheet.portfolio.batch import evaluate_all

MULTIPLE = stats.t.ppf(0.9, 8)


def by_hand(values, relative):
    """Baseline's forecast of three years: the variance of the level's error, and of the noise."""

    def change(later, earlier):
        return (later - earlier) / ((later + earlier) / 2 if relative else 1)

    def variance(lag):
        moved = change(values[lag:], values[:-lag])
        away = abs(moved - np.median(moved))
        return max(np.median(away) / 0.6745, away.mean() / 0.7979 / (2 if relative else 1)) ** 2

    short, count, ahead = variance(1), len(values), np.arange(1, 4)
    wander = np.clip((variance(3) - short) / 2, 0.05 * short / 3, short)
    noise = (short - wander) / 2
    level = np.sqrt(wander**2 / 4 + wander * noise) - wander / 2 + noise / count
    level += wander * ahead * (1 + ahead / count)
    shown = np.mean(abs(change(values[-3:], values[-4])) / (0.7979 * np.sqrt(level + noise)))
    scale = (1 + min(2, shown)) / 2 * ((values[-1] + values[-3:].mean()) / 2 if relative else 1)
    return scale**2 * level, scale**2 * noise


def wandering(start, seed):
    random = np.random.default_rng(seed)
    return start + random.normal(size=30).cumsum() + random.normal(size=30)


def totals(result, first, last):
    analysis = result._analysis
    total = analysis.model.outlook.total_between(Constant(first), Constant(last), Workings("", ""))
    found = evaluate_all(analysis.values_for(analysis.model.series.given), total)
    return found[total.low], found[total.high]


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("start", [100, -100])
def test_the_range_by_hand(template, start, seed):
    values = wandering(start, seed)
    result = run(values, "yearly", methods="Baseline", template=template("effects = false"))
    level, noise = by_hand(values, relative=start > 0)
    reach = MULTIPLE * np.sqrt(level + noise)
    np.testing.assert_allclose(result.forecast["high"], values[-1] + reach)
    np.testing.assert_allclose(result.forecast["low"], values[-1] - reach)
    assert reach[0] < reach[1] < reach[2]

    level = level[1:]
    reach = MULTIPLE * np.sqrt(2 * noise + 0.25 * level.sum() + 0.75 * np.sqrt(level).sum() ** 2)
    np.testing.assert_allclose(np.ravel(totals(result, 32, 33)), 2 * values[-1] + np.array([-reach, reach]))


def test_the_range_is_wider_in_the_high_season(template):
    """The last quarter is four times the first, in the forecast and so in the range."""
    values = np.tile([100, 200, 300, 400], 12) * np.random.default_rng(0).normal(1, 0.02, 48)
    shown = run(
        values, "quarterly", methods="Theta", horizon=5, template=template("effects = false")
    ).forecast
    widths = shown["high"] - shown["low"]
    assert 3.4 < widths[3] / widths[4] < 4.1


def test_a_method_far_from_blend_has_a_range_that_reaches_blend(template):
    shown = run(seasonal(48), template=template('forecast_method = "Baseline"')).forecast
    assert ((shown["low"] < shown["Blend"]) & (shown["Blend"] < shown["high"])).all()


def test_zeros_before_a_launch_do_not_narrow_the_range(template):
    selling = [3, 0, 5, 1, 0, 6, 2, 0, 7, 3]
    shown = run([0] * 30 + selling, template=template("effects = false")).forecast
    assert shown["high"][0] > 5


@pytest.mark.parametrize(("length", "wander"), [(36, 0.02), (84, 0.02), (60, 0.005)])
def test_ranges_cover_about_four_fifths_of_simulated_months_and_years(length, wander):
    random = np.random.default_rng(0)
    walks = np.exp(random.normal(0, wander, (300, length + 12)).cumsum(axis=1))
    values = np.array([seasonal(length + 12, seed) for seed in range(300)]) * walks
    result = hindsheet.backtest(long_frame({f"s{at:03}": row[:length] for at, row in enumerate(values)}))
    shown, months, years = result.forecast, values[:, length:].ravel(), values[:, length:].sum(axis=1)
    low, high = totals(result, length + 1, length + 12)
    assert 0.75 < ((shown["low"] <= months) & (months <= shown["high"])).mean() < 0.9
    assert 0.72 < ((low <= years) & (years <= high)).mean() < 0.9


def test_a_total_is_never_below_its_periods_floors():
    low, _ = totals(run([0, 0, 0, 9, 0, 0, 0] * 5), 36, 38)
    assert low[0] == 0


def test_with_no_noise_the_range_is_the_disagreement_among_blends_members(template):
    shown = run(100 * 1.1 ** np.arange(20), "yearly", template=template("effects = false")).forecast
    apart = shown[["ETS", "Theta", "Damped", "Growth"]].sub(shown["Blend"], axis=0)
    np.testing.assert_allclose(
        shown["high"] - shown["forecast"], MULTIPLE * np.sqrt((apart**2).sum(axis=1) / 3), 1e-5
    )


def test_a_season_from_few_years_does_not_flatter_the_range(template):
    """Two years of indices absorb half the noise, which comes back in the third."""
    values = np.array([seasonal(36, seed) for seed in range(300)])
    frame = long_frame({f"s{at:03}": row[:24] for at, row in enumerate(values)})
    shown = hindsheet.backtest(frame, methods="Theta", template=template("effects = false")).forecast
    outcomes = values[:, 24:].ravel()
    assert 0.75 < ((shown["low"] <= outcomes) & (outcomes <= shown["high"])).mean() < 0.92


def test_a_weekly_season_from_two_years_does_not_flatter_the_range():
    values = np.array([seasonal(130, seed, 52) for seed in range(60)])
    dates = pd.date_range("2021-01-04", periods=117, freq="W-MON", name="Week")
    frame = pd.DataFrame(values[:, :117].T, dates, [f"Shop {at:02}" for at in range(60)]).reset_index()
    shown, outcomes = (
        hindsheet.backtest(frame.melt("Week", var_name="Shop")).forecast,
        values[:, 117:].ravel(),
    )
    assert 0.75 < ((shown["low"] <= outcomes) & (outcomes <= shown["high"])).mean() < 0.88
