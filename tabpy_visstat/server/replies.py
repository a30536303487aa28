"""From the bytes of a request to the bytes of its reply, on the event loop or in a worker."""

import importlib
import pkgutil
import uuid
from functools import partial
from typing import Any

import numpy as np
import orjson

from tabpy_visstat import stats
from tabpy_visstat.calls.errors import InputError
from tabpy_visstat.calls.outputs import Output
from tabpy_visstat.calls.request import Request, read_request
from tabpy_visstat.calls.results import ResultTable, answer, key_columns
from tabpy_visstat.functions import catalogue, declaration
from tabpy_visstat.server.bodies import ENDPOINTS, Job, outline, read_body
from tabpy_visstat.server.scripts import NotOurs
from tabpy_visstat.server.sharing import (
    MEMORY,
    Data,
    Memory,
    Work,
    arguments_key,
    script_key,
    shared_arguments,
)
from tabpy_visstat.server.tasks import Handoff, Reply, Task, failure
from tabpy_visstat.stats.core.groups import is_one_value

MOST_QUICK_MARKS = 20_000


def reply_to(
    job: Job, body: bytes | bytearray, quick_only: bool = False, memory: Memory | None = None
) -> Reply | Handoff:
    """With a `memory`, calls that differ only in output and term share their work."""
    endpoint, marks = "-", None
    try:
        key = script_key(body) if memory and job.endpoint is None and job.may_query else None
        work = memory and key and memory.recall(key)
        if not work:
            named, arguments, positional = read_body(job, body)
            if named is None:
                return Reply(200, b"1")
            endpoint = named
            if not job.may_query:
                return Handoff.LACKS_SCOPE
            if memory and not (key or positional):
                key = arguments_key(endpoint, arguments, len(body))
                work = key and memory.recall(key)
            work = work or Work(
                read_request(declaration(ENDPOINTS[endpoint]), arguments, positional)
            )
            del arguments  # The parsed lists are the largest thing in memory.
        endpoint, marks = work.request.function.endpoint, work.request.call.size
        if quick_only and not _is_quick(work.request):
            return Handoff.TO_WORKER
        shared = work.analysis is not None
        reply = Reply(200, _encode(job, answer(work.request, work.analyse)), shared=shared)
        if memory and key:
            memory.keep(key, work)
    except Exception as error:
        if isinstance(error, NotOurs) and job.allow_scripts and job.endpoint is None:
            return Handoff.TO_TABPY
        reply = failure(error, endpoint, job.endpoint)
    return reply._replace(function=endpoint, marks=marks)


def task_for(job: Job, body: bytes | bytearray) -> Task:
    work = partial(_reply_in_worker, job)
    if job.endpoint is None and (found := outline(body)):
        kind = hash(shared_arguments(found.call))
        return Task(work, found.call.endpoint, kind, (kind, Data(body, found.span).fingerprint))
    data = job.endpoint, Data(body).fingerprint
    return Task(work, job.endpoint or "-", None, data, job.endpoint)


def _reply_in_worker(job: Job, body: bytes) -> Reply | Handoff:
    return reply_to(job, body, memory=MEMORY)


def _is_quick(request: Request) -> bool:
    function, call, wanted = request
    is_for_chart = isinstance(wanted, Output) and wanted.name not in function.outputs
    return call.size <= MOST_QUICK_MARKS and not is_for_chart and function.quick(call, wanted.name)


def _encode(job: Job, result: np.ndarray | ResultTable) -> bytes:
    """orjson writes NaN as null."""
    response: Any
    if isinstance(result, ResultTable):
        columns = {**key_columns(result), **result.results}
        response = {name: _encodable(values) for name, values in columns.items()}
    else:
        response = _encodable(result)
    if job.endpoint is not None:
        uid = str(uuid.uuid4())
        response = {"response": response, "version": 1, "model": job.endpoint, "uuid": uid}
    try:
        return orjson.dumps(response, option=orjson.OPT_SERIALIZE_NUMPY)
    except orjson.JSONEncodeError:
        raise InputError("The table's columns must be flat lists of plain values.") from None


def _encodable(values: Any) -> Any:
    if not isinstance(values, np.ndarray):
        return values
    if is_one_value(values):
        # Formatting a number is far slower than copying its text.
        item = orjson.dumps(values[:1].tolist()[0])
        return orjson.Fragment(b"".join([b"[", (item + b",") * (values.size - 1), item, b"]"]))
    return values.tolist() if values.dtype == object else np.ascontiguousarray(values)


def warm_up(quick_only: bool = False) -> None:
    """Load what the functions import on first use, so that no call waits for it."""
    if not quick_only:
        for module in pkgutil.walk_packages(stats.__path__, f"{stats.__name__}."):
            importlib.import_module(module.name)
    for function in catalogue():
        # A note looks at every part of an analysis.
        note = {"output": "note"} if function.outputs else {}
        for example in function.examples:
            request = read_request(function, {**example, **note})
            if not quick_only or _is_quick(request):
                answer(request)
