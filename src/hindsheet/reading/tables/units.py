"""Label columns that mark unlike amounts, which must never be added: units, currencies, money in and out."""

import re

import numpy as np

from hindsheet.reading import words
from hindsheet.reading.tables.numbers import QUANTITY, is_unit, read_numbers
from hindsheet.reading.tables.table import Floats, RawColumn


def unlike_labels(
    labels: list[RawColumn], numeric: list[RawColumn], value: RawColumn, decimal: str
) -> list[RawColumn]:
    def amounts(column: RawColumn) -> Floats:
        return read_numbers(column.sample, decimal, str).values

    def is_converted(currency: RawColumn) -> bool:
        """Whether the value is in one currency, and this column gives the currency of another amount."""
        if any(map(is_unit, re.findall(r"[^\s()\[\]_]+", value.name))):
            return True
        if min(_distance(other, value) for other in currencies) < _distance(currency, value):
            return True
        for other in numeric[:8]:
            if _distance(currency, other) < _distance(currency, value):
                rates = amounts(value) / np.where(amounts(other) == 0, np.nan, amounts(other))
                each = [
                    rates[(currency.sample.labels.codes == at) & (rates > 0)]
                    for at in range(len(currency.sample.labels.texts))
                ]
                within = max((np.ptp(np.log(own)) for own in each if len(own)), default=1)
                if within < 0.25 and 2 * within + 0.02 < np.ptp(np.log(rates[rates > 0])):
                    return True
        return False

    few = [column for column in labels if len(column.sample.labels.texts) <= 50]
    currencies = [c for c in few if words.CURRENCY.within(c.name) or all(map(is_unit, c.sample.labels.texts))]
    of_another = not words.QUANTITY.within(value.name) and any(words.QUANTITY.within(c.name) for c in numeric)
    unlike = []
    for column in few:
        texts = {text.casefold() for text in column.labels.texts if text and not words.TOTAL.match(text)}
        if len(texts) > 1 and (
            not is_converted(column)
            if column in currencies
            else (_are_units(column.name, texts) and not of_another)
            or sum(map(words.MEASURE.match, texts)) >= max(2, len(texts) / 4)
            or (len(texts) == 2 and _are_sides(column.name, texts) and not (amounts(value) < 0).any())
        ):
            unlike.append(column)
    return unlike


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


def _are_sides(header: str, texts: set[str]) -> bool:
    """Two labels beside amounts that have no signs. A header such as Debit/Credit or S/H spells out both."""
    initials = sorted(word[0] for word in words.plain(header).split())
    spelt_out = sorted(words.fold(text)[0] for text in texts) == initials
    by_label = texts in ({"+", "-"}, {"c", "d"}, {"h", "s"}) or any(
        words.OUTFLOW.match(text.removesuffix("s")) for text in texts
    )
    return spelt_out or by_label or words.SIDE.match(header)
