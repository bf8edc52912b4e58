"""Label columns that mark unlike amounts, which must never be added: units, currencies, money in and out."""

import re

import numpy as np

from hindsheet.reading import words
from hindsheet.reading.tables.numbers import QUANTITY, is_unit, read_numbers
from hindsheet.reading.tables.table import Codes, Floats, RawColumn, RawTable


class Unlike:
    """Judges the label columns beside one value. The columns hold the table's dated rows only."""

    def __init__(
        self, table: RawTable, value: RawColumn, others: list[RawColumn], transactions: bool
    ) -> None:
        self.value, self.others, self.transactions = value, others, transactions
        self.decimal = table.decimal or "."
        self.places = {name: at for at, name in enumerate(table.names)}

    def among(self, labels: list[RawColumn], add_if_unsure: bool) -> list[RawColumn]:
        few = [column for column in labels if len(column.sample.labels.texts) <= 50]
        currencies = [
            c for c in few if words.CURRENCY.within(c.name) or all(map(is_unit, c.sample.labels.texts))
        ]

        def is_unlike(column: RawColumn) -> bool:
            texts = {text.casefold() for text in column.labels.texts if text and not words.TOTAL.match(text)}
            if len(texts) < 2:
                return False
            if column in currencies:
                return not self._is_converted(column, currencies)
            measures = sum(map(words.MEASURE.match, texts)) >= max(2, len(texts) / 4)
            return measures or self._are_units(column, texts) or self._are_sides(column, texts, add_if_unsure)

        return list(filter(is_unlike, few))

    def _amounts(self, column: RawColumn) -> Floats:
        return read_numbers(column, self.decimal, str).values

    def _offset(self, column: RawColumn) -> int:
        """How many columns to the right of the value it stands."""
        return self.places.get(column.name, -2) - self.places[self.value.name]

    def _sizes_differ(self, column: RawColumn, factor: float) -> bool:
        """Whether, among transactions, a column of unknown meaning sorts the amounts into large and small."""
        if not self.transactions or words.SUBJECT.within(column.name) or words.THING.within(column.name):
            return False
        amounts, codes = self._amounts(self.value.sample), column.sample.labels.codes
        amounts, codes = amounts[amounts > 0], codes[amounts > 0]
        usual = [np.median(amounts[codes == code]) for code in np.flatnonzero(np.bincount(codes) >= 5)]
        return bool(usual and max(usual) >= factor * min(usual))

    def _are_units(self, column: RawColumn, texts: set[str]) -> bool:
        if not words.QUANTITY.within(self.value.name) and any(
            words.QUANTITY.within(other.name) for other in self.others
        ):
            return False
        known = [text for text in texts if QUANTITY.fullmatch(text.rstrip("."))]
        if words.UNIT.match(column.name) or (known and words.UNIT.within(column.name)):
            return True
        if 2 * len(known) > len(texts) and max(map(len, known)) > 1:  # S, M and L are sizes
            return True
        # In any language, a unit is a short word that follows its quantity.
        follows = self._offset(column) == 1 and max(map(len, texts)) <= 5
        money = words.MEASURE.within(self.value.name) and not words.QUANTITY.within(self.value.name)
        return follows and not money and self._sizes_differ(column, 4)

    def _are_sides(self, column: RawColumn, texts: set[str], add_if_unsure: bool) -> bool:
        """Labels for money in and money out, beside amounts that have no signs of their own."""
        header, labels = column.name, sorted(map(words.fold, texts))
        if len(labels) > 4 or (self._amounts(self.value.sample) < 0).any():
            return False
        flows = any(words.FLOW.match(text) or words.FLOW.match(re.sub("[sn]$", "", text)) for text in labels)
        paid_by = words.PAID_BY.within(header) or "cash" in labels
        if len(labels) > 2:
            return flows and not paid_by
        one_way = words.ONE_WAY.within(self.value.name) or words.QUANTITY.within(self.value.name)
        # Languages have many words for the two sides, and few for the amount that is posted.
        unsure = words.POSTED.within(self.value.name) and abs(self._offset(column)) == 1 and not add_if_unsure
        return (
            (flows and not paid_by)
            or _spells_out(header, labels)
            or "".join(labels) in ("+-", "-11", "cd", "hs")
            or (self.transactions and words.SIDE.match(header) and not one_way)
            or (unsure and not paid_by and self._sizes_differ(column, 1.5))
            or self._moves_a_balance(column)
        )

    def _moves_a_balance(self, column: RawColumn) -> bool:
        """Whether a running balance goes up by the value under one label, and down under the other."""
        own, *others = (self._amounts(c.take(slice(50))) for c in (self.value, *self.others[:8]))
        signed = np.where(column.labels.codes[:50] == column.labels.codes[0], own, -own)
        steps = [sign * signed[rows] for sign in (1, -1) for rows in (np.s_[1:], np.s_[:-1])]
        return len(own) > 5 and any(
            np.allclose(np.diff(other), step, 0, 0.011) for other in others for step in steps
        )

    def _is_converted(self, currency: RawColumn, currencies: list[RawColumn]) -> bool:
        """Whether the currency is that of another amount, which the value is a conversion of."""
        distance, amounts = _distance(currency, self.value), self._amounts(self.value.sample)

        def remoteness(amount: RawColumn) -> tuple[int, int]:
            return _distance(currency, amount), abs(self._offset(amount) - self._offset(currency))

        sources = [other for other in self.others[:8] if remoteness(other) < remoteness(self.value)]
        return (
            any(map(is_unit, re.findall(r"[^\s()\[\]_]+", self.value.name)))
            or any(_distance(other, self.value) < distance for other in currencies)
            or any(_converts(self._amounts(c.sample), amounts, currency.sample.labels.codes) for c in sources)
        )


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


def _spells_out(header: str, labels: list[str]) -> bool:
    """Whether the header names both labels, as Wn/Ma and S/H do."""
    halves = sorted(words.plain(header).split())
    return len(halves) == 2 and all(
        half.startswith(label) or label.startswith(half) for half, label in zip(halves, labels, strict=True)
    )
