"""The verdict in plain sentences. They are formulas, so they follow the figures."""

from hindsheet.formula.expressions import Cell, Expr, expression
from hindsheet.formula.functions import (
    ABS,
    AND,
    CASES,
    COUNT,
    IF,
    IFERROR,
    INDEX,
    ISNUMBER,
    JOIN,
    LARGE,
    MAX,
)
from hindsheet.model.backtest import Contender
from hindsheet.model.diagnosis import BIAS, DIVERGING, MOST_SPIKES, RANDOM, SPIKES
from hindsheet.model.methods import SAFE_CHOICE
from hindsheet.model.outlook import COVERAGE
from hindsheet.model.workings import where, where_known
from hindsheet.sheets.book import Book, rounded

_FEW_ERRORS = 8


class Words:
    def __init__(self, book: Book) -> None:
        self._book, self._noun = book, book.noun
        model = book.model
        self._series, self._backtest, self._selection = model.series, model.backtest, model.selection
        self.work = book.word_work
        self.metric_note = self._part("Ranking", self._metric_note())
        self.verdict = self._part("Verdict", self._verdict())
        self.lead = self._part("Lead", JOIN(self._part("Against the rival", self._lead()), self._naive()))
        self.comment = Cell("Error_Comment", self._comment(), "text", name="Error_Comment")
        self.outlook = self._part("Outlook", self._outlook())
        self.landing = self._part("Landing", self._landing())
        self.season_note = self._part("Season", self._season_note())
        self.own = [self._part("Own forecast", self._own(contender)) for contender in book.own]

    def _part(self, label: str, words: Expr | str) -> Cell:
        return self.work.cell(label, expression(words), "text")

    def periods(self, count: Expr) -> Expr:
        return JOIN(count, IF(count.eq(1), f" {self._noun}", f" {self._noun}s"))

    def between(self, first: Expr, last: Expr) -> Expr:
        return JOIN(self._series.label_of(first), " to ", self._series.label_of(last))

    def _verdict(self) -> Expr:
        series, selection = self._series, self._selection
        mape = selection.scores["MAPE"]
        held_back = JOIN(
            self.periods(series.test), " held back (", self.between(series.training + 1, series.last), ")"
        )
        closest = JOIN(
            selection.recommended,
            " was the closest method over the ",
            held_back,
            ", ranked on ",
            selection.metric,
        )
        missed = JOIN(
            "It missed by ",
            self._book.amount(selection.scores["MAE"]),
            f" a {self._noun} on average",
            where_known(mape, JOIN(", or ", rounded(mape, 1), "%, which rates ", selection.band)),
        )
        return CASES(
            (selection.has_winner, JOIN(closest, ". ", missed, ". ", self.metric_note)),
            (series.count.eq(0), "There are no actuals yet."),
            (series.obstacle.ne(""), JOIN("There is no backtest. ", series.obstacle, ".")),
            otherwise="None of the methods can run on these training periods.",
        )

    def _metric_note(self) -> Expr:
        selection, backtest = self._selection, self._backtest
        zeros = JOIN(backtest.zeros, " of the ", backtest.count, " test actuals are zero")
        return CASES(
            (backtest.count.eq(0), ""),
            (
                AND(selection.many_zeros, selection.metric_is_typed.eq(False)),
                JOIN(zeros, f", too many for {self._series.inputs.auto_metric}, so RMSE ranks the methods."),
            ),
            (
                selection.metric_is_defined.eq(False),
                "The metric asked for is undefined here, so RMSE ranks the methods.",
            ),
            (backtest.zeros > 0, JOIN(zeros, ", and MAPE leaves them out.")),
            otherwise="",
        )

    def _lead(self) -> Expr:
        selection = self._selection
        lead = JOIN("Its lead over ", selection.name_of(selection.rival))
        return CASES(
            (selection.winner.eq(0), "Without a backtest, nothing shows how far to trust the forecast."),
            (selection.rival.eq(0), "No other method ran, so there is no lead to judge."),
            (selection.lead_is_real, JOIN(lead, " is larger than noise would explain, in this one test.")),
            (selection.rival_is_safe, JOIN(lead, f" is within noise, so {SAFE_CHOICE} is the safer choice.")),
            (selection.safe > 0, JOIN(lead, " is within noise, but a blend is the safer choice anyway.")),
            otherwise=JOIN(lead, " is within noise: either could win next time."),
        )

    def _naive(self) -> Expr:
        selection = self._selection
        name = selection.name_of(selection.best_naive)
        saved = 1 - INDEX(selection.ranked.all, selection.winner) / INDEX(
            selection.ranked.all, selection.best_naive
        )
        beats = JOIN(
            " Its ",
            selection.metric,
            " is ",
            rounded(100 * saved, 0),
            "% lower than that of the best naive method, ",
            name,
            ".",
        )
        return CASES(
            (selection.best_naive.eq(0), ""),
            (selection.beats_naive, beats),
            otherwise=JOIN(" Nothing beats the naive method ", name, ", so the others add no value here."),
        )

    def _comment(self) -> Expr:
        diagnosis, amount, noun = self._book.model.diagnosis, self._book.amount, self._noun
        low = diagnosis.mean > self._series.noise
        bias = JOIN(
            self._selection.recommended,
            IF(low, " under-forecast by ", " over-forecast by "),
            amount(diagnosis.mean),
            f" a {noun} on average. If the cause still holds, ",
            IF(low, "raise", "lower"),
            " the forecast by that amount: set Bias_Adjustment to Yes.",
        )
        diverging = JOIN(
            "The errors grow by about ",
            amount(IF(diagnosis.drifts, diagnosis.drift, diagnosis.growth)),
            f" each {noun}",
            where(
                diagnosis.drifts,
                IF(
                    diagnosis.drift > 0,
                    ", with actuals pulling above the forecast",
                    ", with actuals falling below the forecast",
                ),
            ),
            f". Look for a change of trend, trust only the nearest {noun}s, and update often.",
        )
        spikes = JOIN(
            "The errors spike in ",
            self._part("Spikes named", self._spike_labels()),
            ". Check for a known event there, and allow for it if it will recur.",
        )
        few = where(diagnosis.count < _FEW_ERRORS, " So few test periods show only a strong pattern.")
        comments = {
            RANDOM: JOIN("The errors show no clear pattern, so the forecast needs no adjustment.", few),
            BIAS: bias,
            DIVERGING: diverging,
            SPIKES: spikes,
        }
        cases = [
            (diagnosis.pattern.eq(name), self._part(f"If {name}", words)) for name, words in comments.items()
        ]
        return CASES(*cases, otherwise="There are no test errors to read.")

    def _spike_labels(self) -> Expr:
        steps, labels = self._book.model.diagnosis.spike_steps.all, self._backtest.label.all
        named = [
            IFERROR(JOIN(INDEX(labels, LARGE(steps, rank)), {1: "", 2: " and "}.get(rank, ", ")), "")
            for rank in range(MOST_SPIKES, 0, -1)
        ]
        return JOIN(*named, where(COUNT(steps) > MOST_SPIKES, ", among others"))

    def _outlook(self) -> Expr:
        outlook, series, amount = self._book.model.outlook, self._series, self._book.amount
        low, high = INDEX(outlook.low.all, 1), INDEX(outlook.high.all, 1)
        reach = JOIN(
            f" ({COVERAGE}% range ", amount(low, signed=True), " to ", amount(high, signed=True), ")"
        )
        adjusted = where(
            ABS(outlook.adjustment) > series.noise,
            JOIN(
                " Its test bias of ",
                amount(outlook.adjustment, signed=True),
                f" a {self._noun} is taken off.",
            ),
        )
        unable = where(
            AND(outlook.is_typed, outlook.typed_runs.eq(False)),
            JOIN(series.inputs.method, " cannot run here. "),
        )
        words = JOIN(
            unable,
            outlook.method,
            ", fitted on all actuals, gives ",
            amount(INDEX(outlook.forecast.all, 1), signed=True),
            " for ",
            INDEX(outlook.label.all, 1),
            where_known(high, reach),
            " and ",
            amount(outlook.total, signed=True),
            f" over the next {plural(series.shape.horizon, self._noun)}.",
            adjusted,
        )
        return IF(outlook.chosen > 0, words, "There is nothing to forecast from.")

    def _landing(self) -> Expr:
        landing, amount = self._book.model.landing, self._book.amount
        year = JOIN("The year ", self.between(landing.first, landing.last))
        parts = JOIN(
            ": ",
            amount(landing.actuals, signed=True),
            " of actuals and ",
            amount(landing.forecast, signed=True),
            " of forecast",
        )
        lands = JOIN(
            year,
            " lands at ",
            amount(landing.total, signed=True),
            IF(landing.first > self._series.last, ", all of it forecast", parts),
            ".",
            where(
                landing.gaps > 0, JOIN(" That leaves out ", self.periods(landing.gaps), " with no actual.")
            ),
            where(landing.starts_late, " The history starts part-way through that year."),
        )
        needed = landing.beyond + self._series.shape.horizon
        return CASES(
            (self._book.model.outlook.chosen.eq(0), ""),
            (ISNUMBER(landing.total), lands),
            otherwise=JOIN(
                year, " ends after the forecast does. For its landing, build with --horizon ", needed, "."
            ),
        )

    def _season_note(self) -> Expr | str:
        season = self._backtest.fit.window.season
        if season is None:
            return ""
        needed = plural(2 * season.length, self._noun)
        note = f"With under {needed} of training, the smoothing methods ran without a season."
        return where(AND(self._series.test > 0, season.is_on.eq(False)), note)

    def _own(self, contender: Contender) -> Expr:
        selection, tested = self._selection, self._backtest.count
        name = self._book.heading_of(contender)
        covered = COUNT(where_known(self._backtest.actual.all, where_known(contender.forecast.all, 1)))
        own = selection.ranking_score(contender.scores)

        def against(number: Expr) -> Expr:
            other = INDEX(selection.ranked.all, number)
            margin = self._series.tie * MAX(own, other)
            word = CASES(
                (own < other - margin, "closer than "),
                (own > other + margin, "further off than "),
                otherwise="level with ",
            )
            return JOIN(word, selection.name_of(number))

        naive = where(
            AND(selection.best_naive > 0, selection.best_naive.ne(selection.winner)),
            JOIN(" and ", against(selection.best_naive)),
        )
        return CASES(
            (selection.winner.eq(0), f"{name} is not scored without a backtest."),
            (
                covered.eq(0),
                f"Fill {name} for the test periods on "
                f"{'its data sheet' if self._book.grids else 'Forecast_Input'} to have it scored.",
            ),
            (
                ISNUMBER(own),
                JOIN("On ", selection.metric, f", {name} was ", against(selection.winner), naive, "."),
            ),
            otherwise=JOIN(
                f"{name} covers ",
                covered,
                " of the ",
                tested,
                " test periods. It is scored once it covers them all.",
            ),
        )


REVISION_CAVEAT = "A forecast that was revised during the test period knew more than the backtest did."


def plural(count: int, noun: str) -> str:
    return f"{count:,} {noun}" + ("" if count == 1 else "s")
