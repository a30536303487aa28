"""The texts that mean no value, in lower case, and the columns to be taken as written."""

import pyarrow as pa
import pyarrow.compute as pc

from tabpy_visstat.calls.options import word
from tabpy_visstat.files.hints import Hints
from tabpy_visstat.files.sheet import Cells
from tabpy_visstat.files.texts import Column, may_hold
from tabpy_visstat.tableau.syntax import unquoted

NULLS = frozenset({"", "null", "%null%", "#n/a", "#nv", "#n/d", "\\n", "<na>"})
# Among words these may be real: NA is also North America.
NULLS_AMONG_NUMBERS = NULLS | {"na", "n/a", "n.a.", "nan", "nat"}
_USUAL_SPELLINGS = pa.array(
    [
        "NaN",
        "NaT",
        *(case(text) for text in NULLS_AMONG_NUMBERS for case in (str, str.upper, str.title)),
    ]
)


def stated_nulls(hints: Hints) -> frozenset[str]:
    return frozenset(unquoted(text.strip()).lower() for text in hints.null)


def as_written(column: str, hints: Hints) -> bool:
    return any(word(unquoted(name)) == word(column) for name in hints.text)


def among_numbers(hints: Hints) -> frozenset[str]:
    return NULLS_AMONG_NUMBERS | stated_nulls(hints)


def without_nulls(cells: Cells, hints: Hints) -> Cells:
    """NA and the like count as null too."""
    return cells.without(among_numbers(hints).__contains__)


def with_usual_nulls(texts: Column) -> Column:
    """For a column of numbers or dates that Arrow is to read at once."""
    # Every usual spelling of null has an n in it, or is empty.
    if not may_hold(texts, "nN") and pc.min(pc.binary_length(texts)).as_py():
        return texts
    null = pc.is_in(texts, _USUAL_SPELLINGS)
    return pc.if_else(null, None, texts) if pc.any(null).as_py() else texts
