"""What `make demo` and `make install` run."""

import os
import subprocess
import sys

from tests.support.docs import ROOT
from tools.install import NEVER_IMPORTED, pip_settings, uv_variables


def test_uv_is_sent_to_the_indexes_that_pip_is(tmp_path, monkeypatch):
    for name in [name for name in os.environ if name.startswith("PIP_")]:
        monkeypatch.delenv(name)
    (tmp_path / "pip.conf").write_text(
        "[install]\nindex-url = https://mirror.example/simple?a=b\n[download]\ncert = other.pem\n"
        "[global]\nindex-url = https://old.example\ncert = our roots.pem\nfind-links = /old\n"
        "extra-index-url =\n  https://a.example\n  https://b.example\n"
    )
    monkeypatch.setenv("PIP_CONFIG_FILE", str(tmp_path / "pip.conf"))
    monkeypatch.setenv("PIP_FIND_LINKS", "/wheels /more")
    wanted = {
        "UV_INDEX_URL": "https://mirror.example/simple?a=b",
        "UV_EXTRA_INDEX_URL": "https://a.example https://b.example",
        "UV_FIND_LINKS": "/wheels,/more",
        "SSL_CERT_FILE": "our roots.pem",
    }
    assert uv_variables(pip_settings([sys.executable, "-m", "pip"])).items() >= wanted.items()


def test_every_module_loads_without_the_packages_that_are_left_out():
    code = f"""
import importlib, pkgutil, sys, simulator
sys.modules.update(dict.fromkeys({NEVER_IMPORTED}))
for module in pkgutil.walk_packages(simulator.__path__, "simulator."):
    if not module.name.endswith(("__main__", ".env")):
        importlib.import_module(module.name)
import faster_whisper, livekit.agents, livekit.api, piper
"""
    done = subprocess.run([sys.executable, "-c", code], cwd=ROOT, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
