"""Every route but the calls: TabPy's own, with our functions added, and health and the page."""

import json
from typing import Any

from tornado.web import RequestHandler

from tabpy_visstat import __version__
from tabpy_visstat.calls.errors import InputError
from tabpy_visstat.functions import declaration
from tabpy_visstat.server.gate import Gate
from tabpy_visstat.server.site import Site
from tabpy_visstat.server.stock import handlers
from tabpy_visstat.tableau import page
from tabpy_visstat.tableau.formula import formula, typed_arguments

UPLOADS_ARE_OFF = "Deploying or removing functions needs a server started with --allow-scripts."


class Info(Gate, handlers.ServiceInfoHandler):
    pass


class Status(Gate, handlers.StatusHandler):
    def get(self) -> None:
        loaded = {"version": 1, "type": "model", "status": "LoadSuccessful", "last_error": None}
        deployed = {
            name: {key: state[key] for key in loaded}
            for name, state in self.deployed_functions().items()
        }
        self.write(deployed | dict.fromkeys(self.site.endpoints, loaded))


class Management(Gate):
    """Lists the built-in functions with any deployed ones, and guards changes to them."""

    async def admits(self) -> bool:
        if not await super().admits():
            return False
        if not self.changes_functions():
            return True
        if not self.site.allow_scripts:
            self.error_out(403, UPLOADS_ARE_OFF)
        elif self.named_function() in self.site.endpoints:
            self.error_out(403, "That function is built into this server and cannot be changed.")
        else:
            return True
        return False

    def changes_functions(self) -> bool:
        return self.request.method not in ("GET", "OPTIONS")

    def named_function(self) -> object:
        if self.path_args:
            return self.path_args[0]
        try:
            return str(json.loads(self.request.body)["name"])
        except (ValueError, TypeError, KeyError, RecursionError):
            return None

    def get(self, name: str | None = None) -> None:
        deployed = self.tabpy_state.get_endpoints() if self.site.allow_scripts else {}
        endpoints: dict[str, Any] = deployed | self.site.endpoints
        if name and name not in endpoints:
            self.error_out(404, "Unknown endpoint", f"Endpoint {name} is not found")
        else:
            self.write(endpoints[name] if name else endpoints)


class Endpoints(Management, handlers.EndpointsHandler):
    pass


class OneEndpoint(Management, handlers.EndpointHandler):
    pass


class UploadDestination(Management, handlers.UploadDestinationHandler):
    get = handlers.UploadDestinationHandler.get

    def changes_functions(self) -> bool:
        return True


class Public(RequestHandler):
    """Needs no sign-in, so it shows nothing but what the package's docs do."""

    def initialize(self, site: Site) -> None:
        self.site = site

    def set_default_headers(self) -> None:
        self.set_header("X-Content-Type-Options", "nosniff")


class Health(Public):
    def get(self) -> None:
        self.set_status(503 if self.site.stopping else 200)
        self.write({"status": "stopping" if self.site.stopping else "ok", "visstat": __version__})

    head = get


class Page(Public):
    def get(self) -> None:
        self.set_header("Content-Security-Policy", page.content_security_policy())
        self.write(page.html(__version__, needs_sign_in=self.site.app.has_authentication))


class FormulaText(Public):
    """What the page's builder shows: the same as `visstat formula` prints."""

    def get(self) -> None:
        try:
            pasteable = formula(
                declaration(self.get_query_argument("function")),
                typed_arguments(self.get_query_arguments("argument")),
                self.get_query_argument("as", None),
            )
        except InputError as error:
            self.write({"error": str(error)})
        else:
            self.write(pasteable._asdict())
