"""Series that are totals of other series, which must not be counted twice."""

import numpy as np

from hindsheet.reading import words
from hindsheet.reading.tables.table import Floats, Labels, Mask

_SMALL = 200
"""Up to this many series, a total may be off by rounding; among more, so loose a match would be chance."""


def find_totals(labels: list[Labels], sums: Floats, trust_labels: bool) -> Mask:
    """Which series are totals: those named so that add up, and with `trust_labels` those named plainly so."""
    suspect = np.logical_or.reduce([_suspects(key) for key in labels])
    if not suspect.any() or (~suspect).sum() < (1 if trust_labels else 2):
        return np.zeros(len(sums), bool)
    totals: Mask = suspect & _said_plainly(labels) & trust_labels
    if suspect.sum() == 1 and sums.min() >= 0 and sums[suspect][0] < sums.max():
        totals[:] = False  # a customer or brand that happens to be called Total
    running = np.concatenate([[0.0], np.cumsum(np.where(suspect, 0.0, sums))])
    for at in np.flatnonzero(suspect & ~totals)[: 5 * _SMALL].tolist():
        above, below = running[at] - running[:at], running[at + 2 :] - running[at]
        totals[at] = _adds_up(sums[at], np.concatenate([above, below, running[-1:]]), len(sums))
    return totals | _headings(sums, totals) if trust_labels else totals


def find_overlap(names: list[str], sums: Floats, kept: Mask) -> str | None:
    """A series that is no plain total but seems to include others, so that adding all would count twice."""
    spots = np.flatnonzero(kept)
    largest = int(spots[np.abs(sums[spots]).argmax()])
    all_the_rest = len(spots) > 3 and _adds_up(2 * sums[largest], sums[spots].sum(keepdims=True), _SMALL + 1)
    if all_the_rest or may_be_total(names[largest]):
        return names[largest]
    return next((names[at] for at in spots[:_SMALL].tolist() if words.AGGREGATE.within(names[at])), None)


def may_be_total(text: str) -> bool:
    """A quick look before the slower, exact one: there can be a hundred thousand labels."""
    lowered = text.lower()
    hinted = any(
        stem in lowered for stem in ("tot", "tou", "tod", "sum", "som", "all", "esamt", "ergebnis", "razem")
    )
    return hinted and (words.TOTAL.within(text) or words.means_all(text))


def _suspects(key: Labels) -> Mask:
    suspect = key.where(lambda text: not text or may_be_total(text))
    return suspect & ~suspect.all()


def _said_plainly(labels: list[Labels]) -> Mask:
    """`Total` alone, or `North Total` where North is another label."""
    known = {words.plain(text) for key in labels for text in key.texts} | {""}

    def plainly(text: str) -> bool:
        return may_be_total(text) and words.TOTAL.within(text) and words.TOTAL.without(text) in known

    return np.asarray(np.logical_or.reduce([_suspects(key) & key.where(plainly) for key in labels]))


def _adds_up(total: float, runs: Floats, count: int) -> bool:
    return bool(total) and bool(
        np.any(np.abs(runs - total) <= abs(total) * (1e-3 if count <= _SMALL else 1e-9))
    )


def _headings(sums: Floats, totals: Mask) -> Mask:
    """A compact pivot table puts each subtotal above its parts, unmarked. Its grand total gives them away."""
    headings = np.zeros(len(sums), bool)
    parts = sums[:-1]
    if totals.sum() != 1 or not totals[-1] or len(sums) > 25 * _SMALL or parts.sum() < 1.5 * sums[-1]:
        return headings
    depth = round(parts.sum() / sums[-1]) if sums[-1] > 0 else 0
    stack: list[float] = []
    for at, amount in enumerate(parts.tolist()):
        if len(stack) < depth - 1:
            headings[at] = True
            stack.append(amount)
            continue
        stack = [left - amount for left in stack]
        while stack and abs(stack[-1]) <= 1e-9 * sums[-1]:
            stack.pop()
    return headings & _adds_up(sums[-1], np.array([parts[~headings[:-1]].sum()]), 0)
