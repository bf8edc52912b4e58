import numpy as np
import pandas as pd
import pytest
from scipy import stats
from support import textbook
from support.books import Book, built
from support.histories import facts, frame_of, long_frame, run, seasonal

import hindsheet


@pytest.fixture
def template(tmp_path):
    def write(text):
        (tmp_path / "mine.toml").write_text(text)
        return tmp_path / "mine.toml"

    return write


def test_the_forecast_follows_the_winner_unless_another_is_named(template):
    result = run(seasonal(48))
    assert result.forecast["forecast"].equals(result.forecast[facts(result)["recommended"]])
    named = run(seasonal(48), template=template('forecast_method = "MA3"')).forecast
    assert named["forecast"].equals(named["MA3"])


def test_a_falling_series_stops_at_zero_unless_told_otherwise(template):
    falling = range(240, 0, -10)
    floored = run(falling).forecast
    assert list(floored["forecast"]) == pytest.approx([0] * 12)
    assert (floored.iloc[:, 2:].min() >= 0).all()
    free = run(falling, template=template('floor_at_zero = "No"')).forecast
    assert list(free["forecast"]) == pytest.approx(list(range(0, -120, -10)))
    assert run(range(200, -40, -10)).forecast["forecast"].iloc[0] == pytest.approx(-40)


def test_the_bias_adjustment_is_off_by_default(template):
    values = [100] * 24 + [110] * 12
    assert set(run(values, methods="Baseline").forecast["forecast"]) == {110}
    adjusted = run(values, methods="Baseline", template=template("bias_adjustment = true"))
    assert set(adjusted.forecast["forecast"]) == {120}


def test_the_range_by_hand():
    values = 100 + np.random.default_rng(2).normal(size=20).cumsum()
    shown = run(values, "yearly", methods="Baseline").forecast
    moved = [np.mean((values[lag:] - values[:-lag]) ** 2) for lag in (1, 2, 3)]
    history = np.maximum.accumulate(moved)
    test = np.mean((values[-3:] - values[-4]) ** 2) * history / moved[1]
    reach = stats.t.ppf(0.9, 12) * np.sqrt((history + test) / 2)
    np.testing.assert_allclose(shown["high"], values[-1] + reach)
    np.testing.assert_allclose(shown["low"], values[-1] - reach)


@pytest.mark.parametrize("length", [36, 84])
def test_the_range_covers_about_four_fifths_of_simulated_outcomes(length):
    random = np.random.default_rng(0)
    walks = np.exp(random.normal(0, 0.02, (300, length + 12)).cumsum(axis=1))
    values = np.array([seasonal(length + 12, seed) for seed in range(300)]) * walks
    shown = hindsheet.backtest(long_frame({f"s{at}": row[:length] for at, row in enumerate(values)})).forecast
    outcomes = values[:, length:].ravel()
    assert 0.75 < ((shown["low"] <= outcomes) & (outcomes <= shown["high"])).mean() < 0.9


@pytest.mark.parametrize(("start", "to_date", "ahead"), [(1, 3, 9), (4, 0, 12), (7, 9, 3)])
def test_the_landing_is_actuals_to_date_plus_the_rest(tmp_path, template, start, to_date, ahead):
    values = seasonal(39)
    result = run(values, template=template(f"fiscal_year_start = {start}"))
    expected = values[39 - to_date :].sum() + result.forecast["forecast"][:ahead].sum()
    assert Book(built(result, tmp_path / "out.xlsx"))["Year_Landing"] == pytest.approx(expected)


def test_a_horizon_short_of_the_year_end_gives_no_landing():
    assert "build with --horizon 9." in run(seasonal(39), horizon=4).verdict[-1]


def test_a_lead_over_blend_is_judged_by_a_paired_t_test():
    said = set()
    for seed in range(12):
        result = run(seasonal(48, seed))
        shown, winner = result.holdout, facts(result)["recommended"]
        gains = abs(shown["actual"] - shown["Blend"]) - abs(shown["actual"] - shown[winner])
        if "It ties" not in result.verdict[1] and winner != "Blend":
            is_noise = stats.ttest_1samp(gains, 0, alternative="greater").pvalue > 0.025
            assert ("within noise, so Blend is the safer choice" in result.verdict[1]) == is_noise
            said.add(is_noise)
    assert said == {True, False}


def test_a_real_lead_and_a_naive_winner_are_said():
    assert "Its lead over Blend is larger than noise" in run(range(100, 460, 10)).verdict[1]
    assert "Nothing beats the naive method Seasonal" in run(np.tile(seasonal(12), 3)).verdict[1]


def test_a_compared_column_is_scored_but_never_recommended():
    values = seasonal(36)
    result = hindsheet.backtest(frame_of(values, Budget=values + 1), compare=["Budget"])
    assert facts(result)["scores"]["Budget"]["Bias"] == pytest.approx(1)
    assert facts(result)["recommended"] == facts(run(values))["recommended"]
    assert "Budget was closer than" in " ".join(result.verdict)


def test_a_compared_column_with_a_hole_is_not_scored_on_fewer_periods():
    budget = pd.Series(seasonal(36, 1)).mask(np.arange(36) == 30)
    result = hindsheet.backtest(frame_of(seasonal(36), Budget=budget), compare="Budget")
    assert facts(result)["scores"]["Budget"]["MAE"] is None
    assert "Budget covers 11 of the 12 test periods" in " ".join(result.verdict)


def test_accuracy_by_lag_matches_rolling_by_hand(tmp_path):
    values = seasonal(48, 9)
    book = Book(built(run(values), tmp_path / "out.xlsx"))
    misses = np.full((8, 12, 12), np.nan)
    for at, method in enumerate(textbook.METHODS.values()):
        for origin in range(12):
            actual = values[36 + origin :]
            misses[at, origin, : len(actual)] = 100 * abs(
                method(values[: 36 + origin], len(actual), 12) / actual - 1
            )
    table = book.table("Lag_Table")
    assert table["Forecasts"] == list(range(12, 0, -1))
    np.testing.assert_allclose([table[name] for name in textbook.METHODS], np.nanmean(misses, axis=1), 1e-9)
    wins = next(row for row in book.workbook["Accuracy_By_Lag"].values if row[0] == "Times it won")
    assert list(wins[2:10]) == list(
        np.bincount(np.nanmean(misses, axis=2).round(9).argmin(axis=0), minlength=8)
    )
