"""One fit serves a view's fields: a worker's short memory of the calls that it has just answered.

Tableau sends a call for each field, each with the same data. Work is shared only between calls
that are equal byte for byte in everything but `output` and `term`.
"""

import gc
import marshal
import sys
import time
import zlib
from collections import OrderedDict
from collections.abc import Hashable, Mapping
from dataclasses import dataclass
from enum import Enum
from types import FunctionType, ModuleType
from typing import Any, NamedTuple

import numpy as np

from tabpy_visstat.calls.analysis import Analysis
from tabpy_visstat.calls.arguments import Argument
from tabpy_visstat.calls.declaration import Function
from tabpy_visstat.calls.errors import InputError
from tabpy_visstat.calls.predictors import TERM
from tabpy_visstat.calls.request import OUTPUT, Request, redirected
from tabpy_visstat.server.bodies import outline
from tabpy_visstat.server.scripts import ScriptCall
from tabpy_visstat.server.tasks import MEGABYTE
from tabpy_visstat.stats.core.groups import is_one_value

KEPT_SECONDS = 30
KEPT_BYTES = 128 * MEGABYTE
MOST_KEPT = 1000
LARGEST_SHARED_BODY = 32 * MEGABYTE
CHOICES = (OUTPUT.name, TERM.name)
SAMPLE_BYTES = 4096
# Later versions mark objects that are referred to twice, so equal values could differ in bytes.
PLAIN_MARSHAL = 2
# These belong to the program, and not to a call.
NOT_HELD = (type, ModuleType, Enum, Argument, Function)
SCALARS = (str, int, float, type(None))


class Data(NamedTuple):
    """Bytes with a gap that does not count, such as a body's script."""

    whole: bytes | bytearray
    gap: tuple[int, int] = (0, 0)

    @property
    def parts(self) -> tuple[memoryview, memoryview]:
        return memoryview(self.whole)[: self.gap[0]], memoryview(self.whole)[self.gap[1] :]

    def equals(self, other: "Data") -> bool:
        # Comparing the views themselves is many times slower.
        before, after = other.parts
        same_sizes = [*map(len, self.parts)] == [len(before), len(after)]
        return same_sizes and self.whole.startswith(before) and self.whole.endswith(after)

    @property
    def fingerprint(self) -> tuple[int, ...]:
        """Equal for equal data, and seldom otherwise. It takes the same time for any size."""
        ends = [end for part in self.parts for end in (part[:SAMPLE_BYTES], part[-SAMPLE_BYTES:])]
        return *map(len, self.parts), *map(zlib.crc32, ends)


class Key(NamedTuple):
    arguments: str
    data: Data
    output: object
    term: object

    @property
    def slot(self) -> Hashable:
        return self.arguments, self.data.fingerprint


def shared_arguments(call: ScriptCall) -> str:
    """As text, in which 1, 1.0 and True differ."""
    shared = [(name, value) for name, value in call.keywords if name not in CHOICES]
    return repr((call.endpoint, call.positional, shared))


def script_key(body: bytes | bytearray) -> Key | None:
    """For a script that has its output and term in its own text, the data need not be parsed."""
    if len(body) > LARGEST_SHARED_BODY or not (found := outline(body)):
        return None
    keywords = dict(found.call.keywords)
    choices = [keywords.get(name) for name in CHOICES]
    if "table" in keywords or not all(isinstance(choice, str | None) for choice in choices):
        return None
    return Key(shared_arguments(found.call), Data(body, found.span), *choices)


def arguments_key(endpoint: str, arguments: Mapping[str, Any], body_size: int) -> Key | None:
    if body_size > LARGEST_SHARED_BODY or "table" in arguments:
        return None
    shared = {name: _with_type(value) for name, value in arguments.items() if name not in CHOICES}
    return Key(endpoint, Data(marshal.dumps(shared, PLAIN_MARSHAL)), *map(arguments.get, CHOICES))


def _with_type(value: Any) -> Any:
    """Of an array, marshal writes the bytes alone."""
    if not isinstance(value, np.ndarray):
        return value
    return value.dtype.str, value.size, value[:1].copy() if is_one_value(value) else value


@dataclass
class Work:
    """A request, and the latest analysis of its data, which may be for another term."""

    request: Request
    analysis: Analysis | None = None

    def analyse(self) -> Analysis:
        function, call, _ = self.request
        earlier = self.analysis
        if earlier and earlier.call is call:
            return earlier
        self.analysis = function.analysis(call)
        if earlier:
            done = vars(earlier)
            vars(self.analysis).update({n: done[n] for n in earlier.for_any_term if n in done})
        return self.analysis


@dataclass
class _Kept:
    data: Data
    work: Work
    expires: float
    size: int = 0


class Memory:
    def __init__(self) -> None:
        self._kept: OrderedDict[Hashable, _Kept] = OrderedDict()
        # They grow as outputs are worked out. Measuring waits until the reply has gone.
        self._unmeasured: set[Hashable] = set()
        self.size = 0

    def recall(self, key: Key) -> Work | None:
        kept = self._kept.get(slot := key.slot)
        if kept is None or not kept.data.equals(key.data):
            return None
        try:
            kept.work.request = redirected(kept.work.request, key.output, key.term)
        except InputError:
            return None  # To be refused as any other call is.
        self._unmeasured.add(slot)
        return kept.work

    def keep(self, key: Key, work: Work) -> None:
        kept = self._kept.get(slot := key.slot)
        if work.request.call.in_table or (kept and kept.work is work):
            return
        if kept:
            self._forget(slot)
        self._kept[slot] = _Kept(key.data, work, time.monotonic() + KEPT_SECONDS)
        self._unmeasured.add(slot)

    def trim(self, now: float) -> None:
        """Forget what is too large by itself, then the oldest until the rest is within bounds."""
        while self._unmeasured:
            self._measure(self._unmeasured.pop())
        while self._kept and self._is_past_bounds(now):
            self._forget(next(iter(self._kept)))
            if not self._kept:
                # An idle worker would not otherwise free an analysis that refers to itself.
                gc.collect()

    def _measure(self, slot: Hashable) -> None:
        kept = self._kept[slot]
        size = _size_of(kept.data, kept.work.request.call, kept.work.analysis)
        self.size, kept.size = self.size - kept.size + size, size
        if size > KEPT_BYTES:
            self._forget(slot)

    def _is_past_bounds(self, now: float) -> bool:
        oldest = next(iter(self._kept.values()))
        return now >= oldest.expires or self.size > KEPT_BYTES or len(self._kept) > MOST_KEPT

    def _forget(self, slot: Hashable) -> None:
        self.size -= self._kept.pop(slot).size

    def clear(self) -> None:
        self._kept.clear()
        self._unmeasured.clear()
        self.size = 0


def _size_of(*objects: object) -> int:
    """The bytes of everything that the objects hold, near enough."""
    size, seen, unseen = 0, set(), list(objects)
    while unseen:
        each = unseen.pop()
        if id(each) in seen or isinstance(each, NOT_HELD):
            continue
        seen.add(id(each))
        size += sys.getsizeof(each)
        if isinstance(each, np.ndarray):
            unseen.append(each.base)
            if each.dtype == object and each.size:
                size += each.size * sys.getsizeof(each.flat[0])
        elif isinstance(each, (list, tuple)) and len(each) > 100 and isinstance(each[0], SCALARS):
            size += len(each) * sys.getsizeof(each[0])
        elif isinstance(each, FunctionType):
            unseen += each.__closure__ or ()
        else:
            unseen += gc.get_referents(each)
    return size


MEMORY = Memory()
"""That of this process. Only workers use it."""
