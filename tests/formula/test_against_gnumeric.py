"""Whole workbooks against a second engine, so that no stored value rests on a habit of LibreOffice's."""

import re

import numpy as np
import pandas as pd
import pytest
from support.books import built
from support.gnumeric import differences_from_gnumeric
from support.histories import PORTFOLIO, SAMPLE, frame_of, seasonal
from support.lint import lint, parts_of

import hindsheet


def days():
    dates = pd.date_range("2022-01-03", periods=150)
    noise = np.random.default_rng(3).normal(0, 4, len(dates))
    return pd.DataFrame({"Date": dates, "Units": np.round(60 + 9 * (dates.day_of_week > 4) + noise)})


CASES = {
    "sample": (SAMPLE, {}),
    "portfolio": (PORTFOLIO, {"compare": "Budget"}),
    "days": (days(), {}),
    "gaps and zeros": (frame_of([3, 0, 0, 5, None, 0, 2, 0, 0, 7, 0, None, 0, 4, 0, 1, 0, 0]), {}),
    "one method": (SAMPLE, {"methods": ["ETS"]}),
    "one of everything": (frame_of(seasonal(8)), {"methods": ["Linear"], "holdout": 1, "horizon": 1}),
    "flat, one method": (frame_of([5] * 20), {"methods": ["Baseline"]}),
}


@pytest.mark.parametrize("case", CASES)
def test_stored_values_equal_gnumerics(case, gnumeric, tmp_path):
    source, options = CASES[case]
    path = built(hindsheet.backtest(source, **options), tmp_path / "book.xlsx")
    assert lint(parts_of(path)) == []
    verification = differences_from_gnumeric(path, tmp_path)
    assert verification.checked > 100
    assert list(map(str, verification.differences[:10])) == []


def test_the_lint_catches_an_array_of_one_cell(tmp_path):
    parts = parts_of(built(hindsheet.backtest(SAMPLE, methods=["ETS"]), tmp_path / "book.xlsx"))
    bare = {name: re.sub(r"IF\(\{1\},([^()]*)\)", r"\1", text) for name, text in parts.items()}
    assert lint(bare) == ["array of one cell"]


def test_a_name_like_a_reference_stays_text_in_charts(tmp_path):
    frame = frame_of(seasonal(12), name="Sales!Q1").assign(**{"Plan!B2": 100.0})
    parts = parts_of(built(hindsheet.backtest(frame, compare="Plan!B2"), tmp_path / "book.xlsx"))
    charts = "".join(text for name, text in parts.items() if name.startswith("xl/charts/"))
    assert "<a:t>Sales!Q1</a:t>" in charts
    assert not re.search("<c:f>(Sales!Q1|Plan!B2)", charts)
