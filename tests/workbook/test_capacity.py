from io import BytesIO
from zipfile import ZipFile

import pytest
from support.histories import PORTFOLIO

import hindsheet
from hindsheet.workbook import capacity


def test_too_many_cells_are_refused_and_the_forecast_is_still_there(monkeypatch, tmp_path):
    monkeypatch.setattr(capacity, "MOST_CELLS", 1000)
    result = hindsheet.backtest(PORTFOLIO)
    with pytest.raises(hindsheet.InputError, match=r"past 1,000\. Pass a coarser --freq.*at most \d series"):
        result.to_excel(tmp_path / "out.xlsx")
    assert list(tmp_path.iterdir()) == []
    assert result.forecast["forecast"].notna().any()


def test_building_needs_no_temporary_folder(monkeypatch, tmp_path):
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path / "absent"))
    hindsheet.backtest(PORTFOLIO).to_excel(file := BytesIO())
    assert ZipFile(file).testzip() is None
