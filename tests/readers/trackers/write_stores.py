"""Have each tracker's real client write the same runs, offline: `write_stores.py FOLDER TRACKER`.

Evaluation k of 10 lies at 1,000 k steps, and returns SLOPE k + seed - 2. So the mean of seeds
1 to 3 reaches 50 at 5,000 steps for ppo, and at 2,500 for sac.
"""

import os
import sys
from pathlib import Path

SLOPES = {"ppo": 10, "sac": 20}
START = 1_700_000_000_000  # milliseconds
SECRET = "hunter2-hunter2"
LONG_ROWS = 250


def runs():
    for algorithm, slope in SLOPES.items():
        for seed in (1, 2, 3):
            config = {"algo": algorithm, "env_id": "Hopper-v4", "seed": seed, "api_key": SECRET}
            points = [(1000 * k, slope * k + seed - 2.0) for k in range(1, 11)]
            yield f"{algorithm}-{seed}", config, points


def write_mlflow(folder):
    from mlflow import MlflowClient
    from mlflow.entities import Metric, Param

    def add(experiment, name, config, rows, end=True):
        run = client.create_run(experiment, START, run_name=name).info.run_id
        metrics = [Metric(key, y, START + 1000 * i, x) for i, (key, x, y) in enumerate(rows)]
        client.log_batch(run, metrics, [Param(key, str(value)) for key, value in config.items()])
        if end:
            client.set_terminated(run)
        return run

    for store in (f"file://{folder}/mlruns", f"sqlite:///{folder}/mlflow.db"):
        client = MlflowClient(store)
        hopper = client.create_experiment("rl/hopper")
        for name, config, points in runs():
            rows = [row for x, y in points for row in (("loss", x, 1 / x), ("eval/return", x, y))]
            add(hopper, name, config, rows)
        add(hopper, "parent", {}, [])
        client.delete_run(add(hopper, "deleted", config, [("eval/return", 1000, 1e6)]))
        client.create_experiment("empty")
    (folder / "server").mkdir()
    (folder / "server/mlflow.db").write_bytes((folder / "mlflow.db").read_bytes())

    client = MlflowClient(f"sqlite:///{folder}/server/mlflow.db")
    rows = [("eval/return", 10 * k, k) for k in range(1, LONG_ROWS + 1)]
    add(client.create_experiment("long"), "long", config, rows)
    odd = [1, float("nan"), float("inf"), 4]
    rows = [("eval/return", 1000 * k, y) for k, y in enumerate(odd, 1)]
    add(client.create_experiment("odd"), "odd", config, rows)
    add(client.create_experiment("going"), "going", config, rows[:1], end=False)
    rows = [row for x, y in points for row in (("global_step", 0, x), ("eval/return", 0, y))]
    add(client.create_experiment("no steps"), "no steps", config, rows)


def write_wandb(folder):
    import wandb

    quiet = {"x_disable_stats": True, "x_disable_meta": True, "x_disable_machine_info": True}

    def start(where, name, config):
        (folder / where).mkdir(exist_ok=True)
        settings = wandb.Settings(mode="offline", silent=True, console="off", **quiet)
        return wandb.init(dir=folder / where, name=name, config=config, settings=settings)

    for name, config, points in runs():
        with start(".", name, config) as run:
            for x, y in points:
                run.log({"loss": 1 / x})
                run.log({"global_step": x, "eval/return": y})
    with start("long", "long", {"algo": "ppo"}) as run:
        run.config.update({"env": {"env_id": "Ant-v4"}, "note": "x" * 70_000})
        for k in range(1, 601):
            run.log({"eval": {"return": k if k != 7 else float("nan")}, "text": "a"}, step=100 * k)


def write_trackio(folder):
    import trackio

    for name, config, points in runs():
        quiet = {"auto_log_gpu": False, "auto_log_cpu": False, "embed": False}
        run = trackio.init(project="hopper", name=name, config=config, **quiet)
        for x, y in points:
            run.log({"loss": float("nan")}, step=x)
            run.log({"eval/return": y}, step=x)
        run.finish()


if __name__ == "__main__":
    root = Path(sys.argv[1])
    os.chdir(root)
    os.environ.update(
        MLFLOW_DISABLE_TELEMETRY="true",
        MLFLOW_ALLOW_FILE_STORE="true",
        WANDB_MODE="offline",
        WANDB_ERROR_REPORTING="false",
        WANDB_BASE_URL="http://127.0.0.1:9",
        HF_HUB_OFFLINE="1",
        HF_HUB_DISABLE_TELEMETRY="1",
        DO_NOT_TRACK="true",
        TRACKIO_DIR=str(root / "trackio"),
    )
    globals()[f"write_{sys.argv[2]}"](root)
