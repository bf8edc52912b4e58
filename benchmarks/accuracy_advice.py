"""Whether following the advice on bias helps, on seeded made-up histories.

    python benchmarks/accuracy_advice.py

Each kind of history is forecast three ways: as built, with Bias_Adjustment on, and with all the test's bias
taken off. It counts the series whose pattern is Bias or Diverging, and those of them advised to adjust. Over
the former, it gives the next year's mean absolute error as a percentage of the error as built.
"""

import tempfile
from pathlib import Path

import numpy as np
import pandas as pd

import hindsheet

SERIES, MONTHS, HORIZON = 1000, 48, 12
TIME = np.arange(MONTHS + HORIZON)
INTO_TEST = TIME - (MONTHS - HORIZON)
LEVELS = {
    "Flat": lambda random: 0,
    "Random walk": lambda random: random.normal(0, 2, (SERIES, len(TIME))).cumsum(axis=1),
    "Step as the test opens": lambda random: 15 * (INTO_TEST >= 0),
    "Step during the test": lambda random: 15 * (random.integers(1, 6, (SERIES, 1)) <= INTO_TEST),
    "Steady rise": lambda random: 1.0 * TIME,
    "Steady fall": lambda random: -0.8 * TIME,
    "Rise that starts late": lambda random: 1.5 * np.maximum(INTO_TEST + 6, 0),
}
CARRIED = {"Auto": "", "Baseline": 'methods = ["Baseline"]', "ETS": 'methods = ["ETS"]'}


def forecast(history, settings):
    dates = pd.date_range("2020-01-01", periods=MONTHS, freq="MS")
    frame = pd.DataFrame(history.T, index=dates.rename("Month")).add_prefix("Item ").reset_index()
    with tempfile.TemporaryDirectory() as folder:
        template = Path(folder, "settings.toml")
        template.write_text(settings)
        result = hindsheet.backtest(frame.melt("Month", var_name="Item"), template=template)
    table = result.forecast.set_index("series")["forecast"]
    return result, table.groupby("series", sort=False).apply(np.asarray)[frame.columns[1:]]


def trial(values, settings):
    history, outcome = values[:, :MONTHS], values[:, MONTHS:]
    result, plain = forecast(history, settings)
    _, adjusted = forecast(history, f"bias_adjustment = true\n{settings}")
    summary = result.summary.set_index("name").loc[plain.index]
    winners = list(zip(summary.index, summary["recommended"], strict=True))
    bias = result.scores.set_index(["series", "method"]).loc[winners, "Bias"].to_numpy()
    plain, adjusted, biased = (
        np.stack(plain),
        np.stack(adjusted),
        summary["pattern"].isin(["Bias", "Diverging"]).to_numpy(),
    )
    built, advised, whole = (
        abs(outcome - figures)[biased].mean() for figures in (plain, adjusted, plain - bias[:, None])
    )
    return {
        "Patterned": biased.sum(),
        "Advised": (plain != adjusted).any(axis=1)[biased].sum(),
        "Following it": 100 * advised / built,
        "Whole bias off": 100 * whole / built,
    }


def main():
    random, rows = np.random.default_rng(0), {}
    for kind, level in LEVELS.items():
        values = 100 + level(random) + random.normal(0, 1.5, (SERIES, len(TIME)))
        rows |= {(kind, carried): trial(values, settings) for carried, settings in CARRIED.items()}
    print(pd.DataFrame(rows).T.round().to_string(float_format="{:.0f}".format))


if __name__ == "__main__":
    main()
