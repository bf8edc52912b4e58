import math

import pytest


def column(cells, separator=";"):
    return [
        f"Month{separator}Sales",
        *(f'2024-{at + 1:02}{separator}"{cell}"' for at, cell in enumerate(cells)),
    ]


@pytest.mark.parametrize(
    ("cells", "values", "unit"),
    [
        (["-1.000,00 €", "2,50 €", "1.234 €"], [-1000, 2.5, 1234], "€"),
        (["($30.00)", "$1,200.50", "$ -", "-$4", "$(5)"], [-30, 1200.5, 0, -4, -5], "$"),
        (["CHF 1'234.50", "CHF 12.-", "CHF -3"], [1234.5, 12, -3], "CHF"),
        (["1\u00a0234,5", "12\u202f000", "7"], [1234.5, 12000, 7], ""),
        (["12,34,567", "1,00,000", "950"], [1234567, 100000, 950], ""),
        (["100-", "−5", "+6", "１２"], [-100, -5, 6, 12], ""),
        (["1.5E+03", "2e-2", ".5"], [1500, 0.02, 0.5], ""),
        (["12.5%", "7%", "-1%"], [12.5, 7, -1], "%"),
        (["12 kg", "7 kg", "9"], [12, 7, 9], "kg"),
        (["0,125", "1,250", "2,375"], [0.125, 1.25, 2.375], ""),
        (["987", "1.012", "1.100", "1.234", "2.000", "1.500"], [987, 1012, 1100, 1234, 2000, 1500], ""),
        (["12.5 p", "13.5 e", "14*"], [12.5, 13.5, 14], ""),
    ],
)
def test_conventions(reader, cells, values, unit):
    history = reader(column(cells))
    assert (history.values[0].tolist(), history.unit) == (values, unit)


@pytest.mark.parametrize(
    "mark", ["", ".", "..", "-", "--", "*", ":", "NA", "n/a", "NaN", "null", "#N/A", "#DIV/0!"]
)
def test_marks_for_missing_are_gaps(reader, mark):
    first, gap, last = reader(column([5, mark, 7])).values[0]
    assert (first, math.isnan(gap), last) == (5, True, 7)


@pytest.mark.parametrize(
    "cell", ["about 12", "12k", "1.2.3", "inf", "1e999", "12-15", "TRUE", "1,5", "12%", "5 CR"]
)
def test_a_bad_cell_is_named(reader, cell):
    message = reader.refusal(column(["10.5", "11.25", cell, "13.5"]))
    assert f"Row 4, column 'Sales': '{cell}'" in message


def test_two_currencies_in_a_series_are_refused(reader):
    assert "not in the same unit" in reader.refusal(column(["$10", "$11", "€12"]))


def test_the_convention_is_decided_per_column(reader):
    rows = ["Month;A;B", "2024-01;1.234,5;1,234.5", "2024-02;1.234;1.234", "2024-03;7;7"]
    assert reader(rows).values.tolist() == [[1234.5, 1234, 7], [1234.5, 1.234, 7]]


def test_three_digits_after_one_mark(reader):
    assert reader(column(["1,234", "2,345", "3,456"], ",")).values[0, 0] == 1234
    assert reader(column(["1.234", "2.345", "3.456"], ",")).values[0, 0] == 1.234
    assert "decimals or thousands" in reader.refusal(column(["1.234", "2.345", "3.456"]))
    german = ["Datum;Umsatz", "31.01.2024;1.234", "29.02.2024;2.345", "31.03.2024;3.456"]
    assert reader(german).values[0, 0] == 1234


def test_unquoted_thousands_commas_are_refused(reader):
    assert "Row 3 has more cells" in reader.refusal(
        ["Month,Sales", "2024-01,950", "2024-02,1,050", "2024-03,990"]
    )
    rows = ["Month,Sales,Note", "2024-01,950,ok", "2024-02,1,050,ok", "2024-03,990,ok"]
    assert "Row 3 has more cells" in reader.refusal(rows)


def test_one_slip_does_not_turn_thousands_into_decimals(reader):
    cells = [*(f"{amount:,}" for amount in range(1200, 2100, 95)), "12,5"]
    assert "Row 12, column 'Sales': '12,5'" in reader.refusal(column(cells, ","))
