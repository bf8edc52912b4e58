import tomllib

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support.books import Book, built
from support.histories import ROOT, SAMPLE, facts, run
from support.lint import parts_of

import hindsheet
from hindsheet import templates

DEFAULTS = tomllib.loads((ROOT / "templates/default.toml").read_text())


def test_classic_is_four_methods_by_four_metrics_in_dollars(tmp_path):
    table = Book(built(hindsheet.backtest(SAMPLE, template="classic"), tmp_path / "out.xlsx")).table(
        "Accuracy_Table"
    )
    assert list(table) == ["Metric", "Baseline", "MA3", "Linear", "ETS"]
    assert table["Metric"] == ["MAE ($)", "MAPE (%)", "RMSE ($)", "Bias ($)"]


def test_demand_puts_wape_first_but_never_crowns_a_flat_zero():
    result = hindsheet.backtest(SAMPLE, template="demand")
    assert (result.scores.columns[2], facts(result)["metric"]) == ("WAPE", "WAPE")
    assert facts(run([0, 12, 0, 0] * 9, template="demand"))["metric"] == "RMSE"


def test_a_file_states_only_what_differs_and_flags_override_it(tmp_path):
    text = 'title = "Board pack"\nholdout = 6\nhorizon = 3\nfont = "Arial"\n[colours]\nprimary = "#123456"'
    (tmp_path / "mine.toml").write_text(text, "utf-8-sig")
    result = hindsheet.backtest(SAMPLE, template=tmp_path / "mine.toml", horizon=4)
    assert (len(result.holdout), len(result.forecast)) == (6, 4)
    path = built(result, tmp_path / "out.xlsx")
    title = Book(path).workbook["Summary"]["A1"]
    assert (title.value, title.font.name, title.font.color.rgb) == (
        "Board pack: Total Revenue",
        "Arial",
        "FF123456",
    )
    assert "FFC6EFCE" in parts_of(path)["xl/styles.xml"]


@pytest.mark.parametrize(
    ("text", "words"),
    [
        (b"holdot = 6", "'holdot' is not a setting"),
        (b"[colours]\nprimary = 'navy'", "'colours.primary' must be a colour"),
        (b"colours = 3", "'colours' must be a table"),
        (b"fiscal_year_start = 13", "from 1 to 12, not 13"),
        (b"holdout = true", "'holdout' must be a whole number"),
        (b"methods = 3", "'methods' must be a list"),
        (b"bands.good = nan", "'bands.good' must be a percentage"),
        (b"bands.good = 50", "bands must rise"),
        (b"methods = ['ETS']\nforecast_method = 'MA3'", "must be among the methods"),
        (b"format_version = 3", "'format_version' must be at most 2"),
        (b"title = ", "cannot be read"),
        (b"title = '\xff'", "cannot be read"),
        (b"a = " + b"[" * 5000, "cannot be read"),
        (b"#" * 200_000, "too large"),
    ],
    ids=range(14),
)
def test_a_bad_template_is_refused_by_name(tmp_path, text, words):
    (tmp_path / "mine.toml").write_bytes(text)
    with pytest.raises(hindsheet.InputError, match=words):
        hindsheet.backtest(SAMPLE, template=tmp_path / "mine.toml")


KEYS = st.sampled_from([*DEFAULTS, *DEFAULTS["bands"], *DEFAULTS["colours"], "other"])
ANYTHING = st.recursive(
    st.booleans()
    | st.integers()
    | st.floats()
    | st.dates()
    | st.text()
    | st.sampled_from(["ETS", "Auto", "MAE"]),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(KEYS, inner, max_size=3),
    max_leaves=4,
)


@settings(derandomize=True, deadline=None, max_examples=300, database=None)
@given(st.dictionaries(KEYS, ANYTHING, min_size=1, max_size=2))
def test_any_values_give_settings_or_a_refusal_that_names_the_key(values):
    try:
        combined = templates.combine(templates.checked(values, str))
    except hindsheet.InputError as error:
        assert any(key in str(error).replace(" method,", "_method") for key in values)
    else:
        assert 1 <= combined.fiscal_year_start <= 12
