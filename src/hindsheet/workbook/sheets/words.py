"""The verdict in plain sentences. They are formulas, so they follow the figures."""

from hindsheet.formula.expressions import Cell, Expr, expression
from hindsheet.formula.functions import ABS, AND, CASES, COUNT, IF, IFERROR, INDEX, ISNUMBER, JOIN, MAX
from hindsheet.model.forecast.spread import COVERAGE
from hindsheet.model.scoring.backtest import Contender
from hindsheet.model.workings import where, where_known
from hindsheet.reading.words import counted
from hindsheet.workbook.sheets.advice import Advice
from hindsheet.workbook.sheets.book import Book
from hindsheet.workbook.sheets.prose import phrase, rounded

REVISION_CAVEAT = "A forecast that was revised during the test period knew more than the backtest did."


class Words:
    def __init__(self, book: Book) -> None:
        self._book, self._model, self._noun = book, book.model, book.noun
        self._series, self._backtest, self._selection = book.series, book.model.backtest, book.model.selection
        self.work = book.word_work
        self.advice = Advice(book)
        self.metric_note = self.advice.ranking_note
        self.verdict = self._part("Verdict", self._verdict())
        rival, naive = (
            self._part("Against the rival", self._lead()),
            self._part("Against naive", self._naive()),
        )
        self.lead = self._part("Lead", JOIN(rival, naive))
        self.comment = self.advice.comment
        self.outlook = self._part("Outlook", JOIN(self._outlook(), " ", self.advice.why_auto))
        self.landing = self._part("Landing", self._landing())
        self.season_note = self._part("Season", self._season_note())
        self.own = [self._part("Own forecast", self._own(contender)) for contender in book.model.backtest.own]

    def periods(self, count: Expr) -> Expr:
        return JOIN(rounded(count, 0), IF(count.eq(1), f" {self._noun}", f" {self._noun}s"))

    def between(self, first: Expr, last: Expr) -> Expr:
        label = self._series.label_of
        return IF(first.eq(last), label(first), phrase("{} to {}", label(first), label(last)))

    def _part(self, label: str, words: Expr | str) -> Cell:
        return self.work.cell(label, expression(words), "text")

    def _amount(self, label: str, figure: Expr, *, signed: bool = True) -> Cell:
        """In a cell of its own, to keep the sentence's formula readable."""
        return self._part(label, IFERROR(self._book.amount(figure, signed=signed), ""))

    def _verdict(self) -> Expr:
        series, selection, mape = self._series, self._selection, self._selection.rated_score
        closest = phrase(
            "{} was the closest method over the {} held back ({}), ranked on {}. It missed by {} a {} on "
            "average{}. {}",
            selection.recommended,
            self.periods(series.test),
            self._part(
                "Test periods", where(series.test > 0, self.between(series.training + 1, series.last))
            ),
            selection.metric,
            self._amount("Mean miss", selection.scores["MAE"], signed=False),
            self._noun,
            where_known(
                mape,
                phrase(
                    ". Its {} is {}%, which rates {}", selection.rated_on, rounded(mape, 1), selection.band
                ),
            ),
            self.metric_note,
        )
        return CASES(
            (selection.has_winner, closest),
            (series.count.eq(0), "There are no actuals yet."),
            (series.obstacle.ne(""), phrase("There is no backtest. {}.", series.obstacle)),
            otherwise="None of the methods can run on these training periods.",
        )

    def _lead(self) -> Expr:
        selection = self._selection
        rival = self._part("Rival", selection.name_of(selection.rival))
        slim = IF(
            selection.rival_ties,
            phrase("It ties with {}", rival),
            phrase("Its lead over {} is within noise", rival),
        )
        real = phrase("Its lead over {} is larger than noise would explain, in this one test.", rival)
        return CASES(
            (selection.winner.eq(0), "Without a backtest, nothing shows how far to trust the forecast."),
            (selection.rival.eq(0), "No other method ran, so there is no lead to judge."),
            (selection.lead_is_real, real),
            otherwise=JOIN(slim, ": either could win next time."),
        )

    def _naive(self) -> Expr:
        selection = self._selection
        name = selection.name_of(selection.best_naive)
        own, naive = (
            INDEX(selection.ranked.all, number) for number in (selection.winner, selection.best_naive)
        )
        saved = rounded(100 * (1 - own / naive), 1)
        beats = phrase(
            " On {}, {} is {}% better than the best naive method, {}.",
            selection.metric,
            selection.recommended,
            saved,
            name,
        )
        return CASES(
            (selection.best_naive.eq(0), ""),
            (selection.beats_naive, beats),
            otherwise=phrase(" Nothing beats the naive method {} in this test.", name),
        )

    def _outlook(self) -> Expr:
        outlook, series = self._model.outlook, self._series
        first, low, high = (
            self._amount(f"First {column.label.lower()}", INDEX(column.all, 1))
            for column in (outlook.forecast, outlook.low, outlook.high)
        )
        horizon = series.shape.horizon
        total = phrase(
            " and {} over the next {}", self._amount("Total", outlook.total), counted(horizon, self._noun)
        )
        shift = self._amount("Bias", outlook.adjustment, signed=False)
        adjusted = phrase(
            " It is {} by {} a {} for its test bias.",
            IF(outlook.adjustment > 0, "lowered", "raised"),
            shift,
            self._noun,
        )
        words = phrase(
            "{}{}, fitted on all actuals, gives {} for {}{}{}.{}",
            where(
                AND(outlook.choice.is_typed, outlook.choice.typed_runs.eq(False)),
                phrase("{} cannot run here. ", series.inputs.method),
            ),
            outlook.method,
            first,
            INDEX(outlook.label.all, 1),
            where(high.ne(""), phrase(" ({}% range {} to {})", str(COVERAGE), low, high)),
            total if horizon > 1 else "",
            where(ABS(outlook.adjustment) > series.noise, adjusted),
        )
        return IF(
            outlook.chosen > 0,
            words,
            IF(
                outlook.has_ended,
                "This series has ended, so it has no forecast.",
                "There is nothing to forecast from.",
            ),
        )

    def _landing(self) -> Expr:
        landing = self._model.landing
        year = self._part("The year", self.between(landing.first, landing.last))
        total, actuals, forecast = (
            self._amount(cell.label, cell) for cell in (landing.total, landing.actuals, landing.forecast)
        )
        lands = phrase(
            "The year {} lands at {}{}.{}{}",
            year,
            total,
            IF(
                landing.first > self._series.last,
                ", all of it forecast",
                phrase(": {} of actuals and {} of forecast", actuals, forecast),
            ),
            where(
                landing.gaps > 0, phrase(" That leaves out {} with no actual.", self.periods(landing.gaps))
            ),
            where(landing.starts_late, " The history starts part-way through that year."),
        )
        needed = landing.beyond + self._series.shape.horizon
        short = phrase(
            "The year {} ends after the forecast does. For its landing, build with --horizon {}.",
            year,
            needed,
        )
        return CASES(
            (self._model.outlook.chosen.eq(0), ""), (ISNUMBER(landing.total), lands), otherwise=short
        )

    def _season_note(self) -> Expr | str:
        season = self._backtest.fit.training.effects.season
        if season is None:
            return ""
        needed = counted(2 * season.length, self._noun)
        note = f"With under {needed} of training, the smoothing methods ran without a season."
        return where(AND(self._series.test > 0, season.is_on.eq(False)), note)

    def _own(self, contender: Contender) -> Expr:
        selection, backtest, name = self._selection, self._backtest, self._book.heading_of(contender)
        covered = self.work.cell(
            f"Test periods that {name} covers",
            COUNT(where_known(backtest.actual.all, where_known(contender.forecast.all, 1))),
            "count",
        )
        own = self.work.cell("Its absolute score", selection.ranking_score(contender.scores), "either")

        def against(number: Expr) -> Expr:
            other = INDEX(selection.ranked.all, number)
            margin = self._series.tie * MAX(own, other)
            word = CASES(
                (own < other - margin, "closer than"),
                (own > other + margin, "further off than"),
                otherwise="level with",
            )
            return phrase("{} {}", word, selection.name_of(number))

        has_other_naive = AND(selection.best_naive > 0, selection.best_naive.ne(selection.winner))
        naive = where(has_other_naive, phrase(" and {}", against(selection.best_naive)))
        sheet = "its data sheet" if self._book.analysis.is_portfolio else "Forecast_Input"
        partly = phrase(
            "{} covers {} of the {} test periods. It is scored once it covers them all.",
            name,
            covered,
            backtest.count,
        )
        return CASES(
            (selection.winner.eq(0), f"{name} is not scored without a backtest."),
            (covered.eq(0), f"Fill {name} for the test periods on {sheet} to have it scored."),
            (covered < backtest.count, partly),
            (
                ISNUMBER(own),
                phrase("On {}, {} was {}{}.", selection.metric, name, against(selection.winner), naive),
            ),
            otherwise=f"{name} has no score on the ranking metric.",
        )
