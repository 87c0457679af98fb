"""The example agents with canned words, a drawn delay in each stage, and a log of how long each really took."""

import examples  # noqa: F401  # before the frameworks, as the examples need
