"""What spreadsheet cells hold, as arrays: numbers, blanks, logicals, text and errors.

Every array has the four axes named below, and broadcasts along any of them that has length 1.
"""

from collections.abc import Callable, Iterable, Sequence
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Array: TypeAlias = NDArray[Any]
Scalar: TypeAlias = float | int | bool | str | None
"""One cell in Python: None is a blank, and NaN is an error."""

ITEM, ROW, LANE, SERIES = range(4)
"""Cells of a range; rows of a column; copies of a column side by side; independent data sets."""

NUMBER, BLANK, LOGICAL, TEXT = range(4)

_ONE = (1, 1, 1, 1)


class Value:
    """`number` is what arithmetic sees: 0 for a blank, 0 or 1 for a logical, NaN for text and errors.

    `tag` tells the kinds apart, and is None where all are numbers or errors. Text is `words[tag - TEXT]`,
    so that it is compared and moved as integers. Errors are all one kind.
    """

    __slots__ = ("number", "tag", "words")

    def __init__(self, number: Array, tag: Array | None = None, words: tuple[str, ...] = ()) -> None:
        self.number = number
        self.tag = tag
        self.words = words

    @property
    def tags(self) -> Array:
        return _NUMBER_TAG if self.tag is None else self.tag

    @property
    def is_number(self) -> Array:
        known: Array = self.number == self.number
        return known if self.tag is None else known & (self.tag == NUMBER)

    @property
    def has_error(self) -> Array:
        """Whether any item of a range is one."""
        return np.asarray(self.is_error.any(ITEM, keepdims=True))

    @property
    def is_error(self) -> Array:
        unknown: Array = np.isnan(self.number)
        return unknown & (self.tags < TEXT) if self.words else unknown

    def rearranged(self, move: Callable[[Array], Array]) -> "Value":
        """The same cells, selected or reshaped by `move`."""
        if self.tag is None or self.tag.size == 1:
            return Value(move(self.number), self.tag, self.words)
        return Value(move(self.number), move(spread(self.tag, self.number.shape)), self.words)

    def without_blanks(self) -> "Value":
        """A formula that returns an empty cell shows 0."""
        if self.tag is None or not (blank := self.tag == BLANK).any():
            return self
        return Value(self.number, self.tag * ~blank, self.words)

    def numbers(self) -> Array:
        """Floats, with NaN for anything that is not a number."""
        return self.number if self.tag is None else np.where(self.tag == NUMBER, self.number, np.nan)

    def lane(self, lane: int) -> list[Scalar]:
        """The first series' cells down one lane."""
        cells: list[Scalar] = self.rearranged(lambda array: array[0, :, lane, 0]).scalars().tolist()
        return cells

    def scalars(self) -> Array:
        """An object array of Python scalars."""
        if self.number.size == 1 and self.words and (tag := self.tags.item()) >= TEXT:
            return np.full(self.number.shape, self.words[tag - TEXT], object)
        cells = self.number.astype(object)
        if self.tag is None or not self.tag.any():
            return cells
        tag = spread(self.tag if self.tag.size > 1 else self.tag.reshape(()), cells.shape)
        cells[tag == BLANK] = None
        logicals = (tag == LOGICAL) & ~np.isnan(self.number)
        cells[logicals] = (self.number[logicals] != 0).astype(object)
        cells[tag >= TEXT] = np.array(self.words, dtype=object)[tag[tag >= TEXT] - TEXT]
        return cells


_NUMBER_TAG = np.full(_ONE, NUMBER, np.int32)
_LOGICAL_TAG = np.full(_ONE, LOGICAL, np.int32)


def spread(array: Array, shape: tuple[int, ...]) -> Array:
    return array if array.shape == shape else np.broadcast_to(array, shape)


def from_scalars(cells: Iterable[Scalar], shape: tuple[int, ...] = _ONE) -> Value:
    numbers: list[float] = []
    tags: list[int] = []
    words: dict[str, int] = {}
    for cell in cells:
        if isinstance(cell, str):
            numbers.append(np.nan)
            tags.append(TEXT + words.setdefault(cell, len(words)))
        else:
            numbers.append(cell or 0.0)
            tags.append(BLANK if cell is None else LOGICAL if isinstance(cell, bool) else NUMBER)
    tag = np.array(tags, np.int32).reshape(shape) if any(tags) else None
    return Value(np.array(numbers, float).reshape(shape), tag, tuple(words))


def from_numbers(numbers: Array) -> Value:
    """Cells from a four-axis array in which NaN is an empty cell."""
    empty = np.isnan(numbers)
    return Value(np.where(empty, 0.0, numbers), empty.astype(np.int32) * BLANK)


def logical(truth: Array, error: Array | None = None) -> Value:
    number = truth.astype(float)
    if error is not None and error.any():
        number = np.where(error, np.nan, number)
    return Value(number, _LOGICAL_TAG)


def shared_words(values: Sequence[Value]) -> tuple[list[Array], tuple[str, ...]]:
    """Each value's tags, renumbered to one list of words."""
    words: tuple[str, ...] = ()
    tags = []
    for value in values:
        tag = value.tags
        if not words:
            words = value.words
        elif value.words and value.words != words:
            tag = np.where(tag >= TEXT, tag + len(words), tag)
            words += value.words
        tags.append(tag)
    return tags, words


def select(condition: Array, chosen: Value, other: Value) -> Value:
    number = np.where(condition, chosen.number, other.number)
    if chosen.tag is None and other.tag is None:
        return Value(number)
    (chosen_tag, other_tag), words = shared_words([chosen, other])
    return Value(number, np.where(condition, chosen_tag, other_tag), words)


def with_errors(value: Value, error: Array) -> Value:
    return select(error, ERROR, value) if error.any() else value


def joined(values: Sequence[Value], axis: int) -> Value:
    """The values end to end along `axis`."""
    lengths = [value.number.shape[axis] for value in values]
    common = [max(sizes) for sizes in zip(*(value.number.shape for value in values), strict=True)]

    def concatenate(arrays: Iterable[Array]) -> Array:
        shapes = ((*common[:axis], length, *common[axis + 1 :]) for length in lengths)
        return np.concatenate([spread(*pair) for pair in zip(arrays, shapes, strict=True)], axis)

    number = concatenate(value.number for value in values)
    if all(value.tag is None for value in values):
        return Value(number)
    tags, words = shared_words(values)
    return Value(number, concatenate(tags), words)


def gather(cells: Value, position: Array) -> Value:
    """The items at 1-based positions. A position outside the range gives an error."""
    inside = (position >= 1) & (position < cells.number.shape[ITEM] + 1)
    index = (position if inside.all() else np.where(inside, position, 1)).astype(np.intp) - 1
    # One flat index is several times faster than take_along_axis.
    within_item = np.arange(cells.number[:1].size).reshape(cells.number[:1].shape)
    flat = index * within_item.size + within_item
    return with_errors(cells.rearranged(lambda array: array.take(flat)), ~inside)


def cell_by_cell(function: Callable[..., Scalar], *values: Value) -> Value:
    """Apply a Python function to each cell. This is the slow path, meant for text."""
    arrays = np.broadcast_arrays(*(value.scalars() for value in values))
    cells = zip(*(array.ravel().tolist() for array in arrays), strict=True)
    results = (np.nan if any(cell != cell for cell in row) else function(*row) for row in cells)
    return from_scalars(results, arrays[0].shape)


def as_text(cell: Scalar) -> str:
    if isinstance(cell, bool):
        return "TRUE" if cell else "FALSE"
    if cell is None or isinstance(cell, str):
        return cell or ""
    return f"{cell + 0.0:.15g}"


ERROR = from_scalars([np.nan])
EMPTY = from_scalars([None])
