"""A protocol in words, for the methods section of a paper. Only what is stated is said."""

from rlgauge.model.protocol import Protocol
from rlgauge.model.text import counted

_FRAMES_PER_MINUTE = 3600
_PIPELINES = {
    "lua": "reduced to 84×84 luminance as in DeepMind's Lua code",
    "dqn-zoo": "reduced to 84×84 luminance as in DQN Zoo",
    "dopamine": "reduced to 84×84 greyscale as in Dopamine",
    "gymnasium": "reduced to 84×84 greyscale as in Gymnasium",
    "sb3": "reduced to 84×84 greyscale as in Stable-Baselines3",
    "spr": "reduced to 84×84 greyscale as in SPR",
    "saber": "reduced to 84×84 greyscale as in SABER",
    "raw": "given to the agent as RGB screens",
    "ram": "the console's RAM",
}
_REPORTED = {
    "final": "We report the final agent's score.",
    "best-snapshot": "We report the score of the best snapshot.",
    "training": "Scores are those of training episodes.",
    "curve": "We report scores throughout training.",
}


def methods_paragraph(protocol: Protocol) -> str:
    """How episodes began, were played and ended, and what was reported."""
    groups = (_start, _actions, _ending, _observations, _sample, _training)
    sentences = (", ".join(filter(None, group(protocol))) for group in groups)
    text = [f"{sentence[0].upper()}{sentence[1:]}." for sentence in sentences if sentence]
    return " ".join([*text, _REPORTED.get(protocol.reported or "", "")]).strip()


def _start(p: Protocol) -> list[str | None]:
    most = "a random number of" if p.noop_max is None else f"up to {p.noop_max}"
    count = most if None in (p.noop_min, p.noop_max) else f"{p.noop_min} to {p.noop_max}"
    noops = f"no-op {p.noop_unit}" if p.noop_unit else "no-ops"
    start_set = {None: "", "deepmind": " (DeepMind's set)"}.get(p.start_set, f" ({p.start_set})")
    start = {
        None: None,
        "none": "episodes began from a plain reset",
        "noop": f"episodes began with {count} {noops}",
        "human": f"episodes began from recorded points of play{start_set}",
    }[p.starts]
    points = {True: "whose points counted", False: "whose points did not count", None: None}
    fire = {
        "episode": "FIRE was pressed for the agent at the start",
        "life": "FIRE was pressed for the agent at the start of each life",
    }.get(p.press_fire or "")
    return [
        p.env_version and f"we used version {p.env_version} of the environment",
        None if p.game_mode is None else f"games were in mode {p.game_mode}",
        f"the difficulty was {p.difficulty}" if p.difficulty else None,
        start,
        points[p.score_counts_start] if p.starts in ("noop", "human") else None,
        fire and ("and " * bool(start) + fire),
    ]


def _actions(p: Protocol) -> list[str | None]:
    choice = {
        "minimal": "the agent chose from each game's minimal action set",
        "full": "the agent chose from all 18 actions",
    }.get(p.action_set or "")
    held = None
    if p.action_repeat:
        length = counted(p.action_repeat, "frame")
        if (p.action_repeat_max or 0) > p.action_repeat:
            length = f"{p.action_repeat} to {p.action_repeat_max} frames at random"
        exceptions = ", ".join(f"{n} in {game}" for game, n in p.action_repeat_by_game or ())
        held = f"each action was held for {length}" + (f" ({exceptions})" if exceptions else "")
    sticky = f"actions were sticky with probability {p.sticky_actions or 0:g} per frame"
    epsilon = f"a random action was taken with probability ε = {p.epsilon or 0:g}"
    return _with_and(
        choice,
        held,
        sticky if p.sticky_actions else "sticky actions were off" * (p.sticky_actions == 0),
        epsilon if p.epsilon else "no random actions were added" * (p.epsilon == 0),
    )


def _with_and(*clauses: str | None) -> list[str | None]:
    *rest, last = [clause for clause in clauses if clause] or [""]
    return [*rest, f"and {last}" if rest else last]


def _ending(p: Protocol) -> list[str | None]:
    cap = None if p.cap_frames is None else "episodes had no limit on their length"
    if p.cap_frames:
        minutes, rest = divmod(p.cap_frames, _FRAMES_PER_MINUTE)
        time = f" ({counted(minutes, 'minute')})" if p.action_set and not rest else ""
        start = {True: " including the start", False: " after the start", None: ""}
        counts = start[p.cap_counts_start] if p.starts != "none" else ""
        cap = f"episodes were cut at {p.cap_frames:,} frames{time}{counts}"
    return _with_and(
        cap,
        f"play stopped after {p.idle_cap_frames:,} frames without reward"
        if p.idle_cap_frames
        else None,
        {
            "ignored": "losing a life did not end an episode",
            "terminal": "losing a life ended the episode",
        }.get(p.life_loss or ""),
        "score counters that wrapped round were corrected" if p.repair_rollover else None,
    )


def _observations(p: Protocol) -> list[str | None]:
    pooling = {
        "max": "the maximum of the last two frames",
        "average": "colour-averaged over two frames",
    }.get(p.frame_pooling or "")
    parts = list(filter(None, (pooling, _PIPELINES.get(p.pipeline or "") or p.observation)))
    return [f"observations were {', '.join(parts)}" if parts else None]


def _sample(p: Protocol) -> list[str | None]:
    if p.episodes:
        return [f"each score is the mean unclipped return of {counted(p.episodes, 'episode')}"]
    if p.evaluation_frames:
        return [f"each score is the mean unclipped return over {p.evaluation_frames:,} frames"]
    return []


def _training(p: Protocol) -> list[str | None]:
    rewards = {
        "clipped": "rewards were clipped to [-1, 1]",
        "log": "rewards were scaled to sign(r) log(1 + |r|)",
        "raw": "rewards were left as they are",
    }.get(p.training_rewards or "")
    lives = {
        "ignored": "a lost life was not terminal",
        "terminal": "a lost life was terminal",
    }.get(p.training_life_loss or "")
    stated = " and ".join(filter(None, (rewards, lives)))
    return [f"in training, {stated}" if stated else None]
