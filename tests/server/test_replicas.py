"""Two replicas behind real nginx, with the config in ops/."""

import shutil
import subprocess
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from dataclasses import replace

import pytest

from benchmarks.servers import (
    HOST,
    free_port,
    password_settings,
    tls_settings,
    visstat_server,
    wait_for_port,
)
from tests.support import ROOT
from tests.wire import ZSCORE, evaluate, eventually

NGINX = shutil.which("nginx")
TEMPORARY_PATHS = ("client_body", "proxy", "fastcgi", "uwsgi", "scgi")


def nginx_config(folder, port, replicas):
    """The shipped file with this test's ports and certificate, inside a minimal main file."""
    site = (ROOT / "ops" / "nginx.conf").read_text()
    changes = {
        "listen 443": f"listen {HOST}:{port}",
        "127.0.0.1:9005": f"{HOST}:{replicas[0].port}",
        "127.0.0.1:9006": f"{HOST}:{replicas[1].port}",
        "/etc/visstat": str(folder),
    }
    for shipped, local in changes.items():
        assert shipped in site
        site = site.replace(shipped, local)
    paths = "".join(f"{name}_temp_path {folder}/{name};" for name in TEMPORARY_PATHS)
    (folder / "nginx.conf").write_text(
        f"daemon off; master_process off; pid {folder}/pid; events {{}}\n"
        f"http {{ access_log off; {paths}\n{site} }}"
    )
    return folder / "nginx.conf"


@pytest.mark.skipif(not NGINX, reason="nginx is not installed")
def test_killing_a_replica_under_load_fails_no_call(tmp_path):
    passwords, port = password_settings(tmp_path), free_port()
    with ExitStack() as stack:
        replicas = []
        for name in "ab":
            replicas.append(stack.enter_context(visstat_server(tmp_path / name, **passwords)))
        front = replace(replicas[0], port=port, settings=passwords | tls_settings(tmp_path))
        config = nginx_config(tmp_path, port, replicas)
        nginx = stack.enter_context(subprocess.Popen([NGINX, "-e", "stderr", "-c", config]))
        stack.callback(nginx.terminate)
        assert wait_for_port(port, nginx)

        def call(at):
            # Every tenth call is large, so that some are in a worker when their replica dies.
            copies = 100_000 if at % 10 == 0 else 1
            answer = evaluate(front, ZSCORE, [at, at + 1, at + 2] * copies)
            return answer.status == 200 and answer.json[1::3] == [0] * copies

        with ThreadPoolExecutor(8) as clients:
            calls = [clients.submit(call, at) for at in range(400)]
            eventually(lambda: all(r.output().count("status=200") > 20 for r in replicas))
            replicas[0].process.kill()
            assert not all(call.done() for call in calls)
            assert all(call.result() for call in calls)
