"""A new method or metric is one record: everything else follows from it."""

import pytest
from support.books import Book, built
from support.histories import facts, run

from hindsheet.formula.functions import ABS, MAX
from hindsheet.model.methods import METHODS, Forecast, Method
from hindsheet.model.scoring.metrics import METRICS, Metric
from hindsheet.model.workings import where_known


def test_a_new_method_and_metric_reach_the_result_and_the_workbook(monkeypatch, tmp_path):
    def double(train, work):
        return Forecast(train.count >= 1, work.cell("Twice the last", 2 * train.last))

    def worst(test):
        return MAX(where_known(test.actual, ABS(test.error)))

    monkeypatch.setitem(METHODS, "Double", Method("Double", double, "Twice the last value."))
    monkeypatch.setitem(METRICS, "Peak", Metric("Peak", "amount", worst, "The largest miss."))
    result = run([10] * 12 + [20] * 5 + [23])
    assert facts(result)["recommended"] == "Double"
    assert facts(result)["scores"]["Double"]["Peak"] == pytest.approx(3)
    book = Book(built(result, tmp_path / "out.xlsx"))
    assert book.table("Forecast_Table")["Double"] == [46] * 12
    assert 3 in book.table("Accuracy_Table")["Double"]
