"""The smoothing methods, which are fitted with the effects taken out, and their blend."""

from hindsheet.formula.expressions import recur
from hindsheet.formula.functions import MEDIAN
from hindsheet.model.methods.method import Forecast
from hindsheet.model.methods.smoothing import Candidates, holt_winters
from hindsheet.model.training import Training
from hindsheet.model.workings import Workings


def ets(train: Training, work: Workings) -> Forecast:
    effects = train.effects
    gamma = {"gamma": (0, 0.3)} if effects.season else {}
    run = Candidates(train, work, effects.seasonal, alpha=(0.1, 0.4, 0.9), beta=(0, 0.1), **gamma)
    return run.result(effects.put_back(holt_winters(run, 0.97, effects.season), season=False))


def theta(train: Training, work: Workings) -> Forecast:
    run = Candidates(train, work, train.effects.adjusted, alpha=(0.05, 0.15, 0.3, 0.5, 0.7, 0.95))
    drift = work.cell("Drift: half the slope", train.slope / 2)
    level = run.state("Level", train.starting_level(drift))
    expected = level.above() + drift
    recur({run.error: run.error_of(expected), level: expected + run.parameters["alpha"] * run.error})
    return run.result(train.effects.put_back(run.final(level) + drift * train.window.ahead))


def damped(train: Training, work: Workings) -> Forecast:
    run = Candidates(train, work, train.effects.adjusted, alpha=(0.1, 0.3, 0.6, 0.95), beta=(0, 0.2))
    return run.result(train.effects.put_back(holt_winters(run, 0.95)))


def blend(_train: Training, _work: Workings, *members: Forecast) -> Forecast:
    return Forecast(members[0].can_run, MEDIAN(*(member.value for member in members)))
