import numpy as np
from support.histories import long_frame, seasonal

import hindsheet
from hindsheet.model.series import Series
from hindsheet.portfolio.batch import evaluate_all


def held_by(thing, seen):
    """Everything that attribute access can reach, short of taking a formula apart."""
    if id(thing) in seen or type(thing).__module__.startswith("hindsheet.formula"):
        seen[id(thing)] = thing
        return seen
    seen[id(thing)] = thing
    parts = thing.values() if isinstance(thing, dict) else thing if isinstance(thing, list | tuple) else ()
    for part in [*parts, *getattr(thing, "__dict__", {}).values()]:
        held_by(part, seen)
    return seen


def test_a_method_is_given_no_way_to_the_series():
    model = hindsheet.backtest(long_frame({"A": seasonal(40)}))._analysis.model
    held = held_by(model.backtest.fit.training, {})
    assert id(model.backtest.fit.training.window.actual) in held
    assert id(model.series.actual) not in held
    assert not any(isinstance(thing, Series) for thing in held.values())


def test_a_batch_gives_each_series_its_own_settings():
    frame = long_frame({"A": seasonal(40, 1), "B": seasonal(40, 2)})
    analysis = hindsheet.backtest(frame)._analysis
    model, inputs = analysis.model, analysis.model.series.inputs
    values = analysis.values_for(model.series.given)
    values[inputs.metric] = np.array(["Bias", "RMSE"], object)
    values[inputs.test_periods] = np.array([5.0, 9.0])
    found = evaluate_all(values, [model.selection.metric, model.series.training])
    assert list(found[model.selection.metric]) == ["Bias", "RMSE"]
    assert list(found[model.series.training]) == [35, 31]
