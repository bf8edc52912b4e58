import numpy as np
import pandas as pd
import pytest

MONTHS = pd.date_range("2022-01-01", periods=24, freq="MS")


def draws(count, seed=0, periods=24):
    rng = np.random.default_rng(seed)
    return (rng.uniform(200, 900, (count, 1)) * rng.uniform(0.8, 1.2, (count, periods))).round()


def long(rows, keys=("Line",)):
    cells = [
        (month, *name.split("|"), values[at])
        for at, month in enumerate(MONTHS)
        for name, values in rows.items()
    ]
    return pd.DataFrame(cells, columns=["Month", *keys, "Amount"])


def sums(history):
    """Each subtotal as text, such as +a -b."""
    return {
        total.name: " ".join("+-"[sign < 0] + history.names[at] for at, sign in sorted(total.parts.items()))
        for total in history.subtotals
    }


a, b, c, d, e, f = draws(6)
FIXED = np.full(24, 80.0)
CASES = {
    "below": ({"a": a, "b": b, "X": a + b, "c": c, "d": d, "Y": c + d}, {"X": "+a +b", "Y": "+c +d"}),
    "above": ({"X": a + b, "a": a, "b": b, "Y": c + d, "c": c, "d": d}, {"X": "+a +b", "Y": "+c +d"}),
    "scattered": ({"X": a + b, "c": c, "a": a, "Y": c + d, "d": d, "b": b}, {"X": "+a +b", "Y": "+c +d"}),
    "a pivot with a group of one": (
        {"X": a + b, "a": a, "b": b, "Y": c, "c": c, "Z": a + b + c},
        {"X": "+a +b", "Y": "+c", "Z": "+a +b +c"},
    ),
    "the whole on top, groups below": (
        {"Z": a + b + c + d, "a": a, "b": b, "X": a + b, "c": c, "d": d, "Y": c + d},
        {"Z": "+a +b +c +d", "X": "+a +b", "Y": "+c +d"},
    ),
    "a statement in no known language": (
        {
            "a": a,
            "b": b,
            "X": a + b,
            "c": c,
            "Y": a + b - c,
            "d": d,
            "e": e,
            "V": d + e,
            "Z": a + b - c - d - e,
        },
        {"X": "+a +b", "Y": "+a +b -c", "V": "+d +e", "Z": "+a +b -c -d -e"},
    ),
    "a chain of results": (
        {"a": 9 * a, "b": b, "X": 9 * a - b, "c": c, "Y": 9 * a - b - c},
        {"X": "+a -b", "Y": "+a -b -c"},
    ),
    "a result that can be a loss": ({"a": a, "b": a[::-1], "X": a - a[::-1]}, {"X": "+a -b"}),
    "a named result": ({"a": 9 * a, "b": b, "Profit": 9 * a - b}, {"Profit": "+a -b"}),
    "a result after costs": ({"a": 9 * a, "Gider": b, "X": 9 * a - b}, {"X": "+a -Gider"}),
    "a result that gives way": ({"a": 5000 + a / 2, "b": b, "X": 5000 + a / 2 - b}, {"X": "+a -b"}),
    "a lone group": ({"X": a + b, "Costa Rica": a, "b": b}, {"X": "+Costa Rica +b"}),
    "mixed signs and fixed costs": (
        {"a": a, "r": FIXED, "b": b, "s": FIXED / 4, "c": c, "X": a - FIXED + b - FIXED / 4 - c},
        {"X": "+a -r +b -s -c"},
    ),
    "costs written as negatives": (
        {"a": a, "b": -b, "X": a - b, "c": -c, "Y": a - b - c},
        {"X": "+a +b", "Y": "+a +b +c"},
    ),
    "rounded as printed": (
        {
            "a": (a / 7).round(1),
            "b": (b / 7).round(1),
            "c": (c / 7).round(1),
            "X": ((a + b + c) / 7).round(1),
        },
        {"X": "+a +b +c"},
    ),
    "a withheld part": ({"a": np.where(np.arange(24) == 5, np.nan, a), "b": b, "X": a + b}, {"X": "+a +b"}),
    "one period off": ({"a": a, "b": b, "X": a + b + 9 * (np.arange(24) == 5)}, {}),
    "a brand called Total": ({"Total": a, "Shell": b, "BP": c}, {}),
    "constants": ({"a": FIXED, "b": 2 * FIXED, "c": 3 * FIXED}, {}),
    "copies": ({"a": a, "b": a, "c": b, "d": b, "e": FIXED, "f": a}, {}),
    "multiples": ({f"s{k}": k * a for k in range(1, 7)}, {}),
    "one family of shapes": ({f"s{k}": b + k * a for k in range(7)}, {}),
}


@pytest.mark.parametrize(("rows", "expected"), CASES.values(), ids=CASES)
@pytest.mark.parametrize("layout", ["long", "a column each"])
def test_sums_are_proved_from_the_figures(reader, rows, expected, layout):
    history = reader(long(rows) if layout == "long" else pd.DataFrame(rows, MONTHS))
    assert sums(history) == expected
    order = list(history.names)
    for total in reversed(history.subtotals):
        order.insert(total.before, total.name)
    assert order == list(rows)
    left_out = sum(rows[name].sum() for name in expected)
    assert sum(history.tie_out.left_out.values()) == pytest.approx(left_out)


def test_a_difference_forbids_a_total_and_a_group_does_not(reader):
    assert not reader(long({"Sales": 9 * a, "Rent": b, "Profit": 9 * a - b})).summable
    assert reader(long({"a": a, "b": b, "X": a + b, "c": c})).summable
    assert reader(long({"Total": a, "Shell": a + b, "BP": c})).summable
    assert not reader(long({"Total": a + b + c, "North": a, "South": b})).summable


TWO_KEYS = {"N|tea": a, "N|jam": b, "S|tea": c, "S|jam": d, "Both|tea": a + c, "Both|jam": b + d}


def test_sums_along_either_key(reader):
    frame = long(TWO_KEYS, ("Region", "Item"))
    assert sums(reader(frame)) == {"Both / tea": "+N / tea +S / tea", "Both / jam": "+N / jam +S / jam"}
    assert sums(reader(frame, series=("Region",))) == {"Both": "+N +S"}
    np.testing.assert_equal(reader(frame, series=("Item",)).values, [a + c, b + d])


def test_a_total_that_does_not_add_up_is_not_summed_with_the_rest(reader):
    rows = {"N|tea": a, "N|jam": b, "Total|tea": a + c + e, "Total|jam": b + d + f}
    assert "--series" in reader.refusal(long(rows, ("Region", "Item")), series=("Item",))


@pytest.mark.parametrize("late", "abc")
def test_a_line_that_starts_late_keeps_its_place(reader, late):
    lines = {"a": a, "b": b, "c": c}
    lines[late] = lines[late] * (np.arange(24) > 9)
    frame = long({**lines, "X": sum(lines.values()), "d": d})
    history = reader(frame[frame.Amount != 0])
    assert (history.names, sums(history)) == (list("abcd"), {"X": "+a +b +c"})


def test_a_margin_row_is_left_out(reader):
    rows = {"Sales": 9 * a, "Costs": b, "Profit": 9 * a - b, "Quote": (100 - 100 * b / 9 / a).round(1)}
    history = reader(long(rows))
    assert (history.names, sums(history)) == (["Sales", "Costs"], {"Profit": "+Sales -Costs"})


def many(values):
    ids = np.arange(len(values)).repeat(24)
    return pd.DataFrame({"unique_id": ids, "ds": np.tile(MONTHS, len(values)), "y": values.ravel()})


def test_groups_among_thousands_of_series(reader):
    groups = draws(3000).reshape(100, 30, 24)
    values = np.concatenate([groups, groups.sum(axis=1, keepdims=True)], axis=1).reshape(-1, 24)
    history = reader(many(np.vstack([values, groups.sum(axis=(0, 1))])))
    assert [len(total.parts) for total in history.subtotals] == [30] * 100 + [3000]


@pytest.mark.parametrize("count", [5, 20, 100, 3000])
@pytest.mark.parametrize(
    ("rate", "pack", "base"), [(0.05, 1, 0), (0.1, 500, 0), (0.5, 1, 0), (3, 1, 0), (0.3, 1, 50)]
)
def test_chance_makes_no_subtotal(reader, count, rate, pack, base):
    rng = np.random.default_rng(count)
    values = rng.poisson(rate, (count, 24)) * pack + base * rng.integers(1, 4, (count, 1))
    assert len(reader(many(values)).names) == count


def test_sums_that_cut_across_one_another_are_all_kept(reader):
    rows = {"a": a, "b": b, "X": a + b, "c": c, "Y": b + c}
    history = reader(long(rows))
    assert (history.names, history.summable) == (list(rows), False)
