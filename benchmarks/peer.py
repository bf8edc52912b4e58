"""What a Python user would write instead: pandas, statsforecast, and plain values saved with to_excel.

python benchmarks/peer.py HISTORY.csv OUT.xlsx      (columns unique_id, ds, y; monthly)
"""

import sys

import pandas as pd
from statsforecast import StatsForecast
from statsforecast.models import AutoETS, Naive, SeasonalNaive, Theta, WindowAverage
from utilsforecast.evaluation import evaluate
from utilsforecast.losses import bias, mae, mape, rmse


def main(source, target):
    history = pd.read_csv(source, parse_dates=["ds"])
    if "unique_id" not in history:
        history["unique_id"] = "series"
    models = [
        Naive(),
        WindowAverage(3),
        SeasonalNaive(12),
        AutoETS(season_length=12, model="AAA", damped=True),
        Theta(season_length=12),
    ]
    engine = StatsForecast(models, freq="MS", n_jobs=2 if history["unique_id"].nunique() > 1 else 1)
    tested = engine.cross_validation(df=history, h=12, n_windows=1)
    scores = evaluate(tested.drop(columns="cutoff"), metrics=[mae, mape, rmse, bias])
    forecast = engine.forecast(df=history, h=12)
    with pd.ExcelWriter(target, engine="xlsxwriter") as book:
        for name, table in {"Backtest": tested, "Scores": scores, "Forecast": forecast}.items():
            table.to_excel(book, sheet_name=name, index=False)


if __name__ == "__main__":
    main(*sys.argv[1:])
