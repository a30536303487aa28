"""Starting the server: defaults, settings, and refusals to start."""

import socket
import subprocess
import sys

import psutil
import pytest

from benchmarks.servers import HOST, clean_environment, password_settings, visstat_server
from tabpy_visstat import cli
from tabpy_visstat.server.network import is_loopback
from tests.wire import evaluate, send


def refusal_to_start(folder, *options, **settings):
    command = [sys.executable, "-m", "tabpy_visstat", "serve", *options]
    environment = clean_environment() | settings
    run = subprocess.run(
        command, cwd=folder, env=environment, capture_output=True, text=True, timeout=90
    )
    assert run.returncode == 1
    assert "Traceback" not in run.stderr
    return run.stderr


def test_the_default_address_is_this_machine_only():
    host = cli._parse(["serve"]).host
    assert all(is_loopback(found[4][0]) for found in socket.getaddrinfo(host, None))


def test_it_listens_only_where_it_was_told_and_says_what_to_enter(server):
    parent = psutil.Process(server.process.pid)
    sockets = [s for p in [parent, *parent.children(recursive=True)] for s in p.net_connections()]
    assert {s.laddr for s in sockets if s.status == psutil.CONN_LISTEN} == {(HOST, server.port)}
    assert f"Port:         {server.port}" in server.output()
    assert [path.name for path in server.folder.iterdir()] == ["output.txt"]


def test_another_address_without_a_password_is_refused_with_the_fix(tmp_path):
    message = refusal_to_start(tmp_path, "--host", "0.0.0.0")
    assert "tabpy-user add" in message
    assert "TABPY_PWD_FILE" in message


def test_a_port_in_use_is_named(tmp_path):
    with socket.create_server((HOST, 0)) as taken:
        port = str(taken.getsockname()[1])
        message = refusal_to_start(tmp_path, "--host", HOST, "--port", port)
    assert f"port {port} is already in use" in message


@pytest.mark.parametrize(
    "text", [None, "TABPY_PWD_FILE = no section", "[TabPy]\nTABPY_PWD_FILE = absent.txt"]
)
def test_settings_that_cannot_be_read_never_start_an_open_server(tmp_path, text):
    if text:
        (tmp_path / "tabpy.conf").write_text(text)
    message = refusal_to_start(tmp_path, "--host", HOST, "--config", "tabpy.conf")
    assert "settings cannot be used" in message


def test_a_config_file_from_notepad_wins_over_the_environment(tmp_path):
    text = (
        "[TabPy]\r\nTABPY_EVALUATE_ENABLE = false\r\n"
        "[loggers]\r\nkeys=root\r\n[handlers]\r\nkeys=file\r\n[formatters]\r\nkeys=\r\n"
        "[logger_root]\r\nlevel=DEBUG\r\nhandlers=file\r\n"
        "[handler_file]\r\nclass=FileHandler\r\nargs=('calls.log',)\r\n"
    )
    (tmp_path / "tabpy.conf").write_bytes(text.encode("utf-8-sig"))
    settings = password_settings(tmp_path) | {"TABPY_EVALUATE_ENABLE": "true"}
    settings |= {"twice": "1", "TWICE": "1"}
    with visstat_server(tmp_path, "--config", "tabpy.conf", **settings) as server:
        assert evaluate(server, "return int(1)", [4]).status == 404
        body = {"data": {"value": [7654321, 7654322, 7654323]}}
        assert send(server, "POST", "/query/visstat_zscore", body).json["response"] == [-1, 0, 1]
        assert send(server, "GET", "/info", headers={"Authorization": None}).status == 401
    log = (tmp_path / "calls.log").read_text()
    assert "function=visstat_zscore marks=3" in log
    assert "7654321" not in log
