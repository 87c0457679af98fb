"""What a scenario asks of its results by group."""

from simulator.spec.loading.document import Strict
from simulator.spec.units import Share


class GroupRules(Strict):
    none_worse: bool = True  # a group that is shown to be worse than the others fails the run
    max_misheard: Share | None = None  # over all callers
    misheard_is_optional: bool = False  # with no evidence of it, the run is judged on the rest
