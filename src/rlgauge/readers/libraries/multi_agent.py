"""Libraries for several agents."""

from rlgauge.model.units import Unit
from rlgauge.readers.libraries import hooks
from rlgauge.readers.libraries.hooks import agent_steps, seconds
from rlgauge.readers.library import STEP, Counter, Library, Return

LIBRARIES = (
    Library(
        "PyMARL",
        marks=("test_return_mean", "test_total_return_mean", "return_mean & ep_length_mean"),
        returns=(
            Return("test_return_mean", "evaluation"),
            Return("test_total_return_mean", "evaluation"),
            Return("return_mean", "training"),
            Return("total_return_mean", "training"),
        ),
        counters=agent_steps(STEP),
        config_keys={"algorithm": ("name",), "task": ("env_args.map_name", "env_args.key")},
    ),
    # Its step is the iteration. Its CSV logger writes _ for /.
    Library(
        "BenchMARL",
        marks=("counters?total_frames",),
        returns=(
            Return("eval?reward?episode_reward_mean", "evaluation"),
            Return("collection?reward?episode_reward_mean", "training"),
        ),
        counters=(*agent_steps("counters?total_frames"), seconds("timers?total_time")),
        config_keys={"algorithm": ("algorithm_name",), "task": ("task_name",)},
    ),
    Library(
        "Mava",
        marks=("evaluator/episode_return*",),
        returns=(
            Return(
                "evaluator/episode_return/mean", "evaluation", counter=Counter(STEP, Unit.AS_LOGGED)
            ),
            Return("actor/episode_return/mean", "training"),
        ),
        counters=(Counter(STEP, Unit.AGENT_STEPS),),
        hook=hooks.mava,
    ),
    # Each tag has a folder of its own, within another of the same name.
    Library(
        "MAPPO and HARL",
        marks=("*average_episode_rewards", "train_episode_rewards"),
        returns=(
            Return("eval_average_episode_rewards", "evaluation"),
            Return("average_episode_rewards", "training"),
            Return("train_episode_rewards", "training"),
        ),
        counters=agent_steps(STEP),
    ),
)
