"""The options of a run with many calls at once, checked before anything is dialled."""

from simulator.api.arguments import RunArguments
from simulator.api.options import duration_option
from simulator.processes import raise_open_file_limit
from simulator.runs.execute.pacing import dials_per_second
from simulator.runs.results.result import LoadProfile
from simulator.spec.errors import InputError, Problem
from simulator.spec.targets import Target

_FILES_A_CALL = 3  # RTP, RTCP, and its recording or its SIP connection
_OTHER_FILES = 100


def load_profile(arguments: RunArguments, target: Target) -> LoadProfile | None:
    """The ramp is at least as long as it takes to dial every line once."""
    if not arguments.is_load_run:
        return None
    given = {"--ramp": arguments.ramp, "--duration": arguments.duration}
    ramp_s, duration_s = (0 if text is None else duration_option(name, text) / 1000 for name, text in given.items())
    if not (ramp_s or duration_s):
        raise InputError(Problem("must be above 0", "--ramp" if arguments.duration is None else "--duration"))
    if arguments.repeat != 1:
        raise InputError(
            Problem("does not go with --ramp or --duration, which dial until their time is up", "--repeat")
        )
    if target.max_calls and arguments.concurrency > target.max_calls:
        message = f'is above the target\'s "max_calls" of {target.max_calls}, so that load could never be reached'
        raise InputError(Problem(message, "--concurrency"))
    ramp_s = max(ramp_s, round(arguments.concurrency / dials_per_second(target), 3))
    return LoadProfile(concurrency=arguments.concurrency, ramp_s=ramp_s, duration_s=duration_s)


def keeps_all_audio(arguments: RunArguments) -> bool:
    if arguments.keep_audio not in ("all", "failing"):
        raise InputError(Problem(f'is "all" or "failing", not "{arguments.keep_audio}"', "--keep-audio"))
    return arguments.keep_audio == "all"


def require_open_files(calls_at_once: int) -> None:
    needed, limit = _FILES_A_CALL * calls_at_once + _OTHER_FILES, raise_open_file_limit()
    if needed > limit:
        message = (
            f"{calls_at_once:,} calls at once need {needed:,} open files, and this system allows {limit:,}. "
            "Raise its hard limit (ulimit -Hn), or place fewer calls at once."
        )
        raise InputError(Problem(message, "--concurrency"))
