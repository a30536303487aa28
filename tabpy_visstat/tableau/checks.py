"""The tests, in Tableau's language, by which a formula finds a slip in the view's layout."""

from collections.abc import Iterable
from typing import NamedTuple

from tabpy_visstat.calls.layout import Slip
from tabpy_visstat.tableau.syntax import Expression, tableau_string


class Check(NamedTuple):
    """`test` is true on a mark that has the slip, and `field` is what the error then names."""

    slip: Slip
    argument: str
    field: str
    test: str


def all_rows(of: Expression) -> str:
    """Not SUM(1), which is 1 in a data source with relationships."""
    return f"COUNT(ISNULL({of}))"


def mixed(argument: str, key: Expression) -> Check:
    """Not ATTR, which overlooks a null beside a value."""
    test = f"COUNTD({key}) + MAX(INT(ISNULL({key}))) > 1"
    return Check(Slip.MIXED, argument, key.text, test)


def several_rows(argument: str, of: Expression) -> Check:
    return Check(Slip.SEVERAL_ROWS, argument, of.text, f"{all_rows(of)} > 1")


def not_a_flag(slip: Slip, argument: str, flag: Expression) -> Check:
    """FLOAT, unlike a comparison with 1, is valid for booleans, numbers and text alike."""
    test = f"COUNT({flag}) > COUNT(IF FLOAT({flag}) = 0 OR FLOAT({flag}) = 1 THEN 1 END)"
    return Check(slip, argument, flag.text, test)


def unknown_status(argument: str, status: Expression, on_row: str) -> Check:
    return Check(Slip.UNKNOWN_STATUS, argument, status.text, f"COUNT(IF {on_row} THEN 1 END) > 0")


def miscounted(argument: str, measure: Expression, count: Expression) -> Check:
    test = f"COUNT({measure}) > 0 AND COUNT({measure}) <> {count.operand}"
    return Check(Slip.MISCOUNTED, argument, measure.text, test)


def unpaired(argument: str, first: Expression, second: Expression) -> Check:
    test = f"MAX(INT(ISNULL({first}) <> ISNULL({second}))) = 1"
    return Check(Slip.UNPAIRED, argument, f"{first} and {second}", test)


def not_additive(argument: str, aggregate: Expression) -> Check:
    """True on every mark. Only the server can see whether several would be added up."""
    return Check(Slip.NOT_ADDITIVE, argument, aggregate.text, f"NOT ISNULL({aggregate})")


def as_one_field(checks: Iterable[Check]) -> str:
    """One column serves all the checks, and is empty text on a sound mark, to keep calls small."""
    branches = (
        f"{check.test} THEN {tableau_string(check.slip.finding(check.argument, check.field))}"
        for check in checks
    )
    return "IF " + "\nELSEIF ".join(branches) + '\nELSE "" END'
