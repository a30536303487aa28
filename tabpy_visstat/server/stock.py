"""Everything that is taken from TabPy's internals. setup.cfg pins the release they match."""

import configparser
import logging
import os
import ssl
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import tabpy
from tabpy.tabpy_server import handlers
from tabpy.tabpy_server.app.app import TabPyApp
from tabpy.tabpy_server.app.util import parse_pwd_file
from tabpy.tabpy_server.handlers.jwt_auth import SCOPE_QUERY, token_has_scope
from tabpy.tabpy_server.handlers.util import AuthErrorStates, hash_password
from tabpy.tabpy_server.psws.callbacks import init_model_evaluator
from tabpy.tabpy_tools.custom_query_object import CustomQueryObject
from tornado.http1connection import HTTP1Connection

__all__ = [
    "CustomQueryObject",
    "StockApp",
    "StockHandler",
    "handlers",
    "hash_password",
    "parse_pwd_file",
]

DEFAULT_CONFIG = Path(tabpy.__file__).parent / "tabpy_server" / "common" / "default.conf"
# These log arguments, results or the text of errors at every level. Only failures to load a
# deployed function are let through.
LOGGERS_OF_DATA = (
    "tabpy.tabpy_server.handlers.base_handler",
    "tabpy.tabpy_server.psws.python_service",
    "tabpy.tabpy_tools.custom_query_object",
)


class StockApp(TabPyApp):
    """TabPy's settings, state and deployed functions, without its logging set-up and prompt."""

    def __init__(self, config_text: str, state_folder: Path | None) -> None:
        """`state_folder` takes the place of TabPy's default, which is inside its package."""
        self._config_text = config_text
        self._defaults = {}
        if state_folder:
            self._defaults = {
                "TABPY_STATE_PATH": str(state_folder),
                "TABPY_QUERY_OBJECT_PATH": str(state_folder / "query_objects"),
            }
        self.disable_auth_warning = True
        self.asked_for_arrow = False
        logging.getLogger("tabpy").setLevel(logging.WARNING)
        for name in LOGGERS_OF_DATA:
            logging.getLogger(name).addFilter(lambda record: record.funcName == "_load_object")
        # TabPy leaves an oversized body unread, so that it is then parsed as another request.
        HTTP1Connection._read_body = HTTP1Connection.original_read_body  # type: ignore
        with _one_spelling_of_each_variable():
            self._parse_config(str(DEFAULT_CONFIG))

    def _set_parameter(
        self, parser: configparser.ConfigParser, key: str, variable: str, default: Any, parse: Any
    ) -> None:
        # Read over TabPy's own file: TabPy ignores both a file that it cannot parse, and the
        # environment when a file has no [TabPy] section. Either would drop the passwords.
        if self._config_text:
            parser.read_string(self._config_text)
            self._config_text = ""
        super()._set_parameter(parser, key, variable, self._defaults.get(variable, default), parse)
        if variable == "TABPY_ARROW_ENABLE":
            # Arrow Flight would listen on every interface.
            self.asked_for_arrow, self.settings[key] = self.settings[key], False

    def _build_tabpy_state(self) -> Any:
        Path(self.settings["state_file_path"]).mkdir(parents=True, exist_ok=True)
        return super()._build_tabpy_state()

    @property
    def password_file(self) -> Path | None:
        return Path(path) if (path := self.settings.get("TABPY_PWD_FILE")) else None

    @property
    def has_authentication(self) -> bool:
        return "authentication" in self.settings["versions"]["v1"]["features"]

    def tls(self) -> ssl.SSLContext | None:
        secure = self.settings["transfer_protocol"] == "https"
        return self._initialize_ssl_context() if secure else None

    def load_deployed_functions(self) -> None:
        init_model_evaluator(self.settings, self.tabpy_state, self.python_service)


@contextmanager
def _one_spelling_of_each_variable() -> Iterator[None]:
    """TabPy fails to start when, say, both http_proxy and HTTP_PROXY are set."""
    kept = {name.lower(): name for name in sorted(os.environ, reverse=True)}
    hidden = {name: os.environ.pop(name) for name in list(os.environ) if kept[name.lower()] != name}
    try:
        yield
    finally:
        os.environ.update(hidden)


class StockHandler(handlers.BaseHandler):
    """TabPy's authentication, split so that its slow steps can run off the event loop."""

    password_accepted = False
    auth_error = AuthErrorStates.NotAuthorized

    def handle_authentication(self, api_version: str) -> AuthErrorStates:
        """TabPy calls this before a request can wait, so it is denied until `authenticate`."""
        return AuthErrorStates.NotAuthorized

    def basic_credentials(self) -> tuple[str, str] | None:
        return (self.username, self.password) if self._get_basic_auth_credentials() else None

    def _validate_basic_auth_credentials(self) -> bool:
        return self.password_accepted

    def authenticate(self) -> bool:
        self.auth_error = super().handle_authentication("v1")
        return self.auth_error == AuthErrorStates.NONE

    @property
    def may_query(self) -> bool:
        """On a stock server a script's tabpy.query also needs the scope of /query."""
        if self.jwt_claims is None or not self.settings["oauth_enforce_endpoint_scopes"]:
            return True
        return token_has_scope(self.jwt_claims, self.settings["oauth_endpoint_scopes"][SCOPE_QUERY])

    def fail_for_scope(self) -> None:
        self.auth_error = AuthErrorStates.InsufficientScope
        self.fail_with_auth_error()

    def allow_origin(self, origin: str) -> bool:
        """Add the CORS headers if TabPy's state names this very origin."""
        if origin != self.tabpy_state.get_access_control_allow_origin():
            return False
        self._add_CORS_header()
        return True

    def deployed_functions(self) -> dict[str, Any]:
        return self.python_service.ps.query_objects
