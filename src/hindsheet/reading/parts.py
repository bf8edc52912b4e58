"""Periods written in pieces: a year in one column or row, and its month, week or quarter in another."""

import re
from collections.abc import Callable

import numpy as np

from hindsheet.reading import words
from hindsheet.reading.calendar import MONTHS
from hindsheet.reading.spelling import parse
from hindsheet.reading.table import Column, Labels, combine, fill_down, first_rows


def years_from_above(labels: Labels) -> Labels:
    """In a pivot table's outline, Jan and Qtr1 take their year from the nearest year above them."""
    stamps = [parse(text) if len(text) < 10 else None for text in labels.texts]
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


def joined(columns: list[Column], grain: str, notes: list[str]) -> Labels:
    """Year and month columns, and the like, as one text per row."""
    years, *parts = (column.labels for column in columns)
    years = years._replace(codes=years.codes[fill_down(years.where(bool))])
    numbered = not any(map(parse, parts[0].texts))
    fiscal = words.FISCAL.within(columns[0].name) or any(
        s.fiscal for text in years.texts if (s := parse(text))
    )
    if grain == "period" and not fiscal and numbered and "13" not in parts[0].texts:
        grain = "month"
    if grain == "month" and fiscal and numbered and not words.MONTH.match(columns[1].name):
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
    if len(run) < 3 or not {1, 12} <= set(run) or steps not in ({1}, {11}):
        return 1
    return run[0] if steps == {1} else run[-1]
