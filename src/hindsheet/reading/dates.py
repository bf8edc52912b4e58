"""Which column or columns date the rows."""

import re
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from hindsheet.errors import InputError
from hindsheet.reading import words
from hindsheet.reading.calendar import MONTHS, Calendar
from hindsheet.reading.numbers import is_missing, is_number
from hindsheet.reading.options import ReadOptions
from hindsheet.reading.periods import Periods, date_labels, no_year, one_grain, read_periods, stamp_of
from hindsheet.reading.spacing import Spacing, evenness, spacing_of, spacing_of_months
from hindsheet.reading.spelling import Stamp, parse
from hindsheet.reading.table import Codes, Column, Labels, Mask, Table, combine, fill_down, first_rows

_FINENESS = ("day", "week", "month", "period", "quarter", "year")
_NUMBERED = {
    "day": words.DAY,
    "week": words.WEEK,
    "month": words.MONTH,
    "period": words.PERIOD,
    "quarter": words.QUARTER,
}
_MOST = {"day": 31, "week": 53, "month": 12, "period": 13, "quarter": 4}


class Dates(NamedTuple):
    columns: list[Column]
    """The columns that were read; the last is the one that holds labels such as Total."""
    related: list[Column]
    """Every column of dates or parts of dates, whether read or not."""
    labels: Labels
    spacing: Spacing
    codes: Codes
    """Each row's place in `spacing.days`, or -1."""
    other_grain: Mask
    """The rows of a period longer or shorter than the rest."""


class _Candidate(NamedTuple):
    column: Column
    grain: str
    whole: bool
    """Whether the cells name their year."""


def find_dates(table: Table, options: ReadOptions, notes: list[str]) -> Dates:
    named = [table.find(name, "--date") for name in options.date]
    claimed = [table.find(name, "--value") for name in [options.value] if name] + table.columns[-1:] * bool(
        table.origins
    )
    found = [
        c for column in table.columns if column not in claimed and (c := _candidate(column, column in named))
    ]
    chosen = _choose([c for c in found if c.column in named] if named else found, named, table)
    columns = [candidate.column for candidate in chosen]
    header = columns[-1].name
    labels = _years_from_above(date_labels(columns[0])) if len(chosen) == 1 else _joined(chosen, notes)
    periods = read_periods(labels, header, options.freq, lambda row: table.place(row, columns[-1]), notes)
    if not table.origins:
        notes.append(f"The periods are from {words.listed([column.name for column in columns])}.")
    sure = [c.column for c in found if words.names_a_period(c.column.name) or not _in_figures(c.column)]
    return Dates(columns, [*columns, *sure], labels, *_placed(periods, header, options.freq))


def _in_figures(column: Column) -> bool:
    texts = [text for text in column.sample.labels.texts if not is_missing(text)]
    return 2 * sum(is_number(text) and not re.search("[a-zA-Z]", text) for text in texts) > len(texts)


def _candidate(column: Column, named: bool) -> _Candidate | None:
    """The column as periods or as parts of them, if most of its cells are."""
    sample = column.sample.labels
    counts = np.bincount(sample.codes, minlength=len(sample.texts)).tolist()
    cells = [(text, count) for text, count in zip(sample.texts, counts, strict=True) if not is_missing(text)]
    cells = [(text, count) for text, count in cells if is_number(text) or not words.TOTAL.within(text)]
    enough = sum(count for _, count in cells) / 2
    header, figures = column.name, _in_figures(column)
    if figures:
        for grain, vocabulary in _NUMBERED.items():
            fitting = sum(
                n for text, n in cells if re.fullmatch(r"\d{1,3}", text) and 1 <= int(text) <= _MOST[grain]
            )
            if vocabulary.within(header) and fitting > 1.5 * enough:
                return _Candidate(column, grain, whole=False)
        if words.YEAR.match(header) and all(re.fullmatch(r"\d\d", text) for text, _ in cells):
            return _Candidate(column, "year", whole=True)
    stamps = []
    for at, (text, count) in enumerate(cells):
        if stamp := stamp_of(text):
            stamps.append((stamp, count))
        elif at > 30 and not stamps:
            return None
    if sum(count for _, count in stamps) <= enough:
        return None
    if figures and not named and not _figures_are_dates(header, [stamp for stamp, _ in stamps], column):
        return None
    grain = min((stamp.grain for stamp, _ in stamps), key=_FINENESS.index)
    return _Candidate(column, grain, any(stamp.year for stamp, _ in stamps))


def _figures_are_dates(header: str, stamps: list[Stamp], column: Column) -> bool:
    """Amounts can look like years or serials, but they neither say so in the header nor run evenly."""
    if words.MEASURE.within(header) or words.IDENTIFIER.match(header):
        return False
    if words.names_a_period(header):
        return len({stamp.grain for stamp in stamps}) == 1 or not all(
            map(is_number, column.sample.labels.texts)
        )
    everything = [stamp_of(text) for text in column.labels.texts[:20_000]]
    days = np.unique([stamp.start() for stamp in everything if stamp and stamp.year])
    return (
        len(days) >= 3
        and len(days) >= 0.8 * len(everything)
        and evenness(days) > 0.9
        and not words.IDENTIFIER.ends(header)
    )


def _choose(found: list[_Candidate], named: list[Column], table: Table) -> list[_Candidate]:
    """One column of whole periods, or a column of years and the columns that divide them."""
    if unreadable := [column for column in named if column not in [c.column for c in found]]:
        example = next(filter(None, unreadable[0].sample.labels.texts), "")
        raise InputError(
            f"--date '{unreadable[0].name}' holds no dates that can be read, such as '{example}'."
        )
    varying = [c for c in found if len(set(c.column.sample.labels.texts) - {""}) > 1 or c.grain == "year"]
    found = varying if any(c.whole for c in varying) else found
    years = sorted(
        (c for c in found if c.whole and c.grain == "year"),
        key=lambda c: not words.YEAR.within(c.column.name),
    )
    parts = {c.grain: c for c in reversed(found) if not c.whole}
    if "month" not in parts:
        parts.pop("day", None)
    # Figures that only look like dates give way to columns that say they are.
    whole = [c for c in found if c.whole and c.grain != "year"]
    sure = [c for c in whole if words.names_a_period(c.column.name) or not _in_figures(c.column)]
    whole = sure or ([] if any(words.YEAR.within(c.column.name) for c in years) else whole)
    finest = min(
        [c.grain for c in whole] + (list(parts) if years else []), key=_FINENESS.index, default="year"
    )
    if rivals := [c for c in whole if c.grain == finest]:
        return [_one_of(rivals)]
    if years and parts:
        return [years[0], *([parts["month"]] if finest == "day" else []), parts[finest]]
    if years:
        return years[:1]
    if parts:
        column = next(iter(parts.values())).column
        raise InputError(no_year(column.name, next(filter(None, column.sample.labels.texts))))
    for column in table.columns:
        if undated := [t for t in column.sample.labels.texts if not is_number(t) and stamp_of(f"{t} 2024")]:
            raise InputError(no_year(column.name, undated[0]))
    raise InputError(
        f"No column holds dates or periods. The columns are {words.listed(table.names, 20)}. "
        "Write the periods like 2024-01-31, 2024-01 or 2024-Q1, and name their column with --date."
    )


def _one_of(rivals: list[_Candidate]) -> _Candidate:
    """Of several date columns, the only main one, or the first where all tell the same periods apart."""
    names = [c.column.name for c in rivals]
    if any(re.fullmatch(re.escape(names[0]) + r" \(\d+\)", name) for name in names):
        if len({tuple(c.column.labels.texts) for c in rivals}) > 1:
            raise InputError(
                f"The file holds tables side by side, dated by {words.listed(names)}. Pick one with --date and --value."
            )
        return rivals[0]
    main = [c for c in rivals if not words.SIDE_DATE.within(c.column.name)] or rivals
    if len(main) > 1:
        labels = [date_labels(c.column) for c in main]
        if {len(each.texts) for each in labels} != {combine([each.codes for each in labels])[0]}:
            raise InputError(f"Several columns hold dates: {words.listed(names)}. Name one with --date.")
    return main[0]


def _years_from_above(labels: Labels) -> Labels:
    """In a pivot table's outline, Jan and Qtr1 take their year from the nearest year above them."""
    stamps = [stamp_of(text) for text in labels.texts]
    is_year = np.array([bool(s and s.grain == "year") for s in stamps], bool)[labels.codes]
    is_part = np.array([bool(s and not s.year) for s in stamps], bool)[labels.codes]
    if not is_year.any() or not is_part.any():
        return labels
    years = np.where(is_part, labels.codes[fill_down(is_year)] + 1, 0)
    return _distinct_rows(
        [Labels(["", *labels.texts], years), labels], lambda *texts: " ".join(texts).strip()
    )


def _distinct_rows(parts: list[Labels], spell: Callable[..., str]) -> Labels:
    count, codes = combine([part.codes for part in parts])
    texts = [spell(*(part.at(row) for part in parts)) for row in first_rows(codes, count).tolist()]
    return Column("", np.array(texts, object), codes).labels


def _joined(chosen: list[_Candidate], notes: list[str]) -> Labels:
    """Year and month columns, and the like, as one text per row."""
    years, *parts = (candidate.column.labels for candidate in chosen)
    years = years._replace(codes=years.codes[fill_down(years.where(bool))])
    grain, header = chosen[1].grain, chosen[0].column.name
    numbered = not any(map(parse, parts[0].texts))
    fiscal = words.FISCAL.within(header) or any(s.fiscal for text in years.texts if (s := parse(text)))
    if grain == "period" and not fiscal and numbered and "13" not in parts[0].texts:
        grain = "month"
    if grain == "month" and fiscal and numbered and not words.MONTH.match(chosen[1].column.name):
        grain = "period"
    opening = _opening_month(years, parts[0]) if grain == "month" else 1
    if opening > 1:
        notes.append(
            f"Each year was read as starting in {MONTHS[opening - 1]} and named after the year it ends in."
        )

    def spell(year_text: str, part_text: str, day: str = "") -> str:
        year, number = _year(year_text), _number(part_text)
        as_written = f"{year_text} {part_text} {day}".strip()
        if not year or not number:
            return as_written if year or part_text == "" else f"{year_text} ({part_text})"
        if grain != "month":
            return f"{'FY' * (fiscal and grain != 'week')}{year} {grain[0]}{number}"
        return f"{year - (1 < opening <= number)}-{number:02}" + (f"-{day:0>2}" if day else "")

    return _distinct_rows([years, *parts], spell)


def _year(text: str) -> int:
    stamp = parse(f"FY{text}" if len(text) == 2 else text.removesuffix(".0"))
    if stamp and stamp.grain == "month" and stamp.number == (stamp.year + 1) % 100:
        return stamp.year + 1
    return stamp.year if stamp and stamp.grain == "year" else 0


def _number(text: str) -> int:
    if re.fullmatch(r"[0-9]{1,3}(\.0)?", text):
        return int(float(text))
    stamp = parse(text)
    return stamp.number if stamp and not stamp.year else 0


def _opening_month(years: Labels, months: Labels) -> int:
    """The month that starts the year, where each year's months run on past December, as Jul to Jun do."""
    count, pairs = combine([years.codes, months.codes])
    by_year: dict[str, list[int]] = {}
    for row in np.sort(first_rows(pairs, count)).tolist():
        if number := _number(months.at(row)):
            by_year.setdefault(years.at(row), []).append(number)
    run = max(by_year.values(), key=len, default=[1])
    steps = set((np.diff(run) % 12).tolist())
    return (
        {(1,): run[0], (11,): run[-1]}.get(tuple(steps), 1) if {1, 12} <= set(run) and max(run) == 12 else 1
    )


def _placed(periods: Periods, header: str, freq: str | None) -> tuple[Spacing, Codes, Mask]:
    whole = [stamp if stamp and stamp.year else None for stamp in periods.stamps]
    if not any(whole):
        raise InputError(no_year(header, next(filter(None, periods.labels.texts), "")))
    stamps, grain = one_grain(whole, freq)
    own = [stamp for stamp in stamps if stamp and stamp.grain == grain]
    thirteen = grain == "period" and any(stamp.number == 13 for stamp in own)
    days, places = np.unique([stamp.start(thirteen) for stamp in own], return_inverse=True)
    codes = np.full(len(stamps), -1, np.int32)
    codes[[bool(stamp and stamp.grain == grain) for stamp in stamps]] = places
    other = np.array([bool(stamp) for stamp in stamps]) & (codes < 0)
    prefix = "fiscal " * any(stamp.fiscal for stamp in own)
    if grain == "day":
        spacing = spacing_of(days, starts=words.START.within(header))
    elif grain == "month":
        spacing = spacing_of_months(days)
    else:
        scheme = {"week": "weeks", "period": "fiscal thirteenths" if thirteen else "fiscal months"}
        spacing = Spacing(Calendar.containing(scheme.get(grain, f"{prefix}{grain}s"), int(days[0])), days)
    return spacing, codes[periods.labels.codes], other[periods.labels.codes]
