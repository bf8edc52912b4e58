"""Names the pattern in the winner's errors. Each test allows for how few periods there are."""

from hindsheet.formula.expressions import Cell, Column, Expr, Frame, Source
from hindsheet.formula.functions import (
    ABS,
    AND,
    AVERAGE,
    CASES,
    CORREL,
    COUNT,
    IF,
    IFERROR,
    ISNUMBER,
    LARGE,
    MEDIAN,
    MIN,
    OR,
    SLOPE,
    SQRT,
    STDEV,
    TINV,
)
from hindsheet.model.series import Series
from hindsheet.model.workings import NOT_AVAILABLE, Workings, where, where_known

RANDOM, BIAS, DIVERGING, SPIKES = "Random", "Bias", "Diverging", "Seasonal spikes"
MOST_SPIKES = 3


class Diagnosis:
    def __init__(self, series: Series, errors: Column) -> None:
        self.work = work = Workings("Scoring", "The pattern in the errors")
        self._noise = series.noise
        self.step = work.counter(errors.frame, "Test period")
        self.error = work.column(errors.frame, errors.label, errors)
        self.count = work.cell("Errors", COUNT(self.error.all), "count")
        self.mean = work.cell("Mean error", IFERROR(AVERAGE(self.error.all), 0))
        self._spread = work.cell("Standard deviation", IFERROR(STDEV(self.error.all), 0))
        pattern = CASES(
            (self.count.eq(0), NOT_AVAILABLE),
            (self._has_spikes(), SPIKES),
            (self._diverges(), DIVERGING),
            (self._is_biased(), BIAS),
            otherwise=RANDOM,
        )
        self.pattern = work.cell("Error_Pattern", pattern, "text", name="Error_Pattern")
        self.results: list[Source] = [self.pattern]

    def _false_alarms(self, pattern: str, share: float) -> Cell:
        return self.work.cell(f"Chance of seeing {pattern} in plain noise", share, "ratio")

    def _is_biased(self) -> Cell:
        margin = TINV(self._false_alarms("bias", 0.025), self.count - 1) * self._spread / SQRT(self.count)
        return self.work.cell("Biased", IFERROR(ABS(self.mean) > margin + self._noise, False), "flag")

    def _diverges(self) -> Cell:
        """The errors drift away from zero, or swing ever wider around it."""
        work, steps = self.work, self.step.all
        size = work.column(self.error.frame, "Size", where_known(self.error, ABS(self.error)))
        self.drift = work.cell("Change in the error per period", IFERROR(SLOPE(self.error.all, steps), 0))
        self.growth = work.cell("Change in its size per period", IFERROR(SLOPE(size.all, steps), 0))
        t = TINV(self._false_alarms("divergence", 0.025), self.count - 2)
        clear = work.cell(
            "Correlation with time that is clear", IFERROR(t / SQRT(self.count - 2 + t**2), 2), "ratio"
        )
        outward = AND(ABS(self.drift) > self._noise, self.growth > self._noise)
        drifts = IF(outward, ABS(CORREL(self.error.all, steps)) > clear, False)
        self.drifts = work.cell("Drifts away from zero", drifts, "flag")
        widens = work.cell(
            "Widens", IF(self.growth > self._noise, CORREL(size.all, steps) > clear, False), "flag"
        )
        return work.cell("Diverging", OR(self.drifts, widens), "flag")

    def _has_spikes(self) -> Expr:
        """One, two or three errors stand far from the rest: Grubbs's test, with that many set aside."""
        work, errors, trials = self.work, self.error.all, Frame(MOST_SPIKES)
        away = where_known(self.error, ABS(self.error - MEDIAN(errors)))
        distance = work.column(self.error.frame, "Distance from the median", away)
        aside = work.counter(trials, "Errors set aside")
        cutoff = work.column(trials, "From distance", IFERROR(LARGE(distance.all, aside) - self._noise, 0))
        rest = where(distance.all < cutoff, errors)
        left = work.column(trials, "Errors left", COUNT(rest), "count")
        centre = work.column(trials, "Their mean", IFERROR(AVERAGE(rest), 0))
        outliers = where_known(errors, where(distance.all >= cutoff, ABS(errors - centre)))
        gap = work.column(trials, "Nearest set aside", MIN(outliers))
        chance = self._false_alarms("a spike", 0.04) / self.count
        bound = TINV(chance, left - 1) * STDEV(rest) * SQRT(1 + 1 / left)
        reach = work.column(trials, "Reach of noise", IFERROR(bound, ""))
        stands_out = AND(
            4 * left >= 3 * self.count, ISNUMBER(reach), IFERROR(gap > reach + self._noise, False)
        )
        found = work.column(trials, "Spikes from distance", where(stands_out, cutoff))
        spiky = work.cell("Spikes", COUNT(found.all) > 0, "flag")
        is_spike = IF(AND(spiky, ISNUMBER(distance)), where(distance >= MIN(found.all), self.step), "")
        self.spike_steps = work.column(self.error.frame, "Is a spike", is_spike, "count")
        return spiky
