"""What an effect is: something besides the level that moves the actuals, and can be measured."""

from collections.abc import Callable
from dataclasses import dataclass

from hindsheet.formula.expressions import Column, Expr
from hindsheet.model.shape import Shape
from hindsheet.model.window import Window
from hindsheet.model.workings import Workings


@dataclass(frozen=True)
class Size:
    """A ratio or an amount, as the window says."""

    past: Expr
    """In each row of the window."""
    future: Expr
    """In each period to forecast."""


@dataclass(frozen=True)
class Effect:
    name: str
    measure: Callable[[Shape, Window, Column, Workings], Size]
    """Given the window's actuals with the earlier effects taken out."""
    applies: Callable[[Shape], bool]
