"""What each library logs. The first whose marks a log bears describes it."""

from rlgauge.readers.libraries import general, language_models, multi_agent, vectorised

LIBRARIES = (
    *language_models.LIBRARIES,
    *vectorised.LIBRARIES,
    *multi_agent.LIBRARIES,
    *general.LIBRARIES,
)
