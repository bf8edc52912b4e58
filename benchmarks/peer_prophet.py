"""Prophet on daily series with holidays and drivers: tested on the last four weeks, refitted, and saved.

python benchmarks/peer_prophet.py HISTORY.csv OUT.xlsx COUNTRY DRIVER...    (columns date, series, value)

Rows with no value are the future. Prophet draws no samples for a range, which only makes it faster.
"""

import logging
import sys
from concurrent.futures import ProcessPoolExecutor
from functools import partial

import pandas as pd
from prophet import Prophet

TEST_DAYS = 28


def forecast(past, future, country, drivers):
    logging.getLogger("cmdstanpy").disabled = True
    model = Prophet(seasonality_mode="multiplicative", yearly_seasonality=True, uncertainty_samples=0)
    model.add_country_holidays(country)
    for driver in drivers:
        model.add_regressor(driver)
    return future.assign(forecast=model.fit(past).predict(future.drop(columns="y"))["yhat"].to_numpy())


def tested_and_refitted(rows, country, drivers):
    known, future = rows[rows["y"].notna()], rows[rows["y"].isna()]
    tested = forecast(known[:-TEST_DAYS], known[-TEST_DAYS:], country, drivers)
    return tested, forecast(known, future, country, drivers)


def main(source, target, country, *drivers):
    history = pd.read_csv(source, parse_dates=["date"]).rename(columns={"date": "ds", "value": "y"})
    work = partial(tested_and_refitted, country=country, drivers=drivers)
    with ProcessPoolExecutor(2) as pool:
        results = pool.map(work, [rows for _, rows in history.groupby("series")])
        tested, ahead = map(pd.concat, zip(*results, strict=True))
    scores = (tested["forecast"] - tested["y"]).abs().groupby(tested["series"]).mean().rename("MAE")
    with pd.ExcelWriter(target, engine="xlsxwriter") as book:
        for name, table in {"Backtest": tested, "Scores": scores.reset_index(), "Forecast": ahead}.items():
            table.to_excel(book, sheet_name=name, index=False)


if __name__ == "__main__":
    main(*sys.argv[1:])
