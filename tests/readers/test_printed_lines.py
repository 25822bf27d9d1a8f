"""Console logs, which are read where there is no other."""

import pytest
from sample_logs import csv, names, points, put, said

from rlgauge import RlgaugeError, read
from rlgauge.readers.formats import printed_lines

CURVE = [(1000 * i, y) for i, y in enumerate([-3.5, 1, 14, 15, 92, 65], 1)]


def printed(line):
    return "".join(line.format(n=n, x=x, y=y) + "\n" for n, (x, y) in enumerate(CURVE, 1))


@pytest.mark.parametrize(
    "line",
    [
        "Episode {n} | Steps {x} | Reward {y} | Best 99",
        "2024-12-24 19:34:06,929 - INFO - Episode: {n}/500, Total steps: {x:,}, Reward: {y:.2f}",
        "[train] step={x} episode_return={y} loss=nan",
        "\x1b[32mTimestep {x}\tScore: {y}\x1b[0m\tEpsilon: 1e-3",
        "Total T: {x} Episode Num: {n} Episode T: 1000 Reward: {y}",
    ],
)
def test_lines_as_scripts_print_them(tmp_path, line):
    put(tmp_path / "dqn_seed3.log", "Using device: cpu\n" + printed(line) + "Done in 12.5 s\n")
    for source in (tmp_path, tmp_path / "dqn_seed3.log"):
        curves = read(source, episode_window=1)
        assert (names(curves), points(curves)) == ([("dqn", "unnamed", "3")], [CURVE])
        assert said(curves.warnings, "read from printed lines")


def test_evaluations_come_first_but_not_a_final_test_or_records(tmp_path):
    path = put(tmp_path / "a.log", printed("step: {x}, reward: 7\n[eval] step: {x}, reward: {y}"))
    assert points(read(path)) == [CURVE]
    lines = printed("step: {x}, reward: {y}") + printed("[test] episode: {n}, reward: 7")
    assert points(read(put(path, lines))) == [CURVE]
    with pytest.raises(RlgaugeError):
        read(put(path, printed("Saved a model! step: {x}, reward: {y}")))


def test_a_console_log_is_passed_over_beside_any_other(tmp_path):
    put(tmp_path / "out.log", printed("step: {x}, reward: 7"))
    put(tmp_path / "dqn.csv", csv("step,return", *CURVE))
    assert points(read(tmp_path)) == [CURVE]


@pytest.mark.parametrize(
    "block",
    [
        "---- Iteration #{n} ----\nAverage Return: {y}\nLoss: 0.3\nTimesteps So Far: {x}\n----\n",
        "Step: {x}\r\nReward: {y}\r",
        "-----\n| Epoch | {n} |\n| AverageEpRet | {y} |\n| TotalEnvInteracts | {x:.3g} |\n-----",
        "Step: {x}\nReward: 7\n\nEvaluation:\nStep: {x}\nReward: {y}\n",
    ],
)
def test_blocks_with_one_number_on_each_line(tmp_path, block):
    assert points(read(put(tmp_path / "ppo.txt", printed(block)))) == [CURVE]


def test_the_boxes_of_stable_baselines3(tmp_path, need):
    logger = need("stable_baselines3.common.logger")
    log = logger.configure(str(tmp_path), ["log"])
    for n, (x, y) in enumerate(CURVE):
        log.record("rollout/ep_rew_mean", y)
        log.record("time/total_timesteps", x)
        if n:  # the first box comes before any update
            log.record("train/loss", 0.5)
        log.dump(x)
    log.close()
    curves = read(tmp_path)
    assert points(curves) == [CURVE]
    assert curves.curves[0].unit.value == "agent-steps"
    assert said(curves.warnings, "the last 100 episodes")


def test_lines_from_before_the_first_loss_are_kept(tmp_path):
    lines = (f"step: {x}, reward: {y}{', loss: 1' * (x > 1000)}\n" for x, y in CURVE)
    assert points(read(put(tmp_path / "a.log", "".join(lines)))) == [CURVE]


def test_a_refused_table_is_not_searched_whole(tmp_path, monkeypatch):
    assert points(read(put(tmp_path / "nohup", printed("step: {x}, reward: {y}")))) == [CURVE]
    monkeypatch.setattr(printed_lines, "_joined", lambda *_: pytest.fail("it was searched"))
    with pytest.raises(RlgaugeError, match="no return"):
        read(put(tmp_path / "a.csv", csv("step,loss", *CURVE)))
