"""Read the body of a request to /evaluate or /query."""

import json
import re
from typing import Any, NamedTuple

import numpy as np
import orjson

from tabpy_visstat.calls.declaration import ENDPOINT_PREFIX
from tabpy_visstat.calls.errors import InputError, unknown
from tabpy_visstat.functions import NAMES
from tabpy_visstat.server import long_columns
from tabpy_visstat.server.scripts import LONGEST_SCRIPT, NotOurs, ScriptCall, recognise
from tabpy_visstat.server.tasks import MEGABYTE
from tabpy_visstat.stats.core.batches import slices

ENDPOINTS = {ENDPOINT_PREFIX + name: name for name in NAMES}
# Both bound the memory that parsing takes, which is many times the body for tiny values.
MOST_CONTAINERS = 10_000
MOST_VALUES = 25_000_000
JSON_STRING = re.compile(rb'"(?:[^"\\]++|\\.)*+"?', re.DOTALL)
SCRIPT = re.compile(rb'"script"\s*+:\s*+(' + JSON_STRING.pattern + b")", re.DOTALL)
# JSON takes up to six bytes for a character.
SCRIPT_BYTES = 6 * LONGEST_SCRIPT
QUERY = re.compile(rb"tabpy\.query\(\W{1,3}(\w{1,60})")
SCRIPTS_ARE_OFF = (
    "This server only answers calls of visstat functions, such as return "
    "tabpy.query('visstat_zscore', value=_arg1)['response']. Other Python needs a server started "
    "with --allow-scripts."
)


class Job(NamedTuple):
    """`endpoint` is the name after /query/, or None for /evaluate."""

    endpoint: str | None = None
    allow_scripts: bool = False
    may_query: bool = True


class Outline(NamedTuple):
    """A script's call, and where in the body the script is."""

    call: ScriptCall
    span: tuple[int, int]


def outline(body: bytes | bytearray) -> Outline | None:
    """Finds a call of one of our functions without parsing the data, which may be large."""
    found = _near_an_end(SCRIPT, body)
    if not found:
        return None
    start, end = found.span(1)
    # With no bracket on one side but the body's own, it cannot be a key within the data.
    if not (
        (start < SCRIPT_BYTES and len(re.findall(rb"[{\[]", body[:start])) == 1)
        or (len(body) - end < SCRIPT_BYTES and len(re.findall(rb"[}\]]", body[end:])) == 1)
    ):
        return None
    try:
        call = recognise(orjson.loads(found[1]))
    except (NotOurs, orjson.JSONDecodeError):
        return None
    if call is None or call.endpoint not in ENDPOINTS:
        return None
    return Outline(call, (start, end))


def endpoint_in(part: bytes | bytearray) -> str | None:
    """The function of ours that a part of a body seems to call."""
    found = _near_an_end(QUERY, part)
    return name if found and (name := found[1].decode()) in ENDPOINTS else None


def _near_an_end(pattern: re.Pattern[bytes], body: bytes | bytearray) -> re.Match[bytes] | None:
    """A script stands before the data or after it."""
    last_part = max(len(body) - SCRIPT_BYTES, 0)
    return pattern.search(body, 0, SCRIPT_BYTES) or pattern.search(body, last_part)


def read_body(job: Job, body: bytes | bytearray) -> tuple[str | None, dict[str, Any], Any]:
    """The endpoint (None for Tableau's connection test) and its named and positional arguments."""
    request = _parse(body, from_script=job.allow_scripts and job.endpoint is not None)
    data = request.get("data")
    if job.endpoint is not None:
        if isinstance(data, list):
            return job.endpoint, {}, data
        if not isinstance(data, dict):
            raise InputError('The request needs "data", an object of arguments by name.')
        return job.endpoint, data, ()
    script = request.get("script")
    if not isinstance(script, str) or not script.strip():
        raise NotOurs("The script is empty.")
    try:
        call = recognise(script)
    except NotOurs as error:
        raise NotOurs(f"{error} {SCRIPTS_ARE_OFF}") from None
    if call is None:
        return None, {}, ()
    if call.endpoint not in ENDPOINTS:
        raise NotOurs(unknown_endpoint(call.endpoint))
    if not isinstance(data, dict | None):
        raise NotOurs('"data" must be an object with the keys _arg1, _arg2 and so on.')
    return call.endpoint, call.arguments(data or {}), call.positional


def unknown_endpoint(name: str) -> str:
    return f"On this server {unknown('function', name, ENDPOINTS)}"


def _parse(body: bytes | bytearray, from_script: bool) -> dict[str, Any]:
    if _may_be_too_complex(body) and _may_be_too_complex(JSON_STRING.sub(b"", body)):
        raise NotOurs(
            f"The request is past the limit of {MOST_CONTAINERS:,} lists or {MOST_VALUES:,} "
            "values. Send fewer fields or marks, each field as one flat list."
        )
    try:
        # A script's tabpy.query writes Python's NaN, which orjson rightly refuses.
        request = json.loads(body) if from_script and b"NaN" in body else long_columns.loads(body)
    except (ValueError, RecursionError):
        raise NotOurs("The request is not valid JSON, or is nested over 1,024 deep.") from None
    if not isinstance(request, dict):
        raise NotOurs("The request must be a JSON object.")
    return request


def _may_be_too_complex(body: bytes | bytearray) -> bool:
    if len(body) > MOST_VALUES * 2 and _commas(body) > MOST_VALUES:
        return True
    containers = 0
    for bracket in b"[{":
        # find skips through a body far faster than count does.
        at = body.find(bracket)
        while at >= 0 and containers <= MOST_CONTAINERS:
            containers += 1
            at = body.find(bracket, at + 1)
    return containers > MOST_CONTAINERS


def _commas(body: bytes | bytearray) -> int:
    """In a tenth of the time of the body's own `count`."""
    view = np.frombuffer(body, np.uint8)
    parts = (view[part] for part in slices(view.size, MEGABYTE))
    return sum(int(np.count_nonzero(part == ord(","))) for part in parts)
