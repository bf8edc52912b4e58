"""Named groups of intermediate steps, and the conventions that every part of the model shares."""

from collections.abc import Callable, Sequence
from typing import TypeVar

from hindsheet.formula.expressions import Cell, Column, Expr, Frame, Kind, Operand, Source
from hindsheet.formula.functions import AVERAGE, IF, ISNUMBER
from hindsheet.formula.values import Scalar, Value

NOT_AVAILABLE = "n/a"
AUTO, YES, NO = "Auto", "Yes", "No"

_Added = TypeVar("_Added", bound=Source)


class Workings:
    """Steps that belong together. Those that no other sheet shows go on the workings sheet for `topic`."""

    def __init__(self, topic: str, heading: str) -> None:
        self.topic = topic
        self.heading = heading
        self.steps: list[Source] = []
        self.subheadings: dict[Source, str] = {}
        self.subheading = ""
        """Of the steps that are added next."""

    def cell(
        self,
        label: str,
        content: Expr | Value | Scalar | Sequence[float],
        kind: Kind = "amount",
        *,
        name: str = "",
        lanes: int = 1,
    ) -> Cell:
        return self._add(Cell(label, content, kind, name=name, lanes=lanes))

    def column(
        self,
        frame: Frame,
        label: str,
        content: Expr | Value | Sequence[Scalar] | None = None,
        kind: Kind = "amount",
        *,
        lanes: int = 1,
    ) -> Column:
        return self._add(Column(frame, label, content, kind, lanes=lanes))

    def counter(self, frame: Frame, label: str) -> Column:
        return self.column(frame, label, range(1, frame.rows + 1), "count")

    def _add(self, step: _Added) -> _Added:
        self.steps.append(step)
        self.subheadings[step] = self.subheading
        return step


def where(test: Expr, result: Operand) -> Expr:
    """`result` where the test holds, and elsewhere an empty text, which sums and averages skip."""
    return IF(test, result, "")


def where_known(cells: Expr, result: Operand) -> Expr:
    return where(ISNUMBER(cells), result)


def mean_change(column: Column, lag: Expr, last: Expr, loss: Callable[[Expr], Expr]) -> Expr:
    """Over every two known values `lag` rows apart, up to row `last`, which must be past row `lag`."""
    later, earlier = column.between(1 + lag, last), column.between(1, last - lag)
    return AVERAGE(where(ISNUMBER(later) * ISNUMBER(earlier), loss(later - earlier)))
