"""The server's half of the layout rule: refuse the marks that a formula's `check` reports.

A generated formula sends, for each mark, empty text or a finding such as "mixed end: [Cancelled]".
"""

import re
from collections.abc import Mapping
from enum import StrEnum
from typing import Any

from tabpy_visstat.calls.errors import InputError
from tabpy_visstat.calls.labels import printable
from tabpy_visstat.calls.values.raw import Values, as_values, is_null

CHECK = "check"
LONGEST_FIELD = 120
_FINDING = re.compile(r"([a-z]+) (\w+): (.+)", re.DOTALL)
_DATE = re.compile(r"\d{4}-\d\d-\d\d")


class Slip(StrEnum):
    MIXED = "mixed"
    SEVERAL_ROWS = "rows"
    STATUS_CODED = "status"
    FLAG_CODED = "flag"
    UNKNOWN_STATUS = "unknown"
    MISCOUNTED = "miscounted"
    UNPAIRED = "unpaired"
    NOT_ADDITIVE = "alone"

    def finding(self, argument: str, field: str) -> str:
        return f"{self} {argument}: {field}"


# Left unticked, the new pill would split the analysis.
TICK = "Then tick it under Compute Using."
# What is wrong, after the field's name, and what to do about it.
WORDING = {
    Slip.MIXED: ("has several values in {mark}.", f"Put it on Detail as a dimension. {TICK}"),
    Slip.SEVERAL_ROWS: (
        "has several rows in {mark}.",
        f"Put the field that identifies a row on Detail. {TICK}",
    ),
    Slip.STATUS_CODED: (
        "is not true/false or 0/1 in {mark}.",
        "Generate the formula again, naming the value that means the event: event_value=2, say, "
        "or event_value=Churned.",
    ),
    Slip.FLAG_CODED: (
        "is not true/false or 0/1 in {mark}.",
        "Generate the formula again with a comparison, such as [Answer] = 'Yes'. If the field "
        "holds a number for each row, pass its SUM, with the SUM of the trials as count.",
    ),
    Slip.UNKNOWN_STATUS: (
        "has a value such as Unknown or N/A in {mark}.",
        "Add blank='unknown' to leave those rows out, or blank='censored' if they did not have the "
        "event. Either applies to null statuses too.",
    ),
    Slip.MISCOUNTED: (
        "has another number of values in {mark} than count says.",
        "Pass the same field as count. If each unit has several rows, average them first with "
        "{ INCLUDE [Unit] : AVG([Field]) }, and pass that field throughout.",
    ),
    Slip.UNPAIRED: (
        "are not null on the same rows in {mark}, so their sums would count different things.",
        "If a null means 0, wrap its field in ZN(); if it means unknown, filter those rows out.",
    ),
    Slip.NOT_ADDITIVE: (
        "does not add up over marks, but {mark} would be added to another.",
        "Take the dimensions that the formula does not name out of the view, or untick them under "
        "Compute Using.",
    ),
}


def refuse_slips(check: Any, columns: Mapping[str, Any]) -> str | None:
    """`columns` are the call's other arguments, as they were sent. It returns the finding of a
    distinct count or a ratio, which is a slip only if marks are added up."""
    findings = as_values(check)
    if findings is None:
        findings = [check]
    if isinstance(findings, list) and findings.count("") == len(findings):
        return None
    not_additive = None
    for position, found in enumerate(findings):
        if str(found).startswith(Slip.NOT_ADDITIVE):
            not_additive = str(found)
        elif not is_null(found):
            raise slip_error(str(found), position, columns)
    return not_additive


def slip_error(finding: str, position: int, columns: Mapping[str, Any]) -> InputError:
    match = _FINDING.fullmatch(finding)
    if not (match and match[1] in WORDING):
        return InputError("check is not as generated at {mark}.", position, "Generate it again.")
    slip, argument, field = Slip(match[1]), match[2], printable(match[3], LONGEST_FIELD)
    problem, remedy = WORDING[slip]
    if slip is Slip.MIXED and _holds_dates(as_values(columns.get(argument))):
        remedy = f"Put it on Detail as an exact date. {TICK}"
    return InputError(f"{field} {problem}", position, remedy, argument)


def _holds_dates(values: Values | None) -> bool:
    first = None if values is None else next((v for v in values if not is_null(v)), None)
    return isinstance(first, str) and _DATE.match(first) is not None
