"""Recording start sets, and playing from them."""

from dataclasses import replace
from pathlib import Path

import pytest

from rlgauge.api.make_env import make_env
from rlgauge.model.errors import InputError
from rlgauge.protocols.presets import get_protocol
from rlgauge.protocols.verdict import judge
from rlgauge.storage.start_set import Start, read_start_set, write_start_set

STORED = Path(__file__).parents[1] / "storage" / "v1" / "starts.json"


def test_an_agents_start_set_is_played_named_and_kept_out_of_the_score(cli, atari, tmp_path):
    """Q*bert is the game whose saved states do not restore."""
    record = ("starts", "record", "qbert", "--agent", "random", "--count", 3, "--max-frames", 400)
    recorded = cli(*record, "--episodes", 1, "--out", tmp_path / "mine", "--json").json
    frames = [row["frames"] for row in recorded["results"]]
    assert len(set(frames)) == 3 and max(row["score"] for row in recorded["results"]) > 0
    assert recorded["start_set"].startswith("mine@")

    options = {"games": "qbert", "starts": tmp_path / "mine", "episodes": 4}
    result = atari("noop", protocol=f"double-dqn-tuned,cap_frames={max(frames) + 1}", **options)
    assert result.episodes["start_frames"].to_list() == [*frames, frames[0]]
    assert set(result.episodes["frames"]) == {max(frames) + 1}
    assert result.episodes["score"][frames.index(max(frames))] == 0
    assert result.results[0]["start_set"] == recorded["start_set"]
    assert any("not comparable with published" in warning for warning in result.warnings)
    [curve] = result.curves
    assert judge(curve.protocol, get_protocol("double-dqn-tuned"), ["starts"]).comparable == "no"
    assert "already exists" in cli(*record, "--out", tmp_path / "mine").error


def test_the_stored_set_replays_and_trains(cli, need, tmp_path):
    need("ale_py")
    shown = cli("starts", "show", STORED, "--json").json["results"]
    env = make_env("breakout", "gorila-human-starts", starts=STORED)
    assert [env.reset()[1]["episode_frames"] for _ in shown] == [row["frames"] for row in shown]


def test_sets_that_do_not_fit(atari, cli, tmp_path):
    human = {"protocol": "gorila-human-starts,cap_frames=400", "starts": STORED}
    with pytest.raises(InputError, match="is a start set for breakout, not pong"):
        atari("noop", games="pong", **human)
    with pytest.raises(InputError, match="the protocol uses none"):
        atari("noop", starts=STORED)
    with pytest.raises(InputError, match="fills the cap"):
        atari("noop", protocol="gorila-human-starts,cap_frames=2", starts=STORED)
    other = replace(read_start_set(STORED), starts=(Start("1*20", "0" * 64),))
    write_start_set(tmp_path / "other.json", other)
    with pytest.raises(InputError, match="does not replay to its checksum"):
        atari("noop", **human | {"starts": tmp_path / "other.json"})
    assert "does not replay" in cli("starts", "show", tmp_path / "other.json").error


def test_recording_at_the_keyboard(cli, need, monkeypatch, tmp_path):
    need("ale_py")
    monkeypatch.setenv("SDL_VIDEODRIVER", "dummy")
    pygame = need("pygame")
    down, up = pygame.KEYDOWN, pygame.KEYUP
    script = {
        3: [(down, pygame.K_SPACE), (up, pygame.K_SPACE)],
        5: [(down, pygame.K_RIGHT)],
        9: [(down, pygame.K_w), (down, pygame.K_SPACE)],
        11: [(down, pygame.K_RETURN), (down, pygame.K_LEFT), (up, pygame.K_SPACE)],
        13: [(down, pygame.K_p)],
        16: [(down, pygame.K_RETURN), (down, pygame.K_ESCAPE)],
    }
    drawn = []

    def type_between_frames():
        drawn.append(pygame.surfarray.array3d(pygame.display.get_surface())[::50, ::50].any())
        for kind, key in script.get(len(drawn), ()):
            pygame.event.post(pygame.event.Event(kind, key=key))

    monkeypatch.setattr(pygame.display, "flip", type_between_frames)
    result = cli("starts", "record", "breakout", "--out", tmp_path / "me.json", "--json").json
    assert result["player"] == "keyboard" and all(drawn)
    # 1 is FIRE, 3 RIGHT, 14 UPRIGHTFIRE and 2 UP, which is what is left when sides cancel.
    assert sorted(start.actions for start in read_start_set(tmp_path / "me.json").starts) == [
        "0*3 1*1 0*1 3*4 14*2",
        "0*3 1*1 0*1 3*4 14*2 2*2",
    ]
