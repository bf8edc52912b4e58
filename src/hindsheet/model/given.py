"""All that the model is told about one series. A workbook wires these to cells; a batch supplies values."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from hindsheet.formula.expressions import Column, Frame
from hindsheet.model.inputs import Inputs
from hindsheet.model.shape import Shape


@dataclass(frozen=True)
class Given:
    inputs: Inputs
    number: Column
    """1, 2, 3... down the input table, whose frame the other columns of figures share."""
    actual: Column
    compared: Mapping[str, Column] = field(default_factory=dict)
    own_forecast: Column | None = None
    """A spare column for a forecast that is typed in later."""


def period_numbers(shape: Shape) -> Column:
    return Column(Frame(shape.rows), "Period", range(1, shape.rows + 1), "count")


def unfilled(shape: Shape, inputs: Inputs) -> Given:
    """Empty columns, for a batch to give each series' values to."""
    number = period_numbers(shape)
    compared = {name: Column(number.frame, name) for name in shape.compared}
    return Given(inputs, number, Column(number.frame, "Actual"), compared)
