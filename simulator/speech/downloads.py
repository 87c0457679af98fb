"""Gets a model's files from Hugging Face, once."""

import os
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from simulator.spec.errors import InputError

_LOG_EVERY_S = 5


def files_from_hub(repository: str, files: Sequence[str], what: str, if_offline: str) -> Path:
    """The folder that holds them. A file that is already here is not asked about again."""
    os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
    from huggingface_hub import close_session, constants, errors, hf_hub_download

    try:
        if not (found := _cached(repository, files)):
            if not constants.HF_HUB_OFFLINE:
                print(f"Downloading {what} from huggingface.co", file=sys.stderr, flush=True)
            try:
                found = [hf_hub_download(repository, file, tqdm_class=_progress_bar()) for file in files]
            finally:
                close_session()  # its connections would stay open for the life of the process
    except Exception as error:  # the hub raises its HTTP client's errors as well as its own
        # A mirror's refusal comes wrapped as if there were no network.
        statuses = {getattr(getattr(each, "response", None), "status_code", None) for each in (error, error.__cause__)}
        if statuses & {401, 403, 404} or isinstance(error, errors.HFValidationError):
            raise InputError(f"{what} was not found. Check its name at huggingface.co/{repository}.") from None
        if 429 in statuses:
            raise InputError(
                f"{what} was not downloaded: huggingface.co limits requests. Wait, or set HF_TOKEN."
            ) from None
        cause = error.strerror if isinstance(error, OSError) and error.strerror else "huggingface.co cannot be reached"
        cause = "HF_HUB_OFFLINE is set" if constants.HF_HUB_OFFLINE else f"{cause} ({type(error).__name__})"
        raise InputError(
            f"{what} is not in {constants.HF_HUB_CACHE}, and could not be downloaded: {cause}. "
            f'Run "ringtest fetch" where there is a network, and copy the folders that it names. Or {if_offline}.'
        ) from None
    return Path(found[0]).parent


def _cached(repository: str, files: Sequence[str]) -> list[str] | None:
    """Of any one revision: a later download moves "main" on, and leaves the other voices under an older one."""
    from huggingface_hub import constants, try_to_load_from_cache
    from huggingface_hub.file_download import repo_folder_name

    snapshots = Path(constants.HF_HUB_CACHE, repo_folder_name(repo_id=repository, repo_type="model"), "snapshots")
    for revision in ("main", *sorted(each.name for each in snapshots.glob("*"))):
        found = [try_to_load_from_cache(repository, file, revision=revision) for file in files]
        if all(isinstance(path, str) for path in found):
            return list(map(str, found))
    return None


def _progress_bar() -> Any:
    """The hub's own shows nothing in a log."""
    from tqdm import tqdm

    class Bar(tqdm):  # type: ignore[misc]
        def __init__(self, *args: Any, **options: Any) -> None:
            options.pop("name", None)
            is_small = (options.get("total") or 10**7) < 10**6
            in_a_log = {} if sys.stderr.isatty() else {"mininterval": _LOG_EVERY_S, "ncols": 100, "ascii": True}
            super().__init__(*args, **options | in_a_log | {"disable": is_small})

    return Bar
