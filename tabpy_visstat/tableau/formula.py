"""Text to paste into Tableau, from a function and the arguments that a user typed."""

from collections.abc import Iterable
from typing import Any, NamedTuple

from tabpy_visstat.calls import names
from tabpy_visstat.calls.call import speaking_as
from tabpy_visstat.calls.declaration import CATEGORY, Column, Formula, Function, Output
from tabpy_visstat.calls.errors import InputError, quoted, unknown
from tabpy_visstat.calls.options import Option
from tabpy_visstat.calls.typed import bare_field, is_expression, is_number, tableau_string
from tabpy_visstat.tableau import FORMS, steps

TABLEAU_TYPES = {float: "REAL", int: "INT", str: "STR", bool: "BOOL"}

PREP_SCRIPT = """\
from tabpy_visstat import prep

ARGUMENTS = dict({arguments})


def {endpoint}(table):
    return prep.run({name!r}, table, ARGUMENTS)


def get_output_schema(table):
    types = {{float: prep_decimal(), int: prep_int(), str: prep_string(), bool: prep_bool()}}
    return prep.output_schema({name!r}, table, ARGUMENTS, types)
"""


class Pasteable(NamedTuple):
    text: str
    steps: list[str]


def typed_arguments(words: Iterable[str]) -> dict[str, str]:
    """Read words such as time=[Days]."""
    arguments: dict[str, str] = {}
    for word in words:
        name, equals, value = word.partition("=")
        name = name.strip().lower()
        if not (equals and value.strip()):
            raise InputError(
                f"{quoted(word)} is not of the form name=value. Put quotes around an argument "
                'that holds a space, as in "time=[Days Active]".'
            )
        if name in arguments:
            raise InputError(f"{quoted(name)} is given twice.")
        arguments[name] = value.strip()
    return arguments


def formula(function: Function, typed: Formula, form: str | None = None) -> Pasteable:
    """By default a SCRIPT formula, or a Table Extension script if the output is a table."""
    with speaking_as(function):
        names.refuse_unknown(function, typed)
        if "table" in typed:
            raise InputError("leave out table, and choose the table or prep form instead.")
        asked = typed.get("output", "").strip().lower()
        if form is None:
            is_table = not function.outputs or any(table.name == asked for table in function.tables)
            form = "table" if is_table else "script"
        if form not in FORMS:
            raise InputError(unknown("form", form, FORMS))
        if form in ("table", "prep"):
            return _table_script(function, typed, form)
        if not function.outputs:
            raise InputError("this function returns only tables. Choose the table or prep form.")
        return _calculated_field(function, typed, form)


def query_script(function: Function, arguments: Iterable[str]) -> str:
    """The script that shows our error on a stock TabPy too, where ['response'] alone hides it."""
    call = ", ".join([repr(function.endpoint), *arguments])
    return f"r = tabpy.query({call})\nassert 'response' in r, r['info']\nreturn r['response']"


def _calculated_field(function: Function, typed: Formula, form: str) -> Pasteable:
    typed = _numbered_predictors(function, typed)
    arguments = function.rewrite(typed)
    given = names.checked_names(function, arguments)
    output = names.choose_output(function, arguments.get("output"), given)
    expressions: dict[str, str] = {}
    literals: dict[str, Any] = {}
    dimensions: dict[str, str] = {}
    for name, text in arguments.items():
        declared = function.arguments.get(name)
        if name == "output":
            literals[name] = output.name
        elif isinstance(declared, Option):
            if is_expression(text):
                expressions[name] = text
            else:
                literals[name] = _literal(declared, text)
        elif isinstance(declared, Column) and declared.constant and is_number(text):
            literals[name] = _number(text)
        elif isinstance(declared, Column) and declared.constant and text[:1].isdigit():
            literals[name] = text
        else:
            kind = declared.kind if declared else CATEGORY
            field = bare_field(text)
            expressions[name] = kind.aggregate.format(field) if field else text
            if field and kind.is_dimension and not (declared and declared.constant):
                dimensions[name] = field
    if output.like in expressions:
        expressions[output.like] = f"STR({expressions[output.like]})"
    write = _script_formula if form == "script" else _model_formula
    return Pasteable(
        write(function, output, expressions, literals),
        steps.for_calculated_field(function, output, given, dimensions),
    )


def _numbered_predictors(function: Function, typed: Formula) -> Formula:
    """Only a table has a list of predictors; a calculated field numbers them."""
    if "predictors" not in typed:
        return typed
    others = {name: text for name, text in typed.items() if name != "predictors"}
    fields = typed["predictors"].split(",")
    free = (name for at in range(1, len(typed) + len(fields)) if (name := f"x{at}") not in typed)
    return others | {name: field.strip() for field, name in zip(fields, free, strict=False)}


def _script_formula(
    function: Function, output: Output, expressions: Formula, literals: dict[str, Any]
) -> str:
    passed = [f"{name}=_arg{at}" for at, name in enumerate(expressions, 1)]
    script = query_script(function, [*passed, *_keywords(literals)])
    fields = ", ".join(expressions.values())
    return f"SCRIPT_{TABLEAU_TYPES[output.type]}({tableau_string(script)},\n{fields})"


def _model_formula(
    function: Function, output: Output, expressions: Formula, literals: dict[str, Any]
) -> str:
    # MIN() marks where the arguments' names end and their text values begin.
    constants = {
        name: f"MIN({tableau_string(value) if isinstance(value, str) else value})"
        for name, value in literals.items()
    }
    passed = {**expressions, **constants}
    parts = [*map(tableau_string, [function.endpoint, *passed]), *passed.values()]
    return f"MODEL_EXTENSION_{TABLEAU_TYPES[output.type]}({', '.join(parts)})"


def _table_script(function: Function, typed: Formula, form: str) -> Pasteable:
    names.checked_names(function, typed)
    table = names.choose_table(function, typed.get("output"))
    literals = {
        name: _table_argument(function, name, text)
        for name, text in typed.items()
        if name != "output"
    } | {"output": table.name}
    if form == "table":
        source = ["table=_arg1"] if function.columns else []
        text = query_script(function, [*source, *_keywords(literals)])
        return Pasteable(text, steps.for_table_extension(function))
    # Escapes keep the file ASCII, so it is read the same in whichever encoding it is saved.
    arguments = ", ".join(f"{name}={value!a}" for name, value in literals.items())
    text = PREP_SCRIPT.format(arguments=arguments, endpoint=function.endpoint, name=function.name)
    return Pasteable(text, steps.for_prep(function))


def _table_argument(function: Function, name: str, text: str) -> Any:
    declared = function.arguments.get(name)
    if name == "predictors":
        return [_column_name(part.strip()) for part in text.split(",")]
    if isinstance(declared, Option) and not text.startswith("["):
        return _literal(declared, text)
    if isinstance(declared, Column) and declared.constant and is_number(text):
        return _number(text)
    return _column_name(text)


def _column_name(text: str) -> str:
    return text[1:-1].replace("]]", "]") if bare_field(text) == text else text


def _literal(option: Option, text: str) -> Any:
    if len(text) > 1 and text[0] == text[-1] and text[0] in "'\"":
        option.read(text[1:-1])
        return text[1:-1]
    value = option.read(text)
    if option.choices:
        return value
    return _number(text) if is_number(text) else text


def _number(text: str) -> int | float:
    return float(text) if "." in text else int(text)


def _keywords(literals: dict[str, Any]) -> list[str]:
    return [f"{name}={value!r}" for name, value in literals.items()]
