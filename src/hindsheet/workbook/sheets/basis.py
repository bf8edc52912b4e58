"""What went into the forecast besides the methods. A sentence is empty unless it applies."""

from hindsheet.formula.expressions import Cell, Expr
from hindsheet.formula.functions import ABS, AND, COUNT, IF, ISNUMBER, NOT, SUM
from hindsheet.model.workings import where
from hindsheet.workbook.sheets.book import Book
from hindsheet.workbook.sheets.prose import phrase


def basis(book: Book) -> list[Cell]:
    sentences = {
        "A method that cannot run": _cannot_run(book),
        "Bias adjustment": _bias(book),
        "Judgement": _judgement(book),
        "No season": _no_season(book),
    }
    has_forecast = book.model.outlook.chosen > 0
    return [
        book.sentence(label, where(has_forecast, words))
        for label, words in sentences.items()
        if words is not None
    ]


def _cannot_run(book: Book) -> Expr:
    choice = book.model.outlook.choice
    return where(
        AND(choice.is_typed, NOT(choice.typed_runs)),
        phrase("{} was asked for, but cannot run here.", choice.setting),
    )


def _bias(book: Book) -> Expr:
    shift = book.model.outlook.adjustment
    words = phrase(
        f"It is {{}} by {{}} a {book.noun} for the bias in the test.",
        IF(shift > 0, "lowered", "raised"),
        book.said("Bias taken off", shift, signed=False),
    )
    return where(ABS(shift) > book.series.noise, words)


def _judgement(book: Book) -> Expr | None:
    outlook, cell = book.model.outlook, book.word_work.cell
    if book.is_plain:
        return None
    moves = where(ISNUMBER(outlook.forecast.all), outlook.forecast.all - outlook.statistical.all)
    moved = where(ISNUMBER(moves), where(ABS(moves) > book.series.noise, moves))
    count = cell("Periods that overrides move", COUNT(moved), "count")
    net = SUM(moved) / count if book.series.shape.is_percentage else SUM(moved)
    net = cell("What they add", IF(count > 0, net, 0))
    size = book.said("What overrides add", net, signed=False)
    effect = IF(
        ABS(net) > book.series.noise,
        phrase("{} it by {}", IF(net > 0, "raise", "lower"), size),
        "move amounts between periods but leave its total",
    )
    return where(count > 0, phrase("Judgement: overrides in {} {}.", book.periods(count), effect))


def _no_season(book: Book) -> Expr | None:
    season = book.model.outlook.fit.training.effects.season
    if season is None:
        return None
    return where(NOT(season.is_on), "The history is too short to show a seasonal pattern.")
