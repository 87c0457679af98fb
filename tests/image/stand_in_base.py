"""Makes a stand-in for python:3.11-slim, on a machine that reaches Debian's and Python's packages but no registry.

Like the real one, it is a minimal Debian 13 with CPython in /usr/local, and no compiler. That CPython is a copy of the
one that runs this. It also takes this machine's certificates and mirrors, so it is not an image to pass on.
"""

import os
import shutil
import ssl
import subprocess
import sys
from pathlib import Path

NAME = "localhost/ringtest-stand-in-base"

_PACKAGES = (
    *("ca-certificates", "netbase", "tzdata"),
    *("libbz2-1.0", "libffi8", "liblzma5", "libncursesw6", "libreadline8t64", "libsqlite3-0", "libssl3t64"),
)
_CERTIFICATES = "/etc/builders-certificates.pem"
_MIRRORS = ("PIP_INDEX_URL", "PIP_DEFAULT_TIMEOUT", "HF_ENDPOINT", "HF_HUB_")


def make(folder):
    """Puts it in buildah's storage, as NAME."""
    root = folder / "root"
    include = f"--include={','.join(_PACKAGES)}"
    subprocess.run(["mmdebstrap", "--quiet", "--variant=minbase", include, "trixie", root], check=True)
    _copy_python(root / "usr/local")
    shutil.copyfile(ssl.get_default_verify_paths().cafile, root / _CERTIFICATES[1:])
    variables = {"PATH": "/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin", "LANG": "C.UTF-8"}
    variables |= dict.fromkeys(["PIP_CERT", "SSL_CERT_FILE"], _CERTIFICATES)
    variables |= {name: value for name, value in os.environ.items() if name.startswith(_MIRRORS)}
    variables.pop("HF_HUB_CACHE", None)
    settings = "".join(f'ENV {name}="{value}"\n' for name, value in variables.items())
    (folder / "Dockerfile").write_text(f"FROM scratch\nCOPY root /\n{settings}RUN ldconfig\n")
    subprocess.run(["buildah", "build", "--isolation=chroot", "--quiet", "--tag", NAME, folder], check=True)
    shutil.rmtree(root)


def _copy_python(prefix):
    ours, name = Path(sys.base_prefix), f"python{sys.version_info.major}.{sys.version_info.minor}"
    assert ours != Path("/usr"), "the stand-in needs a Python with a folder of its own, such as pyenv's"
    left_out = shutil.ignore_patterns("site-packages", "test", "__pycache__", "*.a")
    shutil.copytree(ours / "lib", prefix / "lib", symlinks=True, ignore=left_out, dirs_exist_ok=True)
    shutil.copy(ours / "bin" / name, prefix / "bin")
    for link in ("python", "python3"):
        (prefix / "bin" / link).symlink_to(name)
