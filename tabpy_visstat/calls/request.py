"""Read and check one call, whichever way it arrived."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from tabpy_visstat.calls import names, options
from tabpy_visstat.calls.call import Call
from tabpy_visstat.calls.columns import Role
from tabpy_visstat.calls.declaration import Function
from tabpy_visstat.calls.errors import Edge, InputError
from tabpy_visstat.calls.inputs import (
    column_names,
    equal_columns,
    length,
    numbered_fields,
    read_table,
)
from tabpy_visstat.calls.layout import CHECK, refuse_slips, slip_error
from tabpy_visstat.calls.outputs import Output, Table
from tabpy_visstat.calls.predictors import (
    CATEGORICAL,
    CONTINUOUS,
    PREDICTORS,
    TERM,
    read_predictors,
)
from tabpy_visstat.calls.values.categories import crossed
from tabpy_visstat.calls.values.raw import Values

OUTPUT = options.text("output", "The result to return.", "an output or a table")


class Request(NamedTuple):
    function: Function
    call: Call
    wanted: Output | Table


class speaking_as(np.errstate):
    """Name the function in any refusal. Thin data divides by zero on purpose, to give NaN."""

    def __init__(self, function: Function, edge: Edge = Edge.VIEW) -> None:
        super().__init__(all="ignore")
        self._function, self._edge = function, edge

    def __exit__(self, kind: Any, error: BaseException | None, trace: Any) -> None:
        super().__exit__(kind, error, trace)
        if isinstance(error, InputError):
            error.endpoint, error.edge = self._function.endpoint, self._edge


def read_request(
    function: Function,
    arguments: Mapping[str, Any],
    positional: Sequence[Any] = (),
    table_edge: Edge = Edge.TABLE,
) -> Request:
    """`table_edge` is where messages are read if the call has a table."""
    as_table = arguments.get("table") is not None or not function.outputs
    edge = table_edge if as_table else Edge.VIEW
    with speaking_as(function, edge):
        if positional:
            _refuse_positional(function, len(positional))
        names.refuse_unknown(function, arguments)
        return _read(function, {name: v for name, v in arguments.items() if v is not None}, edge)


def redirected(request: Request, output: object, term: object) -> Request:
    """The request of a calculated field, for another output and term of the same data."""
    function, call, _ = request
    option = function.arguments.get(TERM.name)
    if isinstance(option, options.Option):
        if (term := option.read(term)) != call[TERM]:
            others = call.given.names - {TERM.name}
            given = names.checked_names(function, others if term is None else {*others, TERM.name})
            call = replace(call, given=given, values={**call.values, TERM.name: term})
    elif term is not None:
        names.refuse_unknown(function, [TERM.name])
    return Request(function, call, names.choose_output(function, OUTPUT.read(output), call.given))


def _refuse_positional(function: Function, count: int) -> None:
    typical = [name for name in function.formula if name != "output"]
    order = list(dict.fromkeys([*typical, *function.arguments]))[:count]
    corrected = ", ".join(names.passed_in_order(order))
    raise InputError(
        "every argument needs its name, because TabPy drops the named ones when one has none. "
        f"Write, for example, tabpy.query('{function.endpoint}', {corrected})."
    )


def _read(function: Function, arguments: dict[str, Any], edge: Edge) -> Request:
    table = read_table(arguments.pop("table", {}))
    not_additive = refuse_slips(arguments.pop(CHECK), arguments) if CHECK in arguments else None
    asked = OUTPUT.read(arguments.pop("output", None))
    chosen = {
        option.name: value
        for option in function.options
        if option.name in arguments
        and (value := _read_option(option, arguments.pop(option.name), table)) is not None
    }
    arguments = numbered_fields(function, arguments, table, edge is not Edge.VIEW)
    given = names.checked_names(function, [*arguments, *chosen])
    values = function.defaults | chosen
    wanted: Output | Table
    named: dict[str, str] = {}
    if edge is Edge.VIEW:
        wanted = names.choose_output(function, asked, given)
        if PREDICTORS.name in chosen:
            raise InputError("predictors names the columns of a table. Pass x1=_arg1, x2=... here.")
    else:
        wanted = names.choose_table(function, asked)
        named = column_names(function, arguments, chosen.get(PREDICTORS.name), table)
        arguments |= {argument: table[name] for argument, name in named.items()}
    raw, size = equal_columns(function, arguments, None if edge is Edge.VIEW else length(table))
    values |= _read_columns(function, raw)
    numbered = sorted((int(name[1:]), name) for name in raw if names.is_predictor(function, name))
    predictors = read_predictors(
        {name: (named.get(name, name), raw[name]) for _, name in numbered},
        chosen.get(CATEGORICAL.name),
        chosen.get(CONTINUOUS.name),
    )
    call = Call(size, given, values, predictors, edge, table, named)
    if not_additive and (position := _first_added_up(function, call, raw)) is not None:
        raise slip_error(not_additive, position, arguments)
    return Request(function, call, wanted)


def _first_added_up(function: Function, call: Call, raw: Mapping[str, Values]) -> int | None:
    """The first mark with all the keys of an earlier one, unless each mark is a unit itself."""
    unpooled = any(column.pools_marks and column not in call for column in function.columns)
    if unpooled or function.stands_alone(call):
        return None
    changed = function.roles(call)
    roles = {column.name: changed.get(column, column.role) for column in function.columns}
    keys = [values for name, values in raw.items() if roles.get(name, Role.KEY) is Role.KEY]
    places = [*zip(*keys, strict=True)] if keys else [()] * call.size
    if len({*places}) == call.size:
        return None
    first: dict[tuple[object, ...], int] = {}
    return next(at for at, place in enumerate(places) if first.setdefault(place, at) != at)


def _read_columns(function: Function, raw: Mapping[str, Values]) -> dict[str, Any]:
    values = {}
    for column in function.columns:
        if column.name in raw:
            own = [column.name]
            if column.crossable:
                own = [name for name in names.crossed_names(column.name) if name in raw]
            parts: list[Any] = [column.kind.read(name, raw[name]) for name in own]
            values[column.name] = crossed(parts) if parts[1:] else parts[0]
    return values


def _read_option(option: options.Option, given: object, table: Mapping[str, Values]) -> Any:
    try:
        return option.read(given)
    except InputError:
        # A Tableau parameter reaches a Table Extension as a column.
        if isinstance(given, str) and given in table:
            return option.read(table[given])
        raise
