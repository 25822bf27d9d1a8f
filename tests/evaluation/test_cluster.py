"""A real Dask scheduler with two worker processes, all on the loopback interface."""

import os
import socket
import subprocess
import sys
from contextlib import ExitStack

import pytest

import rlgauge
from rlgauge.evaluation import pools
from rlgauge.model.errors import InputError

SCHEDULER = """
import asyncio, distributed
async def main():
    async with distributed.Scheduler(
        host="127.0.0.1", port=0, dashboard=False, dashboard_address="127.0.0.1:0"
    ) as scheduler:
        print(scheduler.address, flush=True)
        await scheduler.finished()
asyncio.run(main())
"""
WORKER = """
import asyncio, sys, distributed
async def main():
    async with distributed.Worker(
        sys.argv[1], host="127.0.0.1", nthreads=1, dashboard=False, dashboard_address="127.0.0.1:0"
    ) as worker:
        print(worker.address, flush=True)
        await worker.finished()
asyncio.run(main())
"""
# Dask serves a few plain HTTP routes even without its dashboard; these settings leave none.
QUIET = {
    "DASK_DISTRIBUTED__SCHEDULER__HTTP__ROUTES": "[]",
    "DASK_DISTRIBUTED__WORKER__HTTP__ROUTES": "[]",
}


@pytest.fixture
def cluster(need, tmp_path):
    """The address, and the workers, of which the first to begin a third episode dies in it."""
    need("distributed")
    orders = {"FAULT": "crash-once", "MARKER": str(tmp_path / "crashed")}
    env = os.environ | QUIET | orders | {"DASK_TEMPORARY_DIRECTORY": str(tmp_path)}
    with ExitStack() as stack:

        def start(*arguments):
            process = subprocess.Popen(
                [sys.executable, "-c", *arguments],
                env=env,
                text=True,
                stdout=subprocess.PIPE,
                stderr=subprocess.DEVNULL,
            )
            stack.enter_context(process)
            stack.callback(process.kill)
            return process

        address = start(SCHEDULER).stdout.readline().strip()
        workers = [start(WORKER, address) for _ in range(2)]
        assert all(w.stdout.readline().startswith("tcp://127.0.0.1:") for w in workers)
        yield address, workers


def test_a_cluster_that_loses_a_worker_gives_the_identical_result(
    atari, players, cluster, tmp_path
):
    address, workers = cluster
    there = atari(players + "Faulty", episodes=8, scheduler=address, workers=None)
    assert sum(worker.poll() is not None for worker in workers) == 1
    here = atari(players + "Recurrent", episodes=8)
    assert there.results == here.results
    assert there.episodes.equals(here.episodes)

    # The surviving worker must not keep weights that a module read in an earlier run.
    agent = tmp_path / "agent.py"
    agent.write_text("ACTION = int(open(__file__ + '.txt').read())\nact = lambda _: [ACTION]")
    for action in (1, 2):
        (tmp_path / "agent.py.txt").write_text(str(action))
        there = atari(f"{agent}:act", episodes=1, scheduler=address)
        assert there.episodes.equals(atari(lambda _, a=action: [a], episodes=1).episodes)

    # The last worker dies in a batch, of which four episodes have finished.
    (tmp_path / "crashed").unlink()
    options = {"env": "CartPole-v1", "episodes": 6, "batch": 6, "out": tmp_path / "out"}
    with pytest.raises(InputError, match=r"no worker for 1 s.*Kept [45] finished"):
        rlgauge.evaluate(players + "Stalling", **options, scheduler=address, timeout=1)


def test_an_unreachable_scheduler(cli, need, monkeypatch):
    need("distributed"), need("ale_py")
    monkeypatch.setattr(pools, "_CONNECT_SECONDS", 0.3)
    with socket.socket() as reserved:
        reserved.bind(("127.0.0.1", 0))  # ours, and never listening
        address = f"tcp://127.0.0.1:{reserved.getsockname()[1]}"
        message = cli(
            "evaluate", "noop", "--protocol", "dopamine", "--games", "pong", "--scheduler", address
        ).error
    assert message.startswith(f"error: {address}: the Dask scheduler cannot be reached")
    assert message.count("\n") == 1
