"""/evaluate and /query: our functions in process or in a worker, anything else by TabPy."""

import asyncio
from collections.abc import Awaitable
from contextlib import suppress
from typing import Any

from tornado.httputil import HTTPInputError
from tornado.iostream import StreamClosedError
from tornado.web import stream_request_body

from tabpy_visstat.server.gate import Gate
from tabpy_visstat.server.replies import (
    ENDPOINTS,
    Handoff,
    Job,
    Reply,
    refusal,
    reply_to,
    unknown_endpoint,
)
from tabpy_visstat.server.site import Site
from tabpy_visstat.server.stock import handlers
from tabpy_visstat.server.workers import BUSY

MEGABYTE = 1 << 20
SMALL_BODY = MEGABYTE // 2
LARGEST_BODIES_HELD = 4
# A refused body is read and dropped, or the client would see a reset in place of the reason.
MOST_BYTES_DROPPED = 512 * MEGABYTE
UPLOAD_SECONDS = 300
SECONDS_PER_MEGABYTE = 30


@stream_request_body
class CallHandler(Gate):
    """Receives a body only once its sender is admitted and there is room for it."""

    reply = Reply(0, b"")
    refused = False
    gone = False
    held = 0
    dropped = 0

    async def prepare(self) -> None:
        self.request.connection.set_max_body_size(1 << 62)
        self.request.body = bytearray()
        declared = self.request.headers.get("Content-Length", "")
        if not await self.admits():
            self._drop_body()
        elif self.request.method == "OPTIONS":
            self.write({})
            self._drop_body()
        elif self.site.stopping and not self.serves_running_scripts():
            self._refuse(503, "The server is stopping. Try again in a moment.")
        elif not self.gone:
            self.site.active_calls.add(self)
            if declared.isdecimal() and len(declared) < 20:
                self._refuse_if_too_large(int(declared))

    def serves_running_scripts(self) -> bool:
        return False

    def data_received(self, chunk: bytes) -> Awaitable[None] | None:
        size = len(self.request.body) + len(chunk)
        if not (self.refused or self._refuse_if_too_large(size) or self._hold(size)):
            self._refuse(503, BUSY)
        if self.refused:
            self.dropped += len(chunk)
            if self.dropped > MOST_BYTES_DROPPED:
                raise HTTPInputError
        else:
            self.request.body += chunk
        # One chunk of gzip can hold a thousand of these, with no pause for other calls between.
        is_gzip = "X-Consumed-Content-Encoding" in self.request.headers
        return asyncio.sleep(0) if is_gzip else None

    def _refuse_if_too_large(self, size: int) -> bool:
        if size > self.max_request_size:
            self._refuse(
                413,
                f"The request is past the limit of {self.max_request_size // MEGABYTE} MB, "
                "uncompressed. Send fewer marks, or ask the server's admin to raise "
                "TABPY_MAX_REQUEST_SIZE_MB.",
            )
        return self.refused

    def _hold(self, size: int) -> bool:
        """Take room for a large body or reply, if others have left enough."""
        size = size if size > SMALL_BODY else 0
        others = self.site.held_bytes - self.held
        if size and others and others + size > LARGEST_BODIES_HELD * self.max_request_size:
            return False
        self.site.held_bytes, self.held = others + size, size
        return True

    def _refuse(self, status: int, text: str) -> None:
        self._start(refusal(status, text))
        self.write(self.reply.body)
        self._drop_body()

    def _drop_body(self) -> None:
        """Send the reply that has been written, now, and ignore the rest of the request."""
        self.refused = True
        self._release()
        self.set_header("Content-Length", sum(map(len, self._write_buffer)))
        if "Expect" in self.request.headers:
            self.finish()  # That client has not begun to send.
        else:
            self.flush()

    def _start(self, reply: Reply) -> None:
        self.reply = reply
        self.set_status(reply.status)
        if reply.status == 503:
            self.set_header("Retry-After", 1)

    async def answer(self, endpoint: str | None) -> bool:
        """Reply to the request; False if it is for TabPy's own handler."""
        job = Job(endpoint, self.site.allow_scripts, self.may_query)
        body = self.request.body
        outcome: Reply | Handoff = Handoff.TO_WORKER
        if len(body) <= SMALL_BODY:
            outcome = reply_to(job, body, quick_only=True)
        if outcome is Handoff.TO_WORKER:
            outcome = await self.site.workers.run(job, body)
        if outcome is Handoff.LACKS_SCOPE:
            self.fail_for_scope()
        elif isinstance(outcome, Reply):
            del body
            self.request.body = b""
            await self.send(outcome)
        return outcome is not Handoff.TO_TABPY

    async def send(self, reply: Reply) -> None:
        if not self._hold(len(reply.body)):
            reply = refusal(503, BUSY)
        self._start(reply._replace(body=b""))
        if len(reply.body) <= MEGABYTE:
            self.finish(bytes(reply.body))
            return
        self.set_header("Content-Length", len(reply.body))
        view = memoryview(reply.body)
        with suppress(StreamClosedError, TimeoutError):
            for start in range(0, len(view), MEGABYTE):
                self.write(bytes(view[start : start + MEGABYTE]))
                await asyncio.wait_for(self.flush(), SECONDS_PER_MEGABYTE)
                await asyncio.sleep(0)
            return
        self.request.connection.stream.close()
        self._release()
        self._auto_finish = False

    def on_connection_close(self) -> None:
        self.gone = True
        # A call whose body has arrived runs on, and gives its room back when it finishes.
        if not self.request._body_future.done():
            self._release()
        super().on_connection_close()

    def on_finish(self) -> None:
        self._release()

    def _release(self) -> None:
        self._hold(0)
        self.request.body = b""
        self.site.active_calls.discard(self)

    def options(self, *path: str) -> None:
        """Answered in `prepare`: a preflight has no credentials, so its body is not kept."""


class Evaluate(CallHandler, handlers.EvaluationPlaneHandler):
    SUPPORTED_METHODS = ("POST", "OPTIONS")

    def initialize(self, site: Site, **stock: Any) -> None:
        super().initialize(site, executor=site.script_threads)

    async def post(self) -> None:
        if self.refused:
            return
        if not self.settings["evaluate_enabled"]:
            text = (
                "Ad-hoc scripts have been disabled on this server. Use a MODEL_EXTENSION formula."
            )
            await self.send(refusal(404, text))
            return
        is_foreign = self.site.allow_scripts and b"visstat" not in self.request.body
        if is_foreign or not await self.answer(None):
            self.reply = self.reply._replace(function="script")
            await super().post()


class Query(CallHandler, handlers.QueryPlaneHandler):
    SUPPORTED_METHODS = ("GET", "POST", "OPTIONS")

    def serves_running_scripts(self) -> bool:
        """A script's tabpy.query arrives here as a new request."""
        return self.site.allow_scripts and bool(self.site.active_calls)

    async def post(self, endpoint: str) -> None:
        if self.refused:
            return
        if endpoint in ENDPOINTS:
            await self.answer(endpoint)
        elif endpoint in self.deployed_functions():
            self.reply = self.reply._replace(function=ascii(endpoint))
            await super().post(endpoint)
        else:
            await self.send(refusal(404, unknown_endpoint(endpoint), endpoint))

    get = post
