from dataclasses import replace
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from rlgauge.model.errors import InputError
from rlgauge.model.protocol import Protocol
from rlgauge.protocols.gaps import gaps_of, settle, show_value
from rlgauge.protocols.methods import methods_paragraph
from rlgauge.protocols.presets import get_preset, get_protocol, presets

# Starts, sticky actions, cap, actions, frames per step, epsilon and episodes.
PUBLISHED = {
    "bellemare-2013": ("none", 0, 18_000, "full", 5, 0.05, 500),
    "dqn-2013": (None, 0, None, "minimal", 4, 0.05, None),
    "nature-2015": ("noop", 0, 18_000, "minimal", 4, 0.05, 30),
    "gorila-noop": ("noop", 0, 18_000, "minimal", 4, 0.05, 30),
    "gorila-human-starts": ("human", 0, 108_000, "minimal", 4, 0.05, 100),
    "double-dqn": ("noop", 0, 18_000, "minimal", 4, 0.05, 100),
    "double-dqn-human-starts": ("human", 0, 108_000, "minimal", 4, 0.05, 100),
    "double-dqn-tuned": ("human", 0, 108_000, "minimal", 4, 0.001, 100),
    "dueling": ("noop", 0, 108_000, "minimal", 4, 0.001, 100),
    "dueling-human-starts": ("human", 0, 108_000, "minimal", 4, 0.001, 100),
    "nec": (None, None, None, None, 4, None, None),
    "dqfd": ("noop", 0, None, "full", 4, 0.01, None),
    "rainbow": ("noop", 0, 108_000, "minimal", 4, 0, 200),
    "machado-2018": ("none", 0.25, 18_000, "full", 5, 0.01, 100),
    "dopamine": ("none", 0.25, 108_000, "minimal", 4, 0.001, None),
    "atari-100k": ("noop", 0, 108_000, "minimal", 4, 0.001, 100),
    "saber": ("none", 0.25, 21_600_000, "full", 4, None, 100),
    "agent57": ("noop", 0, 108_000, "full", 4, 0.01, 50),
}


def test_presets_hold_the_published_values():
    names = "starts sticky_actions cap_frames action_set action_repeat epsilon episodes"
    found = {
        name: tuple(getattr(preset.protocol, field) for field in names.split())
        for name, preset in presets().items()
    }
    assert found == PUBLISHED


@pytest.mark.parametrize("name", PUBLISHED)
def test_every_stated_field_has_a_source_and_every_gap_a_choice(name):
    preset = get_preset(name)
    for field in ("games", *preset.protocol.stated()):
        assert preset.evidence[field].source
        assert preset.evidence[field].status in ("checked", "second-hand", "unverified")
    settled = settle(preset.protocol)
    assert gaps_of(settled) == []
    assert settled.stated().items() >= preset.protocol.stated().items()


def test_inline_changes_keep_the_rest_and_drop_what_they_make_moot():
    changed = get_protocol("Dopamine, epsilon=0.01, episodes=1k")
    assert changed == replace(
        get_protocol("dopamine"), epsilon=0.01, episodes=1000, evaluation_frames=None
    )
    assert changed.name == "dopamine,epsilon=0.01,episodes=1k"
    assert get_protocol("nature-2015,starts=none").noop_max is None
    assert get_protocol("nature-2015,action_repeat=2").random_action_repeat is None
    assert get_protocol("nature-2015,epsilon=unstated").epsilon is None
    assert get_protocol("env_version=v4") == Protocol(env_version="v4")


@given(st.sampled_from(list(PUBLISHED)))
def test_any_preset_can_be_typed_inline(name):
    stated = get_protocol(name).stated()
    typed = ",".join(f"{field}={show_value(value)}" for field, value in stated.items())
    assert get_protocol(typed) == get_protocol(name)


def test_the_stored_file_of_version_1_is_read():
    preset = get_preset(Path(__file__).parents[1] / "storage" / "v1" / "protocol.toml")
    assert preset.protocol == replace(
        get_protocol("nature-2015"),
        cap_frames=108_000,
        epsilon=0.01,
        action_repeat_by_game={"space_invaders": 3},
        reported=None,
    )
    assert (preset.protocol.name, preset.games) == ("ours", "pong,breakout")
    assert preset.evidence["epsilon"].source == "our appendix B"
    assert preset.evidence["noop_max"].source.startswith("Mnih")


def test_a_changed_copy_cannot_pass_for_a_preset(tmp_path):
    (tmp_path / "rainbow.toml").write_text("epsilon = 0.5")
    assert get_protocol(tmp_path / "rainbow.toml").name == "rainbow (rainbow.toml)"
    assert get_protocol(replace(get_protocol("rainbow"), epsilon=0.5)).name == "rainbow (changed)"


@pytest.mark.parametrize(
    ("spec", "message"),
    [
        ("natur-2015", "Did you mean 'nature-2015'"),
        ("dopamine,epsilom=0.1", "Did you mean 'epsilon'"),
        ("dopamine,epsilon=2", "probability from 0 to 1"),
        ("dopamine,epsilon=", "cannot read 'epsilon='"),
        ("dopamine,rainbow", "once for each"),
        ("starts=humans", "Did you mean 'human'"),
        ("noop_min=5,noop_max=2", "is above"),
        ("episodes=0", "from 1 up"),
        ("missing.toml", "missing.toml: no such file"),
    ],
)
def test_bad_names_and_fields(spec, message):
    with pytest.raises(InputError, match=message):
        get_protocol(spec)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "states no field"),
        ("epsilon = ", "is not valid TOML"),
        ("version = 2", "Upgrade"),
        ("base = 'rainbw'", "Did you mean 'rainbow'"),
        ("cap_frames = 1.5", "cap_frames cannot be 1.5"),
        ("epsilon = {value = 0.1, sorce = 'x'}", "Did you mean 'source'"),
        ("action_repeat_by_game = 3", "Give a table"),
    ],
)
def test_bad_files(tmp_path, text, message):
    (tmp_path / "mine.toml").write_text(text)
    with pytest.raises(InputError, match=f"mine.toml: .*{message}"):
        get_protocol(tmp_path / "mine.toml")


def test_a_field_without_effect_is_refused():
    with pytest.raises(InputError, match="noop_max has no effect without starts=noop"):
        settle(get_protocol("dopamine,noop_max=30"))


def test_the_methods_paragraph_says_what_is_stated_and_nothing_else():
    text = methods_paragraph(get_protocol("nature-2015"))
    for fact in ("1 to 30 no-op frames", "18,000 frames (5 minutes)", "ε = 0.05", "30 episodes"):
        assert fact in text
    assert methods_paragraph(get_protocol("nec")) == (
        "Each action was held for 4 frames. We report scores throughout training."
    )


def test_list_show_and_diff(cli):
    assert [row["name"] for row in cli("protocols", "list", "--json").json["results"]] == [
        *PUBLISHED
    ]
    shown = {
        row["field"]: row for row in cli("protocols", "show", "dueling", "--json").json["results"]
    }
    assert shown["action_repeat"]["status"] == "unverified"
    assert (shown["noop_unit"]["status"], shown["noop_unit"]["chosen"]) == ("unstated", "frames")
    assert "What it leaves out" in cli("protocols", "show", "nec").out

    tuned = cli("protocols", "diff", "double-dqn-human-starts", "double-dqn-tuned", "--json").json
    assert tuned["results"] == [
        {"field": "epsilon", "value": 0.05, "against_value": 0.001, "deciding": False}
    ]
    assert tuned["comparable"] == "yes"
    assert cli("protocols", "diff", "nec", "nec", "--json").json["comparable"] == "unknown"
    differing = cli("protocols", "diff", "nature-2015", "dopamine", "--json").json
    assert differing["differences"] == ["starts", "sticky_actions", "cap_frames"]
