from functools import partial
from pathlib import Path

import pytest

import rlgauge


@pytest.fixture(autouse=True)
def own_cache(tmp_path, monkeypatch):
    """Unfinished evaluations go to the user's cache, which tests must leave alone."""
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))


@pytest.fixture
def atari(need):
    """`evaluate` in this process, by default on a few short episodes of Breakout."""
    need("ale_py")
    protocol = "nature-2015,cap_frames=200"
    return partial(rlgauge.evaluate, protocol=protocol, games="breakout", episodes=3, workers=1)


@pytest.fixture(scope="session")
def players():
    """The prefix that names an agent of players.py."""
    return f"{Path(__file__).with_name('players.py')}:"


@pytest.fixture(scope="session")
def finish():
    """Play an episode that is under way to its end."""

    def run(playing, agent):
        try:
            turn = next(playing)
            while True:
                turn = playing.send(agent.act([turn])[0])
        except StopIteration as end:
            return end.value

    return run
