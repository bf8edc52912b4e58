"""The effects, taken out of the past in turn and put back in the future. To add one, add its record."""

from hindsheet.formula.expressions import Column, Expr
from hindsheet.formula.functions import IF
from hindsheet.model.effects.effect import Effect, Size
from hindsheet.model.effects.season import Season, measure_season
from hindsheet.model.shape import Shape
from hindsheet.model.window import Window
from hindsheet.model.workings import Workings, where_known

EFFECTS = (Effect("Season", measure_season, lambda shape: shape.season > 1),)


class Effects:
    def __init__(self, shape: Shape, window: Window, work: Workings) -> None:
        self._window = window
        self.sizes: dict[str, Size] = {}
        self.season: Season | None = None
        self.adjusted = window.actual
        """The actuals with every effect taken out."""
        self.seasonal: Column = window.actual
        """The same with the season left in, for a method that follows the season itself."""
        for effect in EFFECTS:
            if effect.applies(shape):
                size = self.sizes[effect.name] = effect.measure(shape, window, self.adjusted, work)
                if isinstance(size, Season):
                    self.season, self.seasonal = size, self.adjusted
                rest = where_known(self.adjusted, window.without(self.adjusted, size.past))
                self.adjusted = work.column(window.frame, f"{effect.name} taken out", rest)

    def put_back(self, forecast: Expr, *, season: bool = True) -> Expr:
        for size in reversed(self.sizes.values()):
            if season or size is not self.season:
                forecast = self._window.with_(forecast, size.future)
        return forecast

    @property
    def scale(self) -> Expr | float:
        """How much larger than usual each period to forecast is, where the effects are ratios."""
        return IF(self._window.is_ratio, self.season.future, 1) if self.season else 1
