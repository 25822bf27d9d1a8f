"""Task names: one spelling for each task, whatever a log calls it."""

import re
from dataclasses import dataclass
from functools import lru_cache
from typing import Literal

from rlgauge.model.text import name_key

Family = Literal["atari", "gym", "dmc"]


def _names(text: str) -> tuple[str, ...]:
    return tuple(text.split())


# ALE ROM ids. The 57 are those of dqn_zoo; the 26 are SPR's.
ATARI_57 = _names("""
    alien amidar assault asterix asteroids atlantis bank_heist battle_zone beam_rider berzerk
    bowling boxing breakout centipede chopper_command crazy_climber defender demon_attack
    double_dunk enduro fishing_derby freeway frostbite gopher gravitar hero ice_hockey jamesbond
    kangaroo krull kung_fu_master montezuma_revenge ms_pacman name_this_game phoenix pitfall pong
    private_eye qbert riverraid road_runner robotank seaquest skiing solaris space_invaders
    star_gunner surround tennis time_pilot tutankham up_n_down venture video_pinball wizard_of_wor
    yars_revenge zaxxon
""")
ATARI_26 = _names("""
    alien amidar assault asterix bank_heist battle_zone boxing breakout chopper_command
    crazy_climber demon_attack freeway frostbite gopher hero jamesbond kangaroo krull
    kung_fu_master ms_pacman pong private_eye qbert road_runner seaquest up_n_down
""")
_OTHER_ATARI = _names("air_raid carnival elevator_action journey_escape pooyan")

GYM_LOCOMOTION = _names("Walker2d HalfCheetah Humanoid Hopper Ant")
_OTHER_GYM = _names(
    "HumanoidStandup InvertedDoublePendulum InvertedPendulum Pusher Reacher Swimmer"
)

# The Control Suite's own benchmark set.
DMC_28 = _names("""
    acrobot-swingup acrobot-swingup_sparse ball_in_cup-catch cartpole-balance
    cartpole-balance_sparse cartpole-swingup cartpole-swingup_sparse cheetah-run finger-spin
    finger-turn_easy finger-turn_hard fish-swim fish-upright hopper-hop hopper-stand humanoid-run
    humanoid-stand humanoid-walk manipulator-bring_ball pendulum-swingup point_mass-easy
    reacher-easy reacher-hard swimmer-swimmer15 swimmer-swimmer6 walker-run walker-stand
    walker-walk
""")
_OTHER_DMC = _names("dog-run dog-stand dog-trot dog-walk quadruped-run quadruped-walk")

FAMILY_TASKS: dict[Family, tuple[str, ...]] = {
    "atari": ATARI_57 + _OTHER_ATARI,
    "gym": GYM_LOCOMOTION + _OTHER_GYM,
    "dmc": DMC_28 + _OTHER_DMC,
}


_KNOWN = {
    name_key(task): (task, family) for family, tasks in FAMILY_TASKS.items() for task in tasks
}
_ALIASES = {
    "cupcatch": "ballincupcatch",
    "montezumasrevenge": "montezumarevenge",
    "upanddown": "upndown",
    "jamesbond007": "jamesbond",
}
_VERSION = re.compile(r"[-_ ](v\d+)$", re.IGNORECASE)
_PREFIX = re.compile(
    r"^(?:ale|atari(?:100k|57)?|gym|mujoco|dm_control|dmc(?:[-_](?:visual|vision|proprio))?)[-_/ ]",
    re.IGNORECASE,
)
_ATARI_SUFFIX = re.compile(r"-?(?:NoFrameskip|Deterministic)$", re.IGNORECASE)


@dataclass(frozen=True)
class TaskName:
    """A task's usual name, with what its logged name says about the protocol."""

    task: str
    family: Family | None = None
    env_version: str | None = None
    observation: Literal["pixels", "states"] | None = None


@lru_cache(maxsize=4096)
def parse_task(logged: str) -> TaskName:
    """Recognise a task by its whole name. One that no suite knows keeps its name as logged."""
    name = logged.strip()
    found = _VERSION.search(name)
    version = found[1].lower() if found else None
    key = name_key(_ATARI_SUFFIX.sub("", _PREFIX.sub("", _VERSION.sub("", name))))
    known = _KNOWN.get(_ALIASES.get(key, key))
    if known is None:
        return TaskName(name, None, version)
    task, family = known
    if re.match(r"dmc[-_]vis", name, re.IGNORECASE):
        return TaskName(task, family, version, "pixels")
    if re.match(r"dmc[-_]proprio", name, re.IGNORECASE):
        return TaskName(task, family, version, "states")
    return TaskName(task, family, version)
