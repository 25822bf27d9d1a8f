"""What a column or tag holds, judged by its name."""

import re
from collections.abc import Iterable, Sequence
from functools import lru_cache

from rlgauge.model.curves import Returns
from rlgauge.model.errors import InputError, UnknownNameError
from rlgauge.model.remarks import Remark
from rlgauge.model.text import listing, name_key
from rlgauge.model.units import Unit


class NoReturnError(InputError):
    """A file that was read, but holds no return."""


class NotATableError(NoReturnError):
    """Sound JSON or arrays, of a shape that holds no curves."""


def _words(text: str) -> tuple[str, ...]:
    return tuple(text.split())


# Names whose words only their capitals part.
_CAMEL_CASE = {name.casefold(): name for name in ("AverageEpRet", "AverageTestEpRet")}


def tokens(name: str) -> list[str]:
    """`AverageTestEpRet1` gives average, test, ep, ret, 1."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", _CAMEL_CASE.get(name.casefold(), name))
    return re.findall(r"[^\W\d_]+|\d+", spaced.casefold())


# Names of x, best first. Steps of an environment are agent steps to some and frames to others.
_FRAMES = _words("frames frame numframes totalframes envframes originalenvironmentsteps")
_AGENT_STEPS = _words("agentsteps agentstep")
_INTERACTIONS = _words("""
    totalenvinteracts totaltimesteps timestepstotal numenvstepssampledlifetime numenvstepssampled
    envstep envsteps environmentstep environmentsteps totalenvsteps numenvsteps timesteps timestep
    numtimesteps interactions
""")
_STEPS = _words("""
    stepsaslogged globalstep globalsteps totalsteps numsteps stepcount samples step steps
    trainingsteps trainingstep x xs
""")
_EPISODES = _words("episode episodes numberofepisodes episodestotal numepisodes")
_ROUNDS = _words("iteration iterations trainingiteration iter epoch epochs")
_TIME = _words("timeaslogged hour hours minutes seconds time walltime")
_X_NAMES = (*_FRAMES, *_AGENT_STEPS, *_INTERACTIONS, *_STEPS, *_EPISODES, *_ROUNDS)
_X_RANK = {key: rank for rank, key in enumerate((*_X_NAMES, "timeaslogged"))}
LOG_CALLS = "_step"  # Weights & Biases

IDENTITY_ROLES = ("algorithm", "task", "seed")
ROLE_NAMES = {
    "algorithm": _words("algorithm algo alg method agent agentname expname series"),
    "task": _words("task game env environment envname envid taskname gamename panel"),
    "seed": _words("seed run runid trial trialid runname replicate repetition"),
    "length": _words("episodelength episodiclength episodesteps episodelen eplen length l"),
}
METRIC_NAMES = _words("metric tag key variable")
VALUE_NAMES = _words("value y ys mean")


def _x_key(name: str) -> str:
    return name_key(name.rpartition("/")[2])


def x_candidates(names: Iterable[str]) -> list[str]:
    """The names that could count samples, best first."""
    found = [name for name in names if _x_key(name) in _X_RANK and not _counts_within_episode(name)]
    return sorted(found, key=lambda name: (name == LOG_CALLS, _X_RANK[_x_key(name)], "/" in name))


def _counts_within_episode(name: str) -> bool:
    return "/" in name and bool({"episode", "eval", "test"} & set(tokens(name.rpartition("/")[0])))


def x_unit(name: str) -> Unit:
    """The unit that the name of x states. Most names state none."""
    for keys, unit in (
        (_FRAMES, Unit.FRAMES),
        (_AGENT_STEPS, Unit.AGENT_STEPS),
        (_EPISODES, Unit.EPISODES),
        (_TIME, Unit.TIME),
    ):
        if _x_key(name) in keys:
            return unit
    return (
        Unit.TIME
        if {"time", "runtime"} & set(tokens(name)[:2]) and not x_candidates([name])
        else Unit.AS_LOGGED
    )


def counts_interactions(name: str) -> bool:
    """Whether x is frames or agent steps for certain, without saying which."""
    return _x_key(name) in _INTERACTIONS


def counts_rounds(name: str) -> bool:
    """Whether x counts epochs, iterations or calls to the logger, and so not samples."""
    return name == LOG_CALLS or _x_key(name) in _ROUNDS


_RETURN = frozenset(_words("return returns reward rewards rew ret score scores hns eprewmean"))
_EVALUATION = frozenset(_words("eval evaluation evaluator test testing val validation"))
_TRAINING = frozenset(_words("train training traning rollout exploration explore sampler actor"))
_EPISODIC = frozenset(_words("episode episodic episodes ep total sum"))
_AVERAGE = frozenset(_words("mean avg average median"))
_STATISTIC = frozenset(
    _words("std stdev stddev sd se sem stderr var variance min max low high lower upper ci err")
)
_NOT_A_RETURN = _STATISTIC | frozenset(
    _words("""
    loss losses error len length lengths batch pred predicted prediction model head intrinsic
    scale scaled norm normed discounted best target count rate step steps time timestamp runtime
    grad gradient entropy ent kl lr alpha epsilon eps fps sps q qf acc accuracy success clip
    clipped coef weight weights hist threshold config f mse mae imag imagined replay buffer
    explained advantage duration elapsed updates memory temperature beta gamma penalty cost
    """)
)
# What the common libraries call the return, best first, where their logs hold several.
_USUAL = {
    name_key(name): (rank, returns)
    for rank, (name, returns) in enumerate(
        [
            ("eval/mean_reward", "evaluation"),
            ("AverageTestEpRet", "evaluation"),
            ("test/reward", "evaluation"),
            ("test/returns_stat/mean", "evaluation"),
            ("rollout/ep_rew_mean", "training"),
            ("charts/episodic_return", "training"),
            ("episode/score", "training"),
            ("AverageEpRet", "training"),
            ("eprewmean", "training"),
            ("env_runners/episode_return_mean", "training"),
            ("ray/tune/env_runners/episode_return_mean", "training"),
            ("episode_reward_mean", "training"),
            ("ray/tune/episode_reward_mean", "training"),
            ("score", "unknown"),
        ]
    )
}


def is_other_quantity(name: str) -> bool:
    """Whether the name says that this is a loss, a length, a spread or the like."""
    words = set(tokens(name))
    return bool(words & _NOT_A_RETURN) or name.endswith(("__MIN", "__MAX"))


@lru_cache(maxsize=65536)
def is_return(name: str) -> bool:
    """Whether the name is that of a return."""
    return bool(set(tokens(name)) & _RETURN) and not is_other_quantity(name)


def returns_of(name: str) -> Returns:
    """Whether the name says that its returns come from evaluation or from training."""
    words = set(tokens(name))
    if words & _EVALUATION:
        return "evaluation"
    usual = _USUAL.get(name_key(name), (0, "unknown"))[1]
    return "training" if words & _TRAINING or usual == "training" else "unknown"


def is_per_episode(name: str) -> bool | None:
    """True for the return of single training episodes, False for a mean, None if unclear."""
    words = set(tokens(name))
    if words & (_AVERAGE | _EVALUATION) or "eprewmean" in words:
        return False
    return True if name_key(name) in ("chartsepisodicreturn", "episodescore") else None


def _merit(name: str) -> tuple[int, ...]:
    words = set(tokens(name))
    return (
        returns_of(name) != "evaluation",
        _USUAL.get(name_key(name), (len(_USUAL),))[0],
        not words & (_EPISODIC | {"return", "returns", "ret", "score"}),
        "median" not in words if "hns" in words else not words & _AVERAGE,
        bool(words & {"normalized", "normalised", "smoothed", "running", "moving", "sampler"}),
        bool(words & {"ag", "agent"}),  # one agent's share of a team's return
    )


def best_returns(names: Iterable[str]) -> list[str]:
    """The names most likely to be the return: one, or several that nothing tells apart."""
    found = [name for name in names if is_return(name)]
    best = min(map(_merit, found), default=None)
    return [name for name in found if _merit(name) == best]


def choose_return(names: Sequence[str], asked: str | None, where: str, kind: str) -> str:
    """The tag or column that the user named, or else the one return that stands out."""
    if asked is not None:
        return find_name(asked, names, where, kind)
    best = best_returns(names)
    if len(best) > 1:
        cause = f"any of {listing(best)} could be the return"
        raise InputError(cause, f"Choose one, as in --y {best[0]!r}.", where)
    if not best:
        raise no_return(names, where, kind)
    return best[0]


class AbsentFieldError(UnknownNameError, NoReturnError):
    """The field that the user named is not in this file; it may be in one beside it."""


def find_name(asked: str, names: Sequence[str], where: str, kind: str) -> str:
    """The name as the file spells it."""
    same = [name for name in names if name_key(name) == name_key(asked)]
    if asked in names or same:
        return asked if asked in names else same[0]
    raise AbsentFieldError(kind, asked, names, where)


def no_return(names: Sequence[str], where: str, kind: str) -> NoReturnError:
    """The refusal of a file in which nothing is named as a return is."""
    if not names:
        return NoReturnError(f"holds no {kind}, so no return", "Name a log that has one.", where)
    cause = f"holds no return: its {kind}s are {listing(names, most=12)}"
    return NoReturnError(cause, "If one of them is the return, name it with --y.", where)


def why_chosen(chosen: str, names: Iterable[str]) -> list[Remark]:
    """A note that says why this return was taken, if there was a choice."""
    others = [name for name in names if name != chosen and is_return(name)]
    if not others:
        return []
    is_better = returns_of(chosen) == "evaluation" and returns_of(others[0]) != "evaluation"
    reason = "evaluation comes before training" if is_better else "it is the usual name"
    return [
        Remark(f"took {{}}: {reason}; --y chooses another", f"{chosen!r} over {listing(others, 3)}")
    ]


_KNOWN_COLUMNS = frozenset(
    (*_X_RANK, *VALUE_NAMES, *(name for names in ROLE_NAMES.values() for name in names))
) | {"date", "score", "reward", "return"}


def is_known_column(name: str) -> bool:
    """Whether a row that holds this cell is likely to be the header."""
    return _x_key(name) in _KNOWN_COLUMNS
