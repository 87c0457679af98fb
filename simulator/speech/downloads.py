"""Gets a model's files from Hugging Face, once."""

import hashlib
import os
import sys
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from simulator.spec.errors import InputError
from simulator.spec.readers import worded

_LOG_EVERY_S = 5


class HubFiles(NamedTuple):
    repository: str
    revision: str  # a commit, or "main" for a repository that the user names
    files: tuple[str, ...]
    # Of the files one after another. With it, they can come from a mirror that holds only the latest commit.
    sha256: str | None = None
    is_small: bool = False  # so its download is not announced


class NotOnTheHub(InputError):
    """The hub or its mirror answered, and does not have the files or refuses them."""


def cached_folder(model: HubFiles) -> Path | None:
    """The folder that holds the files, if this machine has them. It makes no request."""
    from huggingface_hub import constants, try_to_load_from_cache
    from huggingface_hub.file_download import repo_folder_name

    repository = Path(constants.HF_HUB_CACHE, repo_folder_name(repo_id=model.repository, repo_type="model"))
    others = sorted(each.name for each in repository.glob("snapshots/*")) if model.sha256 else []
    for revision in (model.revision, *others):
        found = [try_to_load_from_cache(model.repository, file, revision=revision) for file in model.files]
        paths = [path for path in found if isinstance(path, str)]
        if paths == found and (revision == model.revision or _sha256(paths) == model.sha256):
            return Path(paths[0]).parent
    return None


def files_from_hub(model: HubFiles, what: str, if_offline: str) -> Path:
    """The folder that holds them. `what` names the model in messages, and `if_offline` says how to do without."""
    try:
        return _folder(model, what, if_offline)
    except NotOnTheHub:
        if not model.sha256:
            raise
    print(f"The hub lacks commit {model.revision[:8]}, so {what} is checked by its SHA-256.", file=sys.stderr)
    _folder(model._replace(revision="main", sha256=None), what, if_offline)
    if folder := cached_folder(model):
        return folder
    raise InputError(
        f"{what} has changed at the hub since commit {model.revision}. "
        f"Get that one from huggingface.co/{model.repository}, and {if_offline}."
    )


def _folder(model: HubFiles, what: str, if_offline: str) -> Path:
    os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
    from huggingface_hub import close_session, constants, errors, hf_hub_download

    try:
        if folder := cached_folder(model):
            return folder
        if not (constants.HF_HUB_OFFLINE or model.is_small):
            print(f"Downloading {what} from huggingface.co", file=sys.stderr, flush=True)
        download = partial(hf_hub_download, model.repository, revision=model.revision, tqdm_class=_progress_bar())
        try:
            found = [download(file) for file in model.files]
        finally:
            close_session()  # its connections would stay open for the life of the process
    except Exception as error:  # the hub raises its HTTP client's errors as well as its own
        # A mirror's refusal comes wrapped as if there were no network.
        statuses = {getattr(getattr(each, "response", None), "status_code", None) for each in (error, error.__cause__)}
        if statuses & {401, 403, 404} or isinstance(error, errors.HFValidationError):
            page = f"huggingface.co/{model.repository}/tree/{model.revision}"
            raise NotOnTheHub(f"{what} was not found. Check its name at {page}, or {if_offline}.") from None
        if 429 in statuses:
            advice = "Wait, or set HF_TOKEN."
            raise InputError(f"{what} was not downloaded: huggingface.co limits requests. {advice}") from None
        cause = error.strerror if isinstance(error, OSError) and error.strerror else "huggingface.co cannot be reached"
        cause = "HF_HUB_OFFLINE is set" if constants.HF_HUB_OFFLINE else f"{cause} ({type(error).__name__})"
        cache = worded(str(constants.HF_HUB_CACHE), page="the service's cache")
        raise InputError(
            f"{what} is not in {cache}, and could not be downloaded: {cause}. "
            'Where there is a network, run "ringtest fetch" with the same scenarios, persona and language, '
            f"and copy the folders that it names. Or {if_offline}."
        ) from None
    return Path(found[0]).parent


def _sha256(paths: list[str]) -> str:
    return hashlib.sha256(b"".join(Path(path).read_bytes() for path in paths)).hexdigest()


def _progress_bar() -> Any:
    """A progress bar class. The hub's own bar shows nothing in a log."""
    from tqdm import tqdm

    class Bar(tqdm):  # type: ignore[misc]
        def __init__(self, *args: Any, **options: Any) -> None:
            options.pop("name", None)
            is_small = (options.get("total") or 10**7) < 10**6
            in_a_log = {} if sys.stderr.isatty() else {"mininterval": _LOG_EVERY_S, "ncols": 100, "ascii": True}
            super().__init__(*args, **options | in_a_log | {"disable": is_small})

    return Bar
