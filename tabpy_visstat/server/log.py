"""One line for each call: function, size, time and status. Never data or passwords."""

import configparser
import logging
import logging.config

from tornado.web import RequestHandler

from tabpy_visstat.server.call_handlers import CallHandler

logger = logging.getLogger("visstat")


def configure(config_text: str) -> None:
    """Log where a TabPy config file says to, and otherwise to standard error."""
    parser = configparser.ConfigParser()
    parser.read_string(config_text)
    if parser.has_section("loggers"):
        logging.config.fileConfig(parser, disable_existing_loggers=False)
    else:
        logging.basicConfig(level=logging.INFO, format="%(asctime)s %(levelname)s %(message)s")
    # Below this level Tornado quotes malformed requests, and urllib3 those of scripts.
    for name in ("tornado", "urllib3"):
        logging.getLogger(name).setLevel(logging.WARNING)


def log_request(handler: RequestHandler) -> None:
    request, status = handler.request, handler.get_status()
    if isinstance(handler, CallHandler):
        what = f"function={handler.reply.function} marks={handler.reply.marks}"
        if handler.reply.fault:
            logger.error("%s failed with %s", handler.reply.function, handler.reply.fault)
    elif status >= 400:
        what = f"path={request.path[:100]!a}"
    else:
        return
    line = f"{what} ms={request.request_time() * 1000:.1f} status={status}"
    if handler.settings["log_request_context"]:
        # A name that was refused may be a password typed into the wrong box.
        user = getattr(handler, "username", None) if status not in (401, 406) else None
        line += f" caller={request.remote_ip} user={user!a}"
        line += f" client={request.headers.get('TabPy-Client', '')[:100]!a}"
        line += f" tableau_user={request.headers.get('TabPy-User', '')[:100]!a}"
    logger.info(line)
