"""The example agents with canned words, and with delays or a race planted in them."""

import examples  # noqa: F401  # before the frameworks, as the examples need
