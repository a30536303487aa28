"""What to call the rows, groups and columns of a result."""

from tabpy_visstat.calls.call import Call
from tabpy_visstat.calls.columns import label_text
from tabpy_visstat.plots._style import plain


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
