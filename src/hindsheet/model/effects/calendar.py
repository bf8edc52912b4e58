"""The effects of days and weeks, as ratios over the last years: weekday, holidays and place in the year."""

from collections.abc import Callable
from dataclasses import replace

from hindsheet.formula.expressions import Column, Expr, Frame
from hindsheet.formula.functions import (
    ABS,
    AND,
    AVERAGE,
    COUNT,
    COUNTIF,
    IF,
    IFERROR,
    INDEX,
    ISNUMBER,
    JOIN,
    MATCH,
    MAX,
    MIN,
    OR,
    SLOPE,
    STDEV,
    SUM,
    SUMIF,
    shifted,
)
from hindsheet.model.effects.closed import Closed
from hindsheet.model.effects.effect import Evidence, Lending, Ratio, Size
from hindsheet.model.effects.expectation import Expectation, SlotRatios
from hindsheet.model.effects.past import Past
from hindsheet.model.effects.screening import without_spikes, without_steps
from hindsheet.model.effects.significance import (
    ROUNDING,
    agreement,
    belief,
    correlation,
    kept,
    lagged,
    persistence,
    slope_variance,
    t_of,
)
from hindsheet.model.effects.slots import Slots, place_in_season
from hindsheet.model.known import HOLIDAY_REACH
from hindsheet.model.workings import Workings, where, where_known

_NEARBY = {"daily": 28, "weekly": 4}


def expect(past: Past) -> list[Size]:
    """Starts the expectation. A steady seller's rare zeros are days that it was shut, unless they last."""
    memory, window, work = past.memory, past.window, past.memory_work
    tests = [size.at(memory.period) for size in past.sizes if isinstance(size, Closed)]
    opened = work.column(
        memory.frame, "Actual when open", where_known(memory.actual, IF(OR(*tests), "", memory.actual))
    )
    sales = where(opened.all.ne(0), opened.all)
    lately = opened.between(MAX(1, window.start - memory.start + 1), memory.length, window.frame.rows)
    few_zeros = OR(*(COUNTIF(cells, 0) < 0.1 * COUNT(cells) for cells in (opened.all, lately)))
    steady = IFERROR(AND(few_zeros, AVERAGE(sales) > 2 * STDEV(sales)), False)
    steady = work.cell("Sells steadily, so a zero is a closure", steady, "flag")
    ignored = OR(opened.eq(""), AND(steady, opened.eq(0)))
    steadied = without_steps(past, opened) if past.shape.calendar.frequency == "weekly" else opened
    past.expectation = Expectation(memory, work, steadied, ignored, past.shape.periods_per_year)

    last = MAX(where_known(window.actual.all, where(window.actual.all.ne(0), window.row.all)))
    lasting = window.length - last > past.shape.frequency.usual_test // 4
    until = past.work.cell(
        "Zeros count as closures up to row", IF(steady, IF(lasting, last, window.length), 0), "count"
    )
    return [Size(name="Shut", form=Ratio(), hides=AND(window.row <= until, window.actual.eq(0)))]


def ratio_size(past: Past, name: str, at: Callable[[Expr], Expr], in_memory: Expr) -> Size:
    """Records a ratio that depends on the period alone. Where it is small, an actual says little."""
    assert past.expectation is not None
    past.expectation.allow_for(name, in_memory)
    before, after = past.everywhere(name, at)
    return Size(name=name, form=past.expectation.form, past=before, future=after, hides=before < 0.25)


def measure_weekday(past: Past) -> list[Size]:
    """A promotion lifts some weekdays more than others, so the week has one shape with it and one without."""
    assert past.expectation is not None
    memory, length = past.memory, past.shape.season
    drivers = past.driver_ratios

    def at(period: Expr) -> Expr:
        weekday = place_in_season(period, length)
        return weekday if drivers is None else weekday + IF(drivers(period) > 1 + ROUNDING, length, 0)

    slots = Slots.of(memory, past.memory_work, "Weekday", length * (1 if drivers is None else 2), at)
    table = SlotRatios(past.expectation, slots, *past.expectation.now())
    ratio = table.drawn_to(1)

    def evidence(_: Workings) -> list[Evidence]:
        return [Evidence(Frame(1), "The busiest weekday", MAX(ratio.all), SUM(table.periods.all))]

    size = ratio_size(past, "Weekday", lambda period: slots.look_up(ratio, period, 1), slots.in_row(ratio, 1))
    return [replace(size, is_season=True, evidence=evidence)]


def measure_holidays(past: Past) -> list[Size]:
    """Against the level nearby. A holiday seen rarely is drawn toward the other holidays."""
    expectation, slots, holidays = past.expectation, past.holidays, past.known.holidays
    assert expectation is not None and slots is not None and slots.family is not None and holidays is not None
    memory, work, family, frequency = (
        past.memory,
        past.memory_work,
        slots.family,
        past.shape.calendar.frequency,
    )
    expected, scale = expectation.now()
    reach = _NEARBY[frequency]
    nearby = [SUM(memory.around(column, -reach, reach)) for column in (expectation.actual, expected)]
    local = expected * IFERROR(nearby[0] / nearby[1], scale)
    local = work.column(memory.frame, "Expected at the level nearby", local, "ratio")
    table = SlotRatios(expectation, slots, local)
    miss = SUM(ABS(expectation.actual.all - local.all)) / MAX(1, SUM(expectation.counts.all))
    noise = work.cell("Variance of a period around that level", (1.2533 * miss) ** 2, "ratio")
    periods, actual, due = (
        SUMIF(family.all, family, c.all) for c in (table.periods, table.actual, table.expected)
    )
    alike = IFERROR(1 + kept(actual / due - 1, noise * periods / due**2), 1)
    ratio = table.drawn_to(work.column(family.frame, "Ratio of all holidays", alike, "ratio"), noise)

    def evidence(work: Workings) -> list[Evidence]:
        group = work.counter(Frame(holidays.most_groups), "Holiday")
        name = IFERROR(INDEX(holidays.name.all, MATCH(group, holidays.group.all)), "")
        width, noun = 2 * HOLIDAY_REACH[frequency] + 1, past.shape.frequency.noun
        pull = IF(table.periods > 0, ABS(ratio - 1), 0)
        pull = work.column(family.frame, "Pull of the holiday slot", pull, "ratio")
        own = pull.between((group - 1) * width + 1, group * width, width)
        strongest = (group - 1) * width + MATCH(True, own >= MAX(own) - ROUNDING)
        slot = work.column(group.frame, "Its strongest slot", strongest, "count")
        after = work.column(group.frame, "Periods after it", INDEX(family.all, slot), "count")
        away = IF(ABS(after) > 1, JOIN(ABS(after), f" {noun}s"), f"the {noun}")
        name = JOIN(name, where(after.ne(0), JOIN(", ", away, IF(after < 0, " before", " after"))))
        return [Evidence(group.frame, name, INDEX(ratio.all, slot), INDEX(table.periods.all, slot))]

    size = ratio_size(
        past, "Holidays", lambda period: slots.look_up(ratio, period, 1), slots.in_row(ratio, 1)
    )
    return [replace(size, evidence=evidence)]


def measure_year(past: Past) -> list[Size]:
    """A peak seen once is believed where the periods seen twice agree, or the portfolio shows it too."""
    expectation, memory, work, slots = past.expectation, past.memory, past.memory_work, past.places_in_year
    assert expectation is not None
    expected, scale = expectation.now()
    swing = where(expected > 1e-6, expectation.actual / (expected * scale))
    swing = work.column(memory.frame, "Actual over expected", swing, "ratio")
    swing = without_spikes(past, swing, _year(past))
    expectation.restate(IF(ISNUMBER(swing), swing * expected * scale, 0))
    trust = own_trust = work.cell("Agreement of one year with the next", _agreement(past, swing), "ratio")
    borrowed = None
    if past.shared is not None:
        borrowed, follows = _borrowed(past, swing, past.shared)
        trust = work.cell("Share of its own season that is kept", MAX(trust, follows), "ratio")
        expectation.allow_for("the shared season", IF(expectation.counts.eq(1), borrowed(memory.period), 1))
        expected, scale = expectation.now()
    table = SlotRatios(expectation, slots, expected, scale)
    is_daily = past.shape.calendar.frequency == "daily"
    ratio = table.drawn_to(_around_the_year(table, slots, work) if is_daily else 1)

    def at(period: Expr) -> Expr:
        own = 1 + trust * (slots.look_up(ratio, period, 1) - 1)
        return own if borrowed is None else own * borrowed(period)

    def evidence(_: Workings) -> list[Evidence]:
        return [
            Evidence(
                Frame(1), "The peak of the year", 1 + trust * (MAX(ratio.all) - 1), SUM(table.periods.all)
            )
        ]

    name = "Time of year" if is_daily else "Season"
    past.lending = Lending(memory.start, swing, at, own_trust)
    return [
        replace(ratio_size(past, name, at, expectation.counts), is_season=not is_daily, evidence=evidence)
    ]


def _year(past: Past) -> int:
    """Rows to the same date a year on, which for days is one more than 52 weeks."""
    return past.shape.periods_per_year + (past.shape.calendar.frequency == "daily")


def _agreement(past: Past, swing: Column) -> Expr:
    memory, work = past.memory, past.memory_work
    year = _year(past)
    if memory.frame.rows <= year:
        return 0 * memory.count
    change = IFERROR(swing - shifted(swing, -year), "")
    change = work.column(memory.frame, "Change on a year earlier", change, "ratio")
    twice = work.cell("Periods seen twice", COUNT(change.all), "count")
    alike = work.cell("Their correlation", correlation(*lagged(memory, swing, year)), "ratio")
    carried = work.cell("Persistence of the change", persistence(memory, change), "ratio")
    return agreement(alike, twice, twice * (1 - carried**2) / (1 + carried**2))


def _borrowed(past: Past, swing: Column, shared: Column) -> tuple[Callable[[Expr], Expr], Expr]:
    """The portfolio's season as far as this series is noisy, unless it clearly swings more or less."""
    memory, work = past.memory, past.memory_work
    lent = work.column(
        memory.frame, "Shared season", where_known(swing, INDEX(shared.all, memory.period)), "ratio"
    )
    alike = work.cell("Correlation with the shared season", correlation(swing.all, lent.all), "ratio")
    slope = work.cell("Swing for each unit of it", IF(alike.eq(0), 0, SLOPE(swing.all, lent.all)), "ratio")
    carried = work.cell(
        "Persistence of both", persistence(memory, swing) * persistence(memory, lent), "ratio"
    )
    fresh = COUNT(lent.all) * (1 - carried) / (1 + carried)
    t = work.cell("Its standard errors from zero", t_of(alike, fresh), "ratio")
    variance = slope_variance(swing.all, lent.all, alike, fresh)
    share = IF(IFERROR(STDEV(lent.all), 0) > ROUNDING, 1 + kept(slope - 1, variance), 1)
    # A series that clearly shows a whole year of the season has no need of it.
    share *= IF(memory.length >= _year(past), 1 - alike**2, 1)
    share = work.cell("Share of it that is borrowed", share, "ratio")
    return lambda period: MAX(0.05, 1 + share * (INDEX(shared.all, period) - 1)), belief(t)


def _around_the_year(table: SlotRatios, slots: Slots, work: Workings) -> Column:
    """The ratio over the fortnight around each day, with the nearest days weighing most."""
    day, days = slots.number, slots.number.frame.rows

    def summed(column: Column, reach: int) -> Column:
        inside = SUM(column.between(MAX(1, day - reach), MIN(days, day + reach), 2 * reach + 1))
        before = IF(day <= reach, SUM(column.between(day - reach + days, days, reach)), 0)
        after = IF(day > days - reach, SUM(column.between(1, day + reach - days, reach)), 0)
        return work.column(day.frame, f"{column.label}, ±{reach} days", inside + before + after, "ratio")

    actual, expected = (summed(summed(column, 3), 4) for column in (table.actual, table.expected))
    return work.column(day.frame, "Ratio nearby", IF(expected > 1e-6, actual / expected, 1), "ratio")
