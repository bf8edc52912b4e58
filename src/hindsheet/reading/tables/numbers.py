"""Cells to numbers. The decimal mark is decided for a whole column, from the shapes of its cells."""

import re
import unicodedata
from collections.abc import Callable, Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from hindsheet.errors import InputError
from hindsheet.reading.limits import MAX_MAGNITUDE
from hindsheet.reading.tables.table import Codes, Column, Floats, Labels, encode, text_of

_MISSING = re.compile(
    r"|[-–—.*?:x…]+|: [a-z]+|n\.?/?[admv]\.?|k\.a\.|nan|nat|<na>|null|none|nil|missing|tb[cd]|\\n"
    r"|\((?:na|x|d|s|blank)\)|#n/?[av]|#[a-z/9]+[!?]|#{2,}",
    re.IGNORECASE,
)
_NUMBER = re.compile(
    r"(?P<before>[^9]*?)(?P<body>(?:9(?:[9.,' ]*9)?\.?|[.,]9+)(?:[eE][-+]?9+)?)(?P<after>[^9]*)"
)
_GROUPED = {
    mark: re.compile(rf"(?:9*|9{{1,3}}(?:[{group}' ]9{{2,3}})*[{group}' ]999)(?:[{mark}]9*)?(?:[eE].*)?")
    for mark, group in (".,", ",.")
}
_LEADING_ZERO = re.compile(r"(?<![\d.,' ])0([.,])\d|^0([.,])\d", re.MULTILINE)
_CURRENCY_WORD = re.compile(
    r"USD|EUR|GBP|CHF|JPY|CNY|RMB|CAD|AUD|NZD|SEK|NOK|DKK|ISK|PLN|CZK|HUF|RON|BGN|TRY|RUB|UAH|INR|PKR|BRL|MXN"
    r"|ARS|CLP|COP|PEN|ZAR|NGN|KES|EGP|AED|SAR|QAR|ILS|SGD|HKD|TWD|KRW|THB|MYR|IDR|PHP|VND"
    r"|R|Rs\.?|Rp|RM|[Kk]r\.?|Fr\.?|zł|Kč|Ft|lei"
)
_QUANTITY = re.compile(r"k?g|t|lbs?|oz|m?l|gal|k?m|mi|[kmg]wh?|h|hrs|hours|days|pcs?|ea|units?|stk?", re.I)
_STATUS = re.compile(r" (?!bn)[bcdefprsu]{1,3}$| ?(?:\*+|\([a-z]\)|\[[a-z]\])$")  # provisional, estimated...
_SCALE = re.compile(r"k|m|mm|mn|mio|b|bn|tsd|thousands?|millions?|billions?|cr|dr", re.IGNORECASE)
_WHOLE_FRANCS = re.compile(r"(?<=9)[.,]--?$")
_TO_SHAPE = str.maketrans("012345678", "9" * 9)
_TO_ASCII = str.maketrans("−–’\n", "--' ")


class _Form(NamedTuple):
    """How cells of one shape are read. `body` is the part that holds the figures."""

    body: slice
    sign: int
    unit: str
    marks: str
    """The decimal marks under which the figures are well formed."""
    noted: bool


class Numbers(NamedTuple):
    values: Floats
    """NaN where a cell is missing or unreadable."""
    unreadable: Codes
    """The rows whose cell is neither a number nor a mark for missing."""
    units: Labels
    remark: str
    """What was assumed, as the end of a sentence about the column; empty if nothing was."""


def shape_of(text: str) -> str:
    if not text.isascii():
        text = unicodedata.normalize("NFKC", text).translate(_TO_ASCII)
    return text.translate(_TO_SHAPE)


def is_missing(text: str) -> bool:
    return _is_missing(shape_of(text))


def is_number(text: str) -> bool:
    return _form(shape_of(text)) is not None


def is_unit(text: str) -> bool:
    """Whether the text is a currency's sign or code, or a per cent sign."""
    signed = any(unicodedata.category(c) == "Sc" for c in text) and len(text) <= 4
    return signed or text == "%" or _CURRENCY_WORD.fullmatch(text) is not None


@lru_cache(maxsize=4096)
def _is_missing(shape: str) -> bool:
    return _MISSING.fullmatch(shape) is not None


@lru_cache(maxsize=4096)
def _form(shape: str) -> _Form | None:
    match = _NUMBER.fullmatch(_WHOLE_FRANCS.sub("", shape)) if len(shape) <= 128 else None
    if match is None:
        return None
    after, noted = _STATUS.subn("", match["after"])
    signs = "".join(re.findall(r"[-+()]", match["before"] + after))
    before, after = (re.sub(r"[-+()']", "", side).strip() for side in (match["before"], after))
    if before and not (is_unit(before) and (len(before) > 1 or not match["before"].isalpha())):
        return None  # R 500 is rand, but R500 is as likely an id
    spaced = match["after"].startswith(" ")
    if after and not (is_unit(after) or _SCALE.fullmatch(after) or (spaced and _QUANTITY.fullmatch(after))):
        return None
    marks = "".join(mark for mark, pattern in _GROUPED.items() if pattern.fullmatch(match["body"]))
    if not marks or signs not in ("", "+", "-", "()") or match["before"] == "R-":
        return None
    sign = -1 if signs in ("-", "()") else 1
    return _Form(slice(*match.span("body")), sign, f"{before} {after}".strip(), marks, bool(noted))


def _is_dash_for_zero(shape: str) -> bool:
    """The accounting format writes zero as a dash beside the currency sign."""
    return shape.count("-") == 1 and is_unit(shape.replace("-", "").strip())


def shown_decimal(texts: Sequence[str]) -> str | None:
    """The decimal mark that most of these cells can only be read with, if any."""
    votes = [form.marks for text in texts if (form := _form(shape_of(text))) and len(form.marks) == 1]
    if votes:
        return max(".,", key=votes.count)
    zero = _LEADING_ZERO.search("\n".join(texts))
    return (zero[1] or zero[2]) if zero else None


def read_numbers(column: Column, usual: str | None, place: Callable[[int], str]) -> Numbers:
    """Read a column. `usual` is the decimal mark where its cells show none; `place` names a row."""
    if column.typed:
        values = column.cells[column.codes].astype(np.float64, copy=False)
        no_unit = Labels([""], np.broadcast_to(np.int32(0), len(values)))
        too_large = np.flatnonzero(np.abs(values) > MAX_MAGNITUDE)
        values[too_large] = np.nan
        return Numbers(values, too_large, no_unit, "")
    cells, codes = column.distinct()
    texts = _as_ascii([cell if isinstance(cell, str) else "" for cell in cells])
    shapes, shape_codes = encode("\n".join(texts).translate(_TO_SHAPE).split("\n") if texts else [])
    forms = [_form(shape) for shape in shapes]
    mark, remark = _decimal_mark(
        texts, shapes, shape_codes, usual, lambda at: place(int(np.argmax(codes == at)))
    )

    values = np.array([np.nan if isinstance(cell, str) else cell for cell in cells], np.float64)
    bad = np.zeros(len(cells), bool)
    to_python = str.maketrans(mark, ".", ".,' ".replace(mark, ""))
    order = np.argsort(shape_codes, kind="stable")
    groups = np.split(order, np.flatnonzero(np.diff(shape_codes[order])) + 1) if cells else []
    for shape, form, members in zip(shapes, forms, groups, strict=True):
        if form and mark in form.marks:
            bodies = "\n".join([texts[member][form.body] for member in members.tolist()])
            values[members] = form.sign * np.array(bodies.translate(to_python).split("\n"), np.float64) + 0.0
        elif _is_dash_for_zero(shape):
            values[members] = 0.0
        else:
            bad[members] = not _is_missing(shape)
    bad |= np.abs(values) > MAX_MAGNITUDE
    values[bad] = np.nan
    if any(form and form.noted for form in forms):
        remark = " and ".join(
            filter(None, [remark, "has status marks beside some numbers, which were ignored"])
        )
    units, unit_codes = encode(form.unit if form else "" for form in forms)
    return Numbers(
        values[codes], np.flatnonzero(bad[codes]), Labels(units, unit_codes[shape_codes][codes]), remark
    )


def is_scale(unit: str) -> bool:
    """Whether the unit changes what the figure is worth, so that it cannot go on some cells only."""
    return any(word == "%" or _SCALE.fullmatch(word) for word in unit.split())


def _as_ascii(texts: list[str]) -> list[str]:
    joined = "|".join(texts)
    if joined.isascii() and joined.isprintable() and " " not in joined and "=" not in joined:
        return texts
    return [unicodedata.normalize("NFKC", text_of(text)).translate(_TO_ASCII) for text in texts]


class _Evidence(NamedTuple):
    votes: dict[str, int]
    """For each decimal mark, the cells that can be read with no other."""
    doubtful: dict[int, int]
    """The shapes such as 9.999, which can be read with either, and how many cells each has."""
    hundreds: int
    """The cells of three digits and no mark."""


def _evidence(shapes: list[str], shape_codes: Codes) -> _Evidence:
    votes, doubtful, hundreds = dict.fromkeys(".,", 0), {}, 0
    for at, (shape, count) in enumerate(zip(shapes, np.bincount(shape_codes).tolist(), strict=True)):
        if form := _form(shape):
            if len(form.marks) == 1:
                votes[form.marks] += count
            elif re.search("[.,]", shape[form.body]):
                doubtful[at] = count
            elif len(shape[form.body]) == 3:
                hundreds += count
    return _Evidence(votes, doubtful, hundreds)


def _decimal_mark(
    texts: list[str], shapes: list[str], shape_codes: Codes, usual: str | None, place: Callable[[int], str]
) -> tuple[str, str]:
    """The column's decimal mark, and what to tell the user about it."""
    votes, doubtful, hundreds = _evidence(shapes, shape_codes)
    mark, in_doubt = max(votes, key=votes.__getitem__), sum(doubtful.values())
    # A writer of decimals either pads every cell, as in 1.010, or trims them all, as in 987 and 1.01.
    padded = in_doubt and any(re.search(r"[.,]\d\d0(?!\d)", text) for text in texts[:1000])
    one_slip = votes[mark] == 1 and in_doubt >= 8 and padded and usual not in (None, mark)
    if not doubtful or (votes[mark] and not one_slip):
        return mark, "has decimal commas" if mark == "," else ""
    example = int(np.argmax(shape_codes == next(iter(doubtful))))
    seen = "," if "," in texts[example] else "."
    decided = usual if one_slip else shown_decimal(texts)
    if decided is None:
        decided = ".,".replace(seen, "") if hundreds and (padded or in_doubt >= 5) else usual
    if decided is None:
        raise InputError(
            f"{place(example)}: the '{seen}' in '{texts[example]}' could mark decimals or thousands, and "
            "no other cell shows which. Save the file as xlsx, or with two decimals or no thousands marks."
        )
    remark = f"was read with the '{seen}' in '{texts[example]}' marking "
    return decided, "" if decided == seen == "." else remark + (
        "decimals" if decided == seen else "thousands"
    )
