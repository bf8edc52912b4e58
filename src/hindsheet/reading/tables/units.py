"""Label columns that mark unlike amounts, which must never be added: units, currencies, money in and out."""

import re

import numpy as np

from hindsheet.reading import words
from hindsheet.reading.tables.numbers import QUANTITY, is_unit, read_numbers
from hindsheet.reading.tables.table import Codes, Floats, RawColumn


def unlike_labels(
    labels: list[RawColumn], numeric: list[RawColumn], value: RawColumn, transactions: bool, decimal: str
) -> list[RawColumn]:
    few = [column for column in labels if len(column.sample.labels.texts) <= 50]
    currencies = [c for c in few if words.CURRENCY.within(c.name) or all(map(is_unit, c.sample.labels.texts))]
    of_another = not words.QUANTITY.within(value.name) and any(words.QUANTITY.within(c.name) for c in numeric)

    def amounts(column: RawColumn) -> Floats:
        return read_numbers(column.sample, decimal, str).values

    def is_sign(column: RawColumn) -> bool:
        """Whether a running balance goes up by the value under one label, and down under the other."""
        own, *others = (read_numbers(c.take(slice(50)), decimal, str).values for c in (value, *numeric[:8]))
        signed = np.where(column.labels.codes[:50] == column.labels.codes[0], own, -own)
        steps = [sign * signed[rows] for sign in (1, -1) for rows in (np.s_[1:], np.s_[:-1])]
        return len(own) > 5 and any(
            np.allclose(np.diff(other), step, 0, 0.011) for other in others for step in steps
        )

    def is_unlike(column: RawColumn) -> bool:
        texts = {text.casefold() for text in column.labels.texts if text and not words.TOTAL.match(text)}
        if len(texts) < 2:
            return False
        if column not in currencies:
            sides = _are_sides(column.name, texts, transactions) or (len(texts) == 2 and is_sign(column))
            sides = sides and not (amounts(value) < 0).any()
            measures = sum(map(words.MEASURE.match, texts)) >= max(2, len(texts) / 4)
            return sides or measures or (_are_units(column.name, texts) and not of_another)
        # The currency may be that of another amount, which the value is a conversion of.
        distance = _distance(column, value)
        return not (
            any(map(is_unit, re.findall(r"[^\s()\[\]_]+", value.name)))
            or any(_distance(other, value) < distance for other in currencies)
            or any(
                _converts(amounts(other), amounts(value), column.sample.labels.codes)
                for other in numeric[:8]
                if _distance(column, other) < distance
            )
        )

    return list(filter(is_unlike, few))


def _converts(source: Floats, target: Floats, currencies: Codes) -> bool:
    """Whether the ratio of two amounts is steady within each currency, and differs between them."""
    rows = source * target > 0
    rates, currencies = np.log(target[rows] / source[rows]), currencies[rows]
    within = max((np.ptp(rates[currencies == code]) for code in np.unique(currencies)), default=1)
    return bool(within < 0.25 and 2 * within + 0.02 < np.ptp(rates))


def _distance(currency: RawColumn, amount: RawColumn) -> int:
    """How many words their names do not share, as Converted Amount and Currency differ by one."""
    one, other = (
        set(words.MEASURE.without(words.CURRENCY.without(c.name)).split()) for c in (currency, amount)
    )
    return len(one ^ other)


def _are_units(header: str, texts: set[str]) -> bool:
    known = [text for text in texts if QUANTITY.fullmatch(text)]
    if words.UNIT.within(header):
        return bool(known) or words.UNIT.match(header)
    return 2 * len(known) > len(texts) and max(map(len, known)) > 1  # S, M and L are sizes


def _are_sides(header: str, texts: set[str], transactions: bool) -> bool:
    """Labels for money in and money out. A header such as Wn/Ma or S/H spells out both."""
    labels, halves = sorted(map(words.fold, texts)), sorted(words.plain(header).split())
    if len(labels) == 2 and (
        (
            len(halves) == 2
            and all(a.startswith(b) or b.startswith(a) for a, b in zip(labels, halves, strict=True))
        )
        or "".join(labels) in ("+-", "-11", "cd", "hs")
        or (transactions and words.SIDE.match(header))
    ):
        return True
    return (
        len(labels) <= 4
        and not words.PAID_BY.within(header)
        and any(words.FLOW.match(text) or words.FLOW.match(re.sub("[sn]$", "", text)) for text in labels)
    )
