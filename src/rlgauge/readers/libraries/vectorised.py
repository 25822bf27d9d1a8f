"""Libraries that step thousands of environments at once, and game engines."""

from dataclasses import replace

from rlgauge.model.units import Unit
from rlgauge.readers.libraries import hooks
from rlgauge.readers.libraries.hooks import agent_steps, seconds
from rlgauge.readers.library import STEP, Counter, Library, Return

_ENVIRONMENTS = "scene.num_envs|num_envs|numEnvs"
_ISAAC_LAB = r"(?:rsl_rl|skrl|rl_games)/(?P<task>[^/]+)/\d{4}-\d\d-\d\d_"

# Each return is logged three times: against steps, iterations and seconds.
_RL_GAMES = Library(
    "rl_games",
    marks=("rewards*/step & rewards*/time", "rewards*/frame & rewards*/time"),
    returns=tuple(
        Return(field, "training", episodes=100)
        for field in ("rewards/step", "rewards/frame", "rewards0/frame")
    ),
    counters=agent_steps("global_step", STEP),
    config_keys={
        "algorithm": ("train.params.algo.name", "params.algo.name"),
        "task": ("task.name", "params.config.name"),
    },
    folders="summaries",
    names=_ISAAC_LAB,
)

LIBRARIES = (
    # On Atari its rewards are clipped and per life, and its scores are those of whole games.
    replace(
        _RL_GAMES,
        marks=tuple(
            f"scores/mean & rewards/time & {sign}"
            for sign in ("config:*episodic_life", "file:*NoFrameskip*", "file:*-v5*")
        ),
        returns=(Return("scores/mean", "training", episodes=100), *_RL_GAMES.returns),
    ),
    _RL_GAMES,
    # Iteration 0 is logged after its samples.
    Library(
        "RSL-RL",
        marks=("Train/mean_reward & Train/mean_episode_length",),
        returns=(Return("Train/mean_reward", "training", episodes=100),),
        counters=(
            Counter(STEP, Unit.AGENT_STEPS, offset=1, factor=(_ENVIRONMENTS, "num_steps_per_env")),
        ),
        config_keys={"algorithm": ("algorithm.class_name",), "task": ("experiment_name",)},
        config_files=r"(env|agent)\.yaml",
        needs=hooks.RSL_RL_SPEED,
        hook=hooks.rsl_rl,
        names=_ISAAC_LAB,
    ),
    # A step is one call of all environments.
    Library(
        "skrl",
        marks=("Reward / Total reward (mean)", "Reward / Instantaneous reward (mean)"),
        returns=(Return("Reward / Total reward (mean)", "training"),),
        counters=tuple(
            Counter(field, Unit.AGENT_STEPS, factor=(_ENVIRONMENTS,))
            for field in ("global_step", STEP)
        ),
        config_keys={"algorithm": ("agent.class",)},
        names=_ISAAC_LAB,
    ),
    # The wrapper's record is the whole game's score; reward/reward is what the learner saw.
    Library(
        "Sample Factory",
        marks=("reward/reward & len/len", "0_aux/avg_reward"),
        returns=tuple(
            Return(field, "training", episodes=100)
            for field in ("*RecordEpisodeStatistics_reward", "reward/reward", "0_aux/avg_reward")
        ),
        counters=(Counter("global_step", Unit.FRAMES), Counter(STEP, Unit.FRAMES)),
        folders=r"\.summary|train_dir",
        hook=hooks.sample_factory,
    ),
    # Its count of steps includes the action repeat.
    Library(
        "Brax",
        marks=("eval/episode_reward & eval/avg_episode_length", "eval/episode_reward & eval/sps"),
        returns=(
            Return("eval/episode_reward", "evaluation"),
            Return("episode/sum_reward", "training", episodes=100),
        ),
        counters=(
            *(Counter(field, Unit.FRAMES) for field in ("num_steps", "step", "steps", STEP)),
            seconds("training/walltime"),
        ),
    ),
    # Its log wrapper holds each environment's last return, which is 0 at first.
    Library(
        "PureJaxRL",
        marks=("*returned_episode_returns", "returns & timesteps & updates"),
        returns=(
            Return("test?returned_episode_returns", "evaluation"),
            Return("returned_episode_returns", "training", zero_until_episode=True),
            Return("returns", "training", zero_until_episode=True),
        ),
        counters=(*agent_steps("env_step", "timesteps"), Counter("grad_steps", Unit.UPDATES)),
        config_keys={"algorithm": ("ALG_NAME",), "task": ("ENV_NAME",), "seed": ("SEED",)},
    ),
    # A team may be rewarded only as a group.
    Library(
        "ML-Agents",
        marks=("Environment/Cumulative Reward",),
        returns=(
            Return("Environment/Cumulative Reward", "training", zero_if_unused=True),
            Return("Environment/Group Cumulative Reward", "training"),
        ),
        counters=agent_steps("Steps", STEP),
        config_files=r"configuration\.yaml",
        names=r"(?<!summaries)/(?P<task>[^/]+)/events\.out\.",
    ),
)
