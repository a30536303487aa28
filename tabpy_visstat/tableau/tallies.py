"""A flag or status on each row, as the sums that give the same answer on any shelves."""

from typing import Any, NamedTuple

from tabpy_visstat.calls.options import word
from tabpy_visstat.calls.values.categories import FLAG_WORDS, UNKNOWN_WORDS
from tabpy_visstat.tableau.checks import all_rows
from tabpy_visstat.tableau.syntax import Expression, is_number, tableau_string


class Tallies(NamedTuple):
    """A mark's rows with the outcome, with a known one, and in all."""

    outcome: str
    known: str
    rows: str
    other_status: str | None = None


def rows_where(test: str, frequency: Expression | None) -> str:
    if frequency is None:
        return f"COUNT(IF {test} THEN 1 END)"
    return f"SUM(IF {test} THEN {frequency} ELSE 0 END)"


def of_flag(flag: Expression, frequency: Expression | None) -> Tallies:
    # A test of a status is null where that is, and only the status can show what a null means.
    status = flag.tested_text
    other = f"ATTR(IF INT({flag}) = 0 THEN {_folded(status)} END)" if status else None
    if frequency is None:
        return Tallies(f"SUM(INT({flag}))", f"COUNT({flag})", all_rows(flag), other)
    known = rows_where(f"NOT ISNULL({flag})", frequency)
    return Tallies(f"SUM(INT({flag}) * {frequency.operand})", known, f"SUM({frequency})", other)


def says_unknown(status: Expression, value: Any) -> str:
    """The test for a word such as N/A, other than the one that means the outcome."""
    named = None if isinstance(value, Expression) else word(value)
    words = "|".join(each for each in UNKNOWN_WORDS if each != named)
    test = f'CONTAINS("|{words}|", "|" + {_folded(status)} + "|")'
    return test if named else f"{test} AND NOT ({_matches(status, value)})"


def of_status(
    status: Expression, value: Any, frequency: Expression | None, words_are_null: bool
) -> Tallies:
    """`value` is the literal or the Expression that means the outcome. Blank text is null."""
    text = _folded(status)
    matches = _matches(status, value)
    known = f'{text} <> ""' + f" AND NOT ({says_unknown(status, value)})" * words_are_null
    return Tallies(
        rows_where(matches, frequency),
        rows_where(known, frequency),
        f"SUM({frequency})" if frequency else all_rows(status),
        f"ATTR(IF {matches} THEN NULL ELSEIF {known} THEN {text} END)",
    )


def _folded(value: Expression) -> str:
    return f"LOWER(TRIM(STR({value})))"


def _matches(status: Expression, value: Any) -> str:
    """As the server matches: in any letter case, and 2 with 2.0."""
    if isinstance(value, Expression):
        return f"{_folded(status)} = {_folded(value)}"
    wanted = word(value)
    if wanted in FLAG_WORDS:
        flag = bool(FLAG_WORDS[wanted])
        return f'FLOAT({status}) = {flag:d} OR {_folded(status)} = "{word(flag)}"'
    if is_number(wanted):
        return f"FLOAT({status}) = {wanted}"
    return f"{_folded(status)} = {tableau_string(wanted)}"
