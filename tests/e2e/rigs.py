"""Real servers for the tests, each on loopback in a folder of its own."""

import contextlib
import gzip
import json
import os
import shutil
import subprocess
import tempfile
import urllib.parse
import urllib.request
from pathlib import Path

import pytest

from agents import eventually, free_port

DIRECT = urllib.request.build_opener(urllib.request.ProxyHandler({}))


def need(*programs, root=False):
    """Outside CI, a test that lacks its server is skipped. In CI that is a failure."""
    lacking = [name for name in programs if not shutil.which(name, path=os.environ["PATH"] + ":/usr/sbin")]
    if root and os.geteuid() != 0:
        lacking.append("root")
    if lacking:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"this needs {', '.join(lacking)}")


def get_json(request):
    try:
        with DIRECT.open(request, timeout=60) as response:
            return json.load(response)
    except urllib.error.HTTPError as error:
        if error.code == 400:
            raise AssertionError(error.read()) from None
        return None
    except OSError:
        return None


@contextlib.contextmanager
def running(command, **options):
    process = subprocess.Popen(list(map(str, command)), stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL, **options)
    try:
        yield process
    finally:
        process.terminate()
        process.wait(60)


@contextlib.contextmanager
def prometheus(folder, targets, rules):
    """`targets` is part of a scrape_config. Yields a function that runs an instant query."""
    need("prometheus")
    config = {
        "global": {"scrape_interval": "500ms", "evaluation_interval": "500ms"},
        "rule_files": [str(rules)],
        "scrape_configs": [{"job_name": "gpu", **targets}],
    }
    (folder / "prometheus.yml").write_text(json.dumps(config))
    address = f"127.0.0.1:{free_port()}"

    def query(expression):
        answer = get_json(f"http://{address}/api/v1/query?" + urllib.parse.urlencode({"query": expression}))
        return answer["data"]["result"] if answer else []

    with running(["prometheus", "--config.file", folder / "prometheus.yml", "--storage.tsdb.path", folder / "tsdb", "--web.listen-address", address]):
        yield query


@contextlib.contextmanager
def zabbix(postgres):
    """Yields a function that calls the API as the administrator."""
    need("zabbix_server", "php", root=True)
    account = {"user": "zabbix", "group": "zabbix", "extra_groups": [], "env": {}, "cwd": "/"}
    database_port, server_port, web_port = postgres.port, free_port(), free_port()
    with contextlib.ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        shutil.chown(folder, "zabbix")
        schema = "".join(gzip.open(f"/usr/share/zabbix-server-pgsql/{name}.sql.gz").read().decode() for name in ("schema", "images", "data"))
        # The stock host is turned off, so that the server polls nothing but the test's own agent.
        postgres.sql(schema + "\nupdate hosts set status = 1 where status = 0;")

        settings = {
            "DBHost": "127.0.0.1", "DBPort": database_port, "DBName": "postgres", "DBUser": "postgres", "ListenIP": "127.0.0.1",
            "ListenPort": 10051 + server_port % 20000, "LogFile": folder / "server.log", "PidFile": folder / "server.pid", "SocketDir": folder,
            "CacheUpdateFrequency": 1, "StartDiscoverers": 0, "StartPingers": 0,
        }
        (folder / "server.conf").write_text("".join(f"{key}={value}\n" for key, value in settings.items()))
        stack.enter_context(running(["/usr/sbin/zabbix_server", "--foreground", "-c", folder / "server.conf"], **account))

        # Debian fixes the path of the front end's configuration, so the tests run a copy of it.
        shutil.copytree("/usr/share/zabbix", folder / "web", symlinks=True)
        loader = folder / "web/include/classes/core/CConfigFile.php"
        loader.write_text(loader.read_text().replace("/etc/zabbix/zabbix.conf.php", str(folder / "web.php")))
        (folder / "web.php").write_text(
            f"<?php $DB = ['TYPE' => 'POSTGRESQL', 'SERVER' => '127.0.0.1', 'PORT' => '{database_port}', 'DATABASE' => 'postgres',"
            " 'USER' => 'postgres', 'PASSWORD' => '', 'SCHEMA' => '', 'ENCRYPTION' => false, 'DOUBLE_IEEE754' => true];"
        )
        stack.enter_context(running([shutil.which("php"), "-S", f"127.0.0.1:{web_port}", "-t", folder / "web"], **account))

        def call(method, params, **auth):
            body = json.dumps({"jsonrpc": "2.0", "id": 1, "method": method, "params": params, **auth}).encode()
            answer = get_json(urllib.request.Request(f"http://127.0.0.1:{web_port}/api_jsonrpc.php", body, {"Content-Type": "application/json-rpc"}))
            assert not answer or "error" not in answer, answer
            return answer and answer["result"]

        token = eventually(lambda: call("user.login", {"username": "Admin", "password": "zabbix"}))
        yield lambda method, **params: call(method, params, auth=token)
