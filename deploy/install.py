"""Installs this checkout or plugins into the Python that runs it, for the image and for the GitHub Action."""

import argparse
import hashlib
import platform
import re
import subprocess
import sys
import tomllib
from collections.abc import Sequence
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
_INSTALLED = ("pyproject.toml", "constraints.txt", "deploy", "personas", "pytest_ringtest", "scenarios", "simulator")


def extras_in(text: str) -> list[str]:
    """pip would only warn of an unknown one, and the fault would show at the first call."""
    known = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["optional-dependencies"]
    extras = sorted(set(re.findall(r"[^\s,]+", text)))
    if unknown := [each for each in extras if each not in known]:
        sys.exit(f"ringtest has no extra {unknown[0]!r}. It has: {', '.join(sorted(known))}.")
    return extras


def plugins_in(texts: Sequence[str]) -> list[str]:
    plugins = [line.strip() for text in texts for line in text.splitlines() if line.strip()]
    if any(each.startswith("-") for each in plugins):  # not quoted, since an index's URL may hold a password
        sys.exit("A plugin is a package, a URL or a folder. Set pip's options in its variables, such as PIP_INDEX_URL.")
    return plugins


def cache_key(extras: Sequence[str]) -> str:
    """A virtual environment holds its own path and its Python's, and wheels that were picked for this system."""
    system = [sys.prefix, sys.base_prefix, sys.version, platform.machine(), platform.libc_ver(), platform.mac_ver()[0]]
    digest = hashlib.sha256(repr([system, extras]).encode())
    for path in sorted(path for name in _INSTALLED for path in (ROOT / name, *(ROOT / name).rglob("*"))):
        if path.is_file() and "__pycache__" not in path.parts:
            digest.update(bytes(path.relative_to(ROOT)) + hashlib.sha256(path.read_bytes()).digest())
    return digest.hexdigest()[:32]


def _pip_install(requirements: Sequence[str]) -> int:
    options = ["--quiet", "--disable-pip-version-check", "--constraint", str(ROOT / "constraints.txt")]
    return subprocess.run([sys.executable, "-I", "-m", "pip", "install", *options, *requirements]).returncode


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("what", choices=["key", "ringtest", "plugins"], help="key: prints a cache key for the install")
    parser.add_argument("names", nargs=argparse.REMAINDER, help="the extras, or the plugins with one on each line")
    given = parser.parse_args()
    if given.what == "plugins":
        plugins = plugins_in(given.names)
        return _pip_install(plugins) if plugins else 0
    extras = extras_in(" ".join(given.names))
    if given.what == "key":
        print(cache_key(extras))
        return 0
    return _pip_install([f"{ROOT}[{','.join(extras)}]" if extras else str(ROOT)])


if __name__ == "__main__":
    sys.exit(main())
