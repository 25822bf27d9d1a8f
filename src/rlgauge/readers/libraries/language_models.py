"""Libraries that train language models. Their step is an update, and their samples are tokens."""

from rlgauge.model.units import Unit
from rlgauge.readers.libraries.hooks import seconds
from rlgauge.readers.library import STEP, Counter, Library, Return

LIBRARIES = (
    # The score is the task's own; rewards and returns have the KL penalty in them.
    Library(
        "verl",
        marks=("*critic/score/mean",),
        returns=(
            Return("*val-core/*/mean@*", "evaluation"),
            Return("*val/test_score/*", "evaluation"),
            Return("*critic/score/mean", "training"),
        ),
        counters=(
            Counter("step", Unit.UPDATES),
            Counter(STEP, Unit.UPDATES),
            Counter("*perf/total_num_tokens", Unit.TOKENS, summed=True),
            seconds("*timing_s/step", summed=True),
        ),
    ),
    # Trackers get each name after train/ or eval/.
    Library(
        "TRL",
        marks=(
            "file:trainer_state.json",
            "train/reward & train/reward_std & train/epoch",
            "*objective/scores",
            "env/reward_mean & ppo/*",
        ),
        returns=(
            Return("eval?reward", "evaluation"),
            Return("reward", "training"),
            Return("train/reward", "training"),
            Return("*objective/scores", "training"),
            Return("env/reward_mean", "training"),
        ),
        counters=(
            Counter("train/global_step", Unit.UPDATES),
            Counter(STEP, Unit.UPDATES),
            Counter("num_tokens", Unit.TOKENS),
            Counter("train/num_tokens", Unit.TOKENS),
        ),
        folders=r"checkpoint-\d+",
    ),
)
