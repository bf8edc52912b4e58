"""The season: classical decomposition, with recent seasons weighing more and a noisy pattern shrunk away."""

from dataclasses import dataclass

from hindsheet.formula.expressions import Cell, Column, Expr, Frame
from hindsheet.formula.functions import (
    AND,
    AVERAGE,
    COUNT,
    IF,
    IFERROR,
    INDEX,
    ISNUMBER,
    MAX,
    MEDIAN,
    MOD,
    SUM,
    SUMIF,
    SUMPRODUCT,
    SUMSQ,
)
from hindsheet.model.effects.effect import Size
from hindsheet.model.shape import Shape
from hindsheet.model.window import Window
from hindsheet.model.workings import Workings, where, where_known


@dataclass(frozen=True)
class Season(Size):
    length: int
    is_on: Cell
    amounts: Expr
    """The indices as amounts to add, down a frame of one season that starts where the window does."""
    optimism: Cell
    """The variance to expect around the season, over the variance seen."""


def place_in_season(row: Expr, length: int) -> Expr:
    return MOD(row - 1, length) + 1


def measure_season(shape: Shape, window: Window, actual: Column, work: Workings) -> Season:
    length, rows = shape.season, window.frame
    two_seasons = AND(window.span >= 2 * length, COUNT(actual.all) > 1.5 * length)
    is_on = work.cell("Two seasons of data, so a season is fitted", two_seasons, "flag")
    place = work.column(rows, "Place in season", place_in_season(window.row, length), "count")
    trend = _trend(window, actual, is_on, length, work)
    swing = work.column(
        rows, "Actual against trend", where_known(trend, window.without(actual, trend)), "either"
    )
    memory = work.cell("Weight of a season against the next", 0.8, "ratio")
    age = (window.length - window.row) / length
    weight = work.column(rows, "Weight", where_known(swing, memory**age), "ratio")
    index, optimism = _shrunk_indices(window, swing, weight, place, length, work)
    recent = SUMPRODUCT(actual.all, weight.all) / SUM(weight.all)
    level = work.cell("Weighted mean of the actuals", IFERROR(recent, 0))
    return Season(
        past=INDEX(index.all, place),
        future=INDEX(index.all, place_in_season(window.length + window.ahead, length)),
        length=length,
        is_on=is_on,
        amounts=IF(window.is_ratio, (index - 1) * level, index),
        optimism=optimism,
    )


def _trend(window: Window, actual: Column, is_on: Cell, length: int, work: Workings) -> Column:
    """A centred average over one season, carried out to both ends along its own slope."""
    frame, half = window.frame, length // 2
    nearest = MEDIAN(half + 1, window.row, window.length - half)
    centre = work.column(frame, "Centre row", where(AND(is_on, ISNUMBER(actual)), nearest), "count")
    # An even season has no middle row, so the two seasons around it are pooled.
    reaches = [(half, half)] if length % 2 else [(half, half - 1), (half - 1, half)]
    seasons = [actual.between(centre - back, centre + on, length) for back, on in reaches]
    average = work.column(frame, "Centred average", where_known(centre, AVERAGE(*seasons)))
    rise = INDEX(average.all, window.length) - INDEX(average.all, 1)
    drift = work.cell("Slope of the centred average", IFERROR(rise / (window.length - 2 * half - 1), 0))
    line = average + drift * (window.row - centre)
    # A ratio to a line that nears zero would blow up.
    return work.column(frame, "Trend", where_known(centre, IF(window.is_ratio, MAX(line, average / 2), line)))


def _shrunk_indices(
    window: Window, swing: Column, weight: Column, place: Column, length: int, work: Workings
) -> tuple[Column, Cell]:
    rows, places, neutral = window.frame, Frame(length), window.neutral
    number = work.counter(places, "Place in season")
    weighted = work.column(rows, "Weighted", where_known(swing, weight * swing), "either")
    sums = [SUMIF(place.all, number, cells.all) for cells in (weighted, weight)]
    mean = work.column(places, "Weighted mean", IFERROR(sums[0] / sums[1], neutral), "either")
    effect = work.column(places, "Effect", window.without(mean, AVERAGE(mean.all)) - neutral, "either")
    miss = where_known(swing, (swing - INDEX(mean.all, place)) ** 2)
    scatter = work.column(rows, "Squared scatter", miss, "variance")

    seasons = SUM(weight.all) ** 2 / SUMSQ(weight.all) / length
    evidence = work.cell("Seasons of evidence", IFERROR(seasons, 0), "ratio")
    variance = SUMPRODUCT(scatter.all, weight.all) / SUM(weight.all) / (evidence - 1)
    noise = work.cell("Variance of an effect, from scatter alone", IF(evidence > 1, variance, 0), "variance")
    signal = work.cell("Variance of the effects", SUMSQ(effect.all) / (length - 1), "variance")
    # Scaled by the window alone: the test periods must not reach even a rounding margin.
    rounding = window.tie**2 * IF(window.is_ratio, 1, SUMSQ(window.actual.all))
    real = IF(AND(evidence > 1, signal > noise + rounding), 1 - noise / signal, 0)
    trust = work.cell("Share of each effect that is kept", real, "ratio")
    # Indices flatter the history that they were fitted on, and bring their own error to the future.
    flattery = IF(trust > 0, (evidence + trust) / MAX(evidence - trust, 0.5), 1)
    optimism = work.cell("Variance to expect, over the variance seen", flattery, "ratio")
    return work.column(places, "Seasonal index", neutral + trust * effect, "either"), optimism
