"""Installs this checkout into .venv, for the Makefile. With --dev, it adds the tools for tests and examples.

uv does the work, in a fraction of pip's time. It does not read pip's settings, so they are passed on to it.
"""

import ast
import os
import subprocess
import sys
import venv
from collections.abc import Mapping, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory

_PYTHON, _UV = ".venv/bin/python", ".venv/bin/uv"
_INSTALL = ("install", "--quiet", "--constraint", "constraints.txt")

# 190 MB that Pipecat needs to resample audio. ringtest reads only its VAD's weights and its wire format.
NEVER_IMPORTED = ("llvmlite", "numba", "resampy")

# pip's setting, uv's variable for it, and what separates the items of a list there.
_VARIABLES = {
    "index-url": ("UV_INDEX_URL", None),
    "extra-index-url": ("UV_EXTRA_INDEX_URL", " "),
    "find-links": ("UV_FIND_LINKS", ","),
    "trusted-host": ("UV_INSECURE_HOST", " "),
    "constraint": ("UV_CONSTRAINT", " "),
    "cert": ("SSL_CERT_FILE", None),
    "client-cert": ("SSL_CLIENT_CERT", None),
    "proxy": ("ALL_PROXY", None),
    "timeout": ("UV_HTTP_TIMEOUT", None),
    "default-timeout": ("UV_HTTP_TIMEOUT", None),
}


def pip_settings(pip: Sequence[str]) -> dict[str, str]:
    listed = subprocess.run([*pip, "config", "list"], capture_output=True, text=True, check=True).stdout
    found = [line.partition("=") for line in listed.splitlines()]
    return {
        name.removeprefix(section): ast.literal_eval(value)
        for section in ("global.", "install.", ":env:.")  # the later ones win
        for name, _, value in found
        if name.startswith(section)
    }


def uv_variables(settings: Mapping[str, str]) -> dict[str, str]:
    variables = {"UV_INDEX_STRATEGY": "unsafe-best-match"} if "extra-index-url" in settings else {}  # as pip does
    for name, (variable, separator) in _VARIABLES.items():
        if value := settings.get(name):
            variables[variable] = separator.join(value.split()) if separator else value
    return variables


def _succeeds(*command: str, **variables: str) -> bool:
    """What the user has set for uv itself stays as it is."""
    return subprocess.run(command, env={**variables, **os.environ}).returncode == 0


def _has_pip(python: str, *options: str) -> bool:
    return subprocess.run([python, "-m", "pip", *options, "--version"], capture_output=True).returncode == 0


def _pip() -> list[str]:
    """The system's if it can install into .venv, since it takes 4 s to unpack another."""
    if not _has_pip(_PYTHON):
        if _has_pip(sys.executable, "--python", _PYTHON):
            return [sys.executable, "-m", "pip", "--python", _PYTHON]
        venv.create(".venv", symlinks=True, with_pip=True)
    return [_PYTHON, "-m", "pip"]


def _install_with_uv(pip: Sequence[str], wanted: Sequence[str], left_out: Sequence[str]) -> bool:
    settings = pip_settings(pip)
    if "no-index" in settings or not (os.path.exists(_UV) or _succeeds(*pip, *_INSTALL, "--no-compile", "uv")):
        return False
    with TemporaryDirectory() as folder:
        (excludes := Path(folder, "excludes.txt")).write_text("\n".join(left_out))
        options = ["--python", _PYTHON, *(["--excludes", str(excludes)] if left_out else [])]
        return _succeeds(_UV, "pip", *_INSTALL, *options, *wanted, **uv_variables(settings))


def main(*, is_for_development: bool) -> int:
    print(f"Installing ringtest{' and its development tools' * is_for_development} into .venv", flush=True)
    if not os.path.exists(_PYTHON):
        venv.create(".venv", symlinks=True)
    pip, wanted = _pip(), ["pip", "--editable", ".[dev]" if is_for_development else ".[daily,nova-sonic]"]
    if _install_with_uv(pip, wanted, () if is_for_development else NEVER_IMPORTED):
        return 0
    print("uv cannot be used here, so pip takes over. That is slower.", file=sys.stderr, flush=True)
    return 0 if _succeeds(*pip, *_INSTALL, "--no-compile", *wanted) else 1


if __name__ == "__main__":
    sys.exit(main(is_for_development="--dev" in sys.argv[1:]))
