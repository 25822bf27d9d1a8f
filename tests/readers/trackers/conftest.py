import os
import socket
import subprocess
import sys
import time
from functools import cache
from pathlib import Path

import pytest

QUIET = {
    "MLFLOW_DISABLE_TELEMETRY": "true",
    "WANDB_ERROR_REPORTING": "false",
    "DO_NOT_TRACK": "true",
    "NO_PROXY": "127.0.0.1",
    # A test that forgot its stand-in must not reach the hosted service.
    "WANDB_BASE_URL": "http://127.0.0.1:9",
}


@pytest.fixture(autouse=True)
def cache_folder(tmp_path, monkeypatch):
    for name, value in {**QUIET, "RLGAUGE_CACHE": str(tmp_path / "cache")}.items():
        monkeypatch.setenv(name, value)
    monkeypatch.setenv("NETRC", str(tmp_path / "netrc"))
    return tmp_path / "cache"


@pytest.fixture(scope="session")
def written(tmp_path_factory, need):
    """`written("mlflow")` is the folder into which that tracker's own client has written."""

    @cache
    def write(tracker):
        os.environ.update(QUIET)
        need(tracker)
        folder = tmp_path_factory.mktemp(tracker)
        script = Path(__file__).with_name("write_stores.py")
        subprocess.run([sys.executable, script, folder, tracker], check=True, capture_output=True)
        return folder

    return write


@pytest.fixture(scope="session")
def mlflow_server(written):
    """The address of MLflow's own server application, in one process."""
    folder = written("mlflow") / "server"
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    store = {
        "_MLFLOW_SERVER_FILE_STORE": f"sqlite:///{folder}/mlflow.db",
        "_MLFLOW_SERVER_ARTIFACT_ROOT": str(folder),
    }
    program = f"from mlflow.server import app; app.run('127.0.0.1', {port}, threaded=True)"
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    with subprocess.Popen(
        [sys.executable, "-c", program], env=os.environ | store, **quiet
    ) as server:
        try:
            while socket.socket().connect_ex(("127.0.0.1", port)):
                assert server.poll() is None
                time.sleep(0.2)
            yield f"127.0.0.1:{port}"
        finally:
            server.kill()


@pytest.fixture
def crossings(cli):
    """Each algorithm's first crossing, with its task and its number of runs."""

    def measure(*arguments, score=50):
        found = cli("measure", *arguments, "--score", score, "--rule", "first", "--json").json
        return {r["algorithm"]: (r["task"], r["runs"], r["samples"]) for r in found["results"]}

    return measure
