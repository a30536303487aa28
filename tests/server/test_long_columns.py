"""The quick ways of reading long columns never change what a request says."""

import json
import random

import numpy as np
import orjson
import pytest

from tabpy_visstat.server import long_columns
from tabpy_visstat.server.bodies import Job
from tabpy_visstat.server.replies import reply_to
from tabpy_visstat.server.sharing import Memory
from tabpy_visstat.stats.core import groups
from tests.random_calls import CALLS, random_call

ITEMS = [1, 11, 1.0, -0.0, True, None, "", "a,b", "]", "[1,1,1,1]", 'a"', '","', "\\", "\xe9"]


def parsed(loads, body):
    try:
        return repr(loads(body))
    except ValueError:
        return "refused"


@pytest.mark.parametrize("separators", [(",", ":"), (", ", ": ")])
def test_a_repeated_column_is_not_parsed(monkeypatch, separators):
    request = {"data": {"a": [*range(2000)], "b": [0.95] * 2000, "t": {"c": ["a,b"] * 2000}}}
    body, read, loads = json.dumps(request, separators=separators).encode(), [], orjson.loads
    monkeypatch.setattr(orjson, "loads", lambda text: read.append(text) or loads(text))
    assert long_columns.loads(body) == request
    assert (b"".join(read).count(b"0.95"), b"".join(read).count(b"a,b")) == (1, 1)


def test_fuzzed_requests_are_read_as_orjson_reads_them(monkeypatch):
    monkeypatch.setattr(long_columns, "FEWEST_REPEATS", 2)
    generator = random.Random(0)

    def column():
        values = [generator.choice(ITEMS)] * generator.randint(1, 6)
        if generator.random() < 0.3:
            values[generator.randrange(len(values))] = generator.choice(ITEMS)
        return generator.choice([values, values, [values], json.dumps(values), {"inner": values}])

    for _ in range(20_000):
        request = {
            "script": "x[1,1,1]" * generator.randint(0, 1),
            "data": {n: column() for n in "ab"},
        }
        text = json.dumps(request, separators=generator.choice([(",", ":"), None]))
        if generator.random() < 0.5:
            at = generator.randrange(len(text))
            piece = generator.choice([*'[]{}",:\\1x ', "", "[1,1]:", "01,01,"])
            text = text[:at] + piece + text[at + generator.randint(0, 3) :]
        assert parsed(long_columns.loads, text.encode()) == parsed(orjson.loads, text.encode()), (
            text
        )


NUMBERS = [0, 7, -300, 2.5, 1e22, 1e-320, 2**53 + 1, 1e200, None, True, "4"]


def test_fuzzed_numbers_are_read_as_orjson_reads_them(monkeypatch):
    monkeypatch.setattr(long_columns, "PIECE_BYTES", 4)
    generator, arrays = random.Random(0), 0

    def listed(body):
        nonlocal arrays
        request = long_columns.loads(body)
        arrays += b'"data"' in body and isinstance(request["data"].get("a"), np.ndarray)
        return orjson.loads(orjson.dumps(request, option=orjson.OPT_SERIALIZE_NUMPY))

    for _ in range(5000):
        values = generator.choices(generator.sample(NUMBERS, 3), k=generator.randint(1, 8))
        text = json.dumps(values, separators=generator.choice([(",", ":"), None]))
        if generator.random() < 0.4:
            at = generator.randrange(1, len(text))
            text = text[:at] + generator.choice([*',,, .e-"[]', ", "]) + text[at:]
        body = f'{{"data": {{"a": {text}}}}}'.encode()
        try:
            expected = orjson.loads(body)
        except ValueError:
            assert parsed(long_columns.loads, body) == "refused", text
        else:
            assert listed(body) == expected, text
    assert arrays > 200


def test_a_tables_columns_keep_their_types(monkeypatch):
    monkeypatch.setattr(long_columns, "PIECE_BYTES", 4)
    request = {"data": {"_arg1": {"a": [1, 2.5, None, 4], "b": [1, 2, 3, 4]}}}
    assert repr(long_columns.loads(orjson.dumps(request))) == repr(request)


def answers(example, columns):
    for output in example.outputs:
        body = orjson.dumps({"data": columns | example.options | {"output": output.name}})
        reply = orjson.loads(reply_to(Job(example.function.endpoint), body, memory=Memory()).body)
        yield reply.get("response") or reply["message"]


@pytest.mark.parametrize("name", CALLS)
def test_arrays_give_the_answers_that_lists_give(monkeypatch, name):
    """Each column in turn is also made to repeat one value."""
    example = random_call(name, 0, 60, seed=0)
    example.options.pop("pool", None)
    example.options = {option: [value] * example.size for option, value in example.options.items()}
    given = example.columns
    calls = [given, *(given | {n: values[:1] * example.size} for n, values in given.items())]
    from_lists = [list(answers(example, columns)) for columns in calls]
    assert any(isinstance(answer, list) and any(answer) for answer in from_lists[0])
    monkeypatch.setattr(long_columns, "PIECE_BYTES", 50)
    monkeypatch.setattr(long_columns, "FEWEST_REPEATS", 20)
    monkeypatch.setattr(groups, "FEW_ROWS", 20)
    assert [list(answers(example, columns)) for columns in calls] == from_lists


@pytest.mark.parametrize(("first", "lower"), [(0.5, 1.528595), (None, -0.484138)])
def test_a_script_may_take_the_first_value_of_an_array(monkeypatch, first, lower):
    # R: t.test(1:3, conf.level = 0.5), and with the default level.
    monkeypatch.setattr(long_columns, "PIECE_BYTES", 4)
    script = (
        "return tabpy.query('visstat_mean_ci', value=_arg1, confidence=_arg2[0], output='lower')"
        "['response']"
    )
    body = orjson.dumps(
        {"script": script, "data": {"_arg1": [1, 2, 3], "_arg2": [first, 0.9, 0.8]}}
    )
    assert orjson.loads(reply_to(Job(), body).body) == pytest.approx([lower] * 3, abs=1e-6)
