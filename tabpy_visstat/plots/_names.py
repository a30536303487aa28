"""What to call the rows, groups and columns of a result."""

import numpy as np

from tabpy_visstat.calls.call import Call
from tabpy_visstat.calls.columns import label_text
from tabpy_visstat.calls.errors import InputError
from tabpy_visstat.calls.tables import Tables
from tabpy_visstat.plots._style import plain
from tabpy_visstat.stats.arrays import Bools, Ints


def column(call: Call, argument: str) -> str:
    return plain(call.column_names.get(argument, ""))


def by(call: Call, *arguments: str) -> str:
    names = [column(call, argument) for argument in arguments if argument in call.given]
    return f" by {' and '.join(names)}" if names else ""


def label(call: Call, row: int, *arguments: str) -> str:
    """An input row's values of those of the category arguments that were given."""
    given = [call[argument] for argument in arguments if argument in call.given]
    return ", ".join(
        "Null" if values.codes[row] < 0 else plain(label_text(values.labels[values.codes[row]]))
        for values in given
    )


def sources(tables: Tables, name: str) -> Ints:
    """An input row for each row of a result table."""
    table = tables[name]
    size = len(next(iter(table.results.values())))
    return np.zeros(size, np.intp) if isinstance(table.source, slice) else table.source


def largest(codes: Ints, sizes: np.ndarray, most: int) -> tuple[list[int], int]:
    """The `most` largest of the groups that occur in `codes`, in order, and how many occur."""
    occurring = np.flatnonzero(np.bincount(codes))
    chosen = occurring[np.argsort(-sizes[occurring], kind="stable")[:most]]
    return np.sort(chosen).tolist(), occurring.size


def drawable(tables: Tables, known: Bools) -> Ints:
    """The positions that have a result, of which there must be some."""
    if not known.any():
        why = next(filter(None, tables.row_notes), "")
        raise InputError(f"there is nothing to draw, because the results are null. {why}".strip())
    return np.flatnonzero(known)
