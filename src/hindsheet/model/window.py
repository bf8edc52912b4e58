"""The latest periods that a fit reads, their seasonal pattern, and the state that smoothing starts from."""

from hindsheet.formula.expressions import Column, Expr, Frame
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
    MIN,
    MOD,
    SLOPE,
    SUM,
    SUMIF,
    SUMPRODUCT,
    SUMSQ,
)
from hindsheet.model.series import Series
from hindsheet.model.workings import Workings, where, where_known

WINDOW_PERIODS = 96
WINDOW_SEASONS = 4


def window_length(season: int) -> int:
    return max(WINDOW_PERIODS, WINDOW_SEASONS * season)


class Window:
    """Row 1 is its oldest actual. Rows past the latest actual are empty, like gaps."""

    def __init__(self, series: Series, work: Workings, cut: Expr, latest: Expr) -> None:
        longest = window_length(series.shape.season)
        numbers = series.number.all
        self.frame = Frame(min(longest, series.shape.rows))
        oldest = MIN(series.up_to(latest, where(numbers > latest - longest, numbers)))
        self.start = work.cell("First period of the window", MAX(1, oldest), "count")
        self.length = work.cell("Rows of the window in use", MAX(1, latest - self.start + 1), "count")
        self.row = work.counter(self.frame, "Row")
        period = self.start + self.row - 1
        self.label = work.column(
            self.frame, "Period", where(period <= latest, series.label_of(period)), "text"
        )
        found = INDEX(series.actual.all, period)
        self.actual = work.column(self.frame, "Actual", where(period <= latest, where_known(found, found)))
        self.count = work.cell("Actuals in the window", COUNT(self.actual.all), "count")

        self.season = Season(series, self, work, cut) if series.shape.season > 1 else None
        self.adjusted = self.season.adjusted if self.season else self.actual
        self.slope = work.cell("Slope, season removed", IFERROR(SLOPE(self.adjusted.all, self.row.all), 0))
        settling = max(series.shape.season, 3)
        self._opening_rows = work.cell(
            "Rows that set the starting level", MIN(settling, self.length), "count"
        )
        opening = AVERAGE(self.adjusted.between(1, self._opening_rows, settling))
        self._opening_mean = work.cell("Their mean, season removed", IFERROR(opening, 0))

    def starting_level(self, slope: Expr) -> Expr:
        """The level one period before row 1, on a line with that slope through the opening rows."""
        return self._opening_mean - slope * (self._opening_rows + 1) / 2

    def seasonal_scale(self, ahead: Expr) -> Expr | float:
        """How much larger than usual that period is, where the season is a ratio."""
        season = self.season
        return IF(season.is_ratio, season.index_at(self.length + ahead), 1) if season else 1

    def with_season(self, value: Expr, ahead: Expr) -> Expr:
        return self.season.restored(value, self.length + ahead) if self.season else value


class Season:
    """Classical decomposition, with recent seasons weighing more and a noisy pattern shrunk away."""

    def __init__(self, series: Series, window: Window, work: Workings, cut: Expr) -> None:
        self.length = length = series.shape.season
        self._window, self._work = window, work
        two_seasons = AND(cut - window.start + 1 >= 2 * length, window.count > 1.5 * length)
        self.is_on = work.cell("Two seasons of data, so a season is fitted", two_seasons, "flag")
        self.is_ratio = work.cell(
            "All positive, so the season is a ratio", MIN(window.actual.all) > 0, "flag"
        )
        self._neutral = work.cell("Index that changes nothing", IF(self.is_ratio, 1, 0), "count")
        self.slot = work.column(window.frame, "Place in season", self.slot_of(window.row), "count")
        self.slots = Frame(length)
        self.slot_number = work.counter(self.slots, "Place in season")

        swing = self._swings(self._trend())
        memory = work.cell("Weight of a season against the next", 0.8, "ratio")
        age = (window.length - window.row) / length
        self._weight = work.column(window.frame, "Weight", where_known(swing, memory**age), "ratio")
        self.index = self._shrunk_indices(swing, series)
        adjusted = self._removed(window.actual, INDEX(self.index.all, self.slot))
        self.adjusted = work.column(window.frame, "Season removed", where_known(window.actual, adjusted))
        recent = SUMPRODUCT(window.actual.all, self._weight.all) / SUM(self._weight.all)
        self._recent_level = work.cell("Weighted mean of the actuals", IFERROR(recent, 0))

    def slot_of(self, row: Expr) -> Expr:
        return MOD(row - 1, self.length) + 1

    def index_at(self, row: Expr) -> Expr:
        return INDEX(self.index.all, self.slot_of(row))

    def restored(self, value: Expr, row: Expr) -> Expr:
        index = self.index_at(row)
        return IF(self.is_ratio, value * index, value + index)

    @property
    def amounts(self) -> Expr:
        """The indices as amounts to add."""
        return IF(self.is_ratio, (self.index - 1) * self._recent_level, self.index)

    def _removed(self, value: Expr, part: Expr) -> Expr:
        return IF(self.is_ratio, value / part, value - part)

    def _trend(self) -> Column:
        """A centred average over one season, carried out to both ends along its own slope."""
        window, column, frame = self._window, self._work.column, self._window.frame
        half = self.length // 2
        nearest = MEDIAN(half + 1, window.row, window.length - half)
        centre = column(
            frame, "Centre row", where(AND(self.is_on, ISNUMBER(window.actual)), nearest), "count"
        )
        # An even season has no middle row, so the two seasons around it are pooled.
        reaches = [(half, half)] if self.length % 2 else [(half, half - 1), (half - 1, half)]
        seasons = [window.actual.between(centre - back, centre + on, self.length) for back, on in reaches]
        average = column(frame, "Centred average", where_known(centre, AVERAGE(*seasons)))
        rise = INDEX(average.all, window.length) - INDEX(average.all, 1)
        drift = self._work.cell(
            "Slope of the centred average", IFERROR(rise / (window.length - 2 * half - 1), 0)
        )
        line = average + drift * (window.row - centre)
        # A ratio to a line that nears zero would blow up.
        return column(frame, "Trend", where_known(centre, IF(self.is_ratio, MAX(line, average / 2), line)))

    def _swings(self, trend: Column) -> Column:
        swing = where_known(trend, self._removed(self._window.actual, trend))
        return self._work.column(self._window.frame, "Actual against trend", swing, "either")

    def _shrunk_indices(self, swing: Column, series: Series) -> Column:
        work, rows, weight, neutral = self._work, self._window.frame, self._weight, self._neutral
        weighted = work.column(rows, "Weighted", where_known(swing, weight * swing), "either")
        slot_sums = [SUMIF(self.slot.all, self.slot_number, cells.all) for cells in (weighted, weight)]
        mean = work.column(
            self.slots, "Weighted mean", IFERROR(slot_sums[0] / slot_sums[1], neutral), "either"
        )
        effect = work.column(self.slots, "Effect", self._removed(mean, AVERAGE(mean.all)) - neutral, "either")
        miss = where_known(swing, (swing - INDEX(mean.all, self.slot)) ** 2)
        scatter = work.column(rows, "Squared scatter", miss, "variance")

        seasons = SUM(weight.all) ** 2 / SUMSQ(weight.all) / self.length
        evidence = work.cell("Seasons of evidence", IFERROR(seasons, 0), "ratio")
        variance = SUMPRODUCT(scatter.all, weight.all) / SUM(weight.all) / (evidence - 1)
        noise = work.cell(
            "Variance of an effect, from scatter alone", IF(evidence > 1, variance, 0), "variance"
        )
        signal = work.cell("Variance of the effects", SUMSQ(effect.all) / (self.length - 1), "variance")
        # Scaled by the window alone: the test periods must not reach even a rounding margin.
        rounding = series.tie**2 * IF(self.is_ratio, 1, SUMSQ(self._window.actual.all))
        real = IF(AND(evidence > 1, signal > noise + rounding), 1 - noise / signal, 0)
        trust = work.cell("Share of each effect that is kept", real, "ratio")
        # Indices flatter the history that they were fitted on, and bring their own error to the future.
        optimism = IF(trust > 0, (evidence + trust) / MAX(evidence - trust, 0.5), 1)
        self.optimism = work.cell("Variance to expect, over the variance seen", optimism, "ratio")
        return work.column(self.slots, "Seasonal index", neutral + trust * effect, "either")
