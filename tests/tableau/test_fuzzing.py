"""Seeded fuzzing of what the page reads without a password: it is answered or refused."""

import random
from contextlib import suppress

import pytest

from tabpy_visstat import InputError
from tabpy_visstat.calls.layout import Slip, refuse_slips, slip_error
from tabpy_visstat.functions import catalogue
from tabpy_visstat.server.scripts import recognise
from tabpy_visstat.tableau import FORMS, syntax
from tabpy_visstat.tableau.formula import formula, typed_arguments
from tests.wire import parse_formula, unquote

PIECES = [
    *"[](){}'\"#,.=<>!/*+-:%\\ \n\0\xe9\u0130\xb2",
    *("]]", "//", "[A]", "[B]]C]", "[Parameters].[P]", "SUM(", "MIN(", "AGG(", "COUNTD(", "FIXED"),
    *("IF ", " THEN ", " END", " AND ", "NOT ", "true", "x1", "0", "1", "1e999", "9" * 400, "()"),
    *("2024-02-30", "#2024-01-31#", "(" * 300, "[" * 3000),
]


def mutated(generator, text):
    for _ in range(generator.randint(1, 4)):
        at = generator.randint(0, len(text))
        text = text[:at] + generator.choice(PIECES) + text[at + generator.choice([0, 0, 1, 99]) :]
    return text


def test_a_typed_field_is_read_or_refused():
    generator, read = random.Random(0), 0
    for _ in range(4000):
        start = generator.choice(["", "Days", "[A] = 'b'", "SUM([A]) / 2", "{FIXED [A]: MIN([B])}"])
        text = mutated(generator, start)
        with suppress(InputError):
            assert "".join(syntax.split(text, ",*")) == text
            syntax.expression(text)
            read += 1
    assert 400 < read < 3600


@pytest.mark.parametrize("function", catalogue(), ids=lambda function: function.name)
def test_typed_arguments_give_a_whole_formula_or_a_refusal(function):
    generator, written = random.Random(function.name), 0
    for _ in range(250):
        typed = dict(function.formula)
        name = generator.choice([*typed, *typed, *function.arguments, "output"])
        typed[name] = mutated(generator, typed.get(name, generator.choice(["", "[Other]", "1"])))
        words = [f"{name}={value}" for name, value in typed.items()]
        try:
            text = formula(function, typed_arguments(words), generator.choice([None, *FORMS])).text
        except InputError:
            continue
        written += 1
        # Whatever was typed, the script is still one call of this function.
        if text.startswith("SCRIPT_"):
            assert recognise(unquote(parse_formula(text)[1][0])).endpoint == function.endpoint
        elif text.startswith("r = "):
            assert recognise(text).endpoint == function.endpoint
        elif not text.startswith("MODEL_"):
            compile(text, "prep", "exec")
    assert written or not function.columns


def test_any_finding_of_a_layout_check_is_a_short_refusal():
    generator = random.Random(0)
    for _ in range(2000):
        finding = mutated(generator, generator.choice([*Slip]).finding("time", "[Days]")) + "."
        columns = {"time": generator.choice([[1], ["2024-01-01"], [], 3])}
        with pytest.raises(InputError) as refusal:
            raise slip_error(refuse_slips(["", finding], columns), 1, columns)
        assert len(str(refusal.value)) < 1000
