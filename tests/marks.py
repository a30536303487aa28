"""Evaluate the expressions of generated formulas on rows, as Tableau does for each mark."""

import re
import statistics

from tests.wire import unquote

FIELD = r"\[((?:[^\]]|\]\])+)\]"
AGGREGATES = {
    "AVG": statistics.fmean,
    "MIN": min,
    "SUM": sum,
    "STDEV": lambda values: statistics.stdev(values) if len(values) > 1 else None,
    "ATTR": lambda values: values[0] if len(set(values)) == 1 else None,
}


def marks_of(rows, dimensions):
    """The rows of each mark of a view with these dimensions."""
    marks = {}
    for row in rows:
        marks.setdefault(tuple(row[name] for name in dimensions), []).append(row)
    return list(marks.values())


def evaluator(marks):
    return lambda expression: [_aggregate(expression, rows) for rows in marks]


def _aggregate(expression, rows):
    function, inner = re.fullmatch(r"(\w+)\((.*)\)", expression).groups()
    values = [value for row in rows if (value := _row_value(inner, row)) is not None]
    if function == "COUNT":
        return len(values)
    return AGGREGATES[function](values) if values else None


def _row_value(expression, row):
    if field := re.fullmatch(FIELD, expression):
        return row[field[1].replace("]]", "]")]
    if inner := re.fullmatch(r"INT\((.*)\)", expression):
        value = _row_value(inner[1], row)
        return None if value is None else int(value)
    return unquote(expression) if expression.startswith('"') else float(expression)
