"""Builds the image and runs it with buildah's chroot isolation, which needs no container runtime."""

import json
import os
import subprocess
from contextlib import contextmanager, suppress
from pathlib import Path

import psutil

from tests.support import live

ROOT = Path(__file__).parents[2]


def buildah(*arguments):
    done = subprocess.run(["buildah", *map(str, arguments)], cwd=ROOT, capture_output=True, text=True)
    assert done.returncode == 0, (done.stdout + done.stderr)[-4000:]
    return done.stdout.strip()


def build(tag, **arguments):
    options = [f"--build-arg={name}={value}" for name, value in arguments.items()]
    buildah("build", "--isolation=chroot", "--file=deploy/Dockerfile", "--tag", tag, *options, ".")
    return tag


class Container:
    """`enter` holds the words that run a command in a network namespace, which containers can share."""

    def __init__(self, name, enter, user, is_read_only):
        self.config = json.loads(buildah("inspect", name))["OCIv1"]["config"]
        self.root = Path(buildah("mount", name))
        options = [f"--user={user}"] if user else []
        if is_read_only:  # buildah has no such flag, so each top folder is mounted on itself. Only root can write in /.
            tops = [each for each in self.root.iterdir() if each.is_dir() and not each.is_symlink()]
            writable = {"/dev", "/proc", "/sys", *self.config["Volumes"]}
            options += [f"--volume={top}:/{top.name}:ro" for top in tops if f"/{top.name}" not in writable]
        self._name, self._run = name, [*enter, "buildah", "run", "--isolation=chroot", "--network=host", *options]

    def _command(self, words, variables):
        for mount_point in ("run/.containerenv", "etc/hosts", "etc/hostname", "etc/resolv.conf"):
            (self.root / mount_point).touch()  # buildah cannot make these in a read-only folder
        return [*self._run, *(f"--env={name}={value}" for name, value in variables.items()), self._name, "--", *words]

    def run(self, *words, stdin="", **variables):
        return subprocess.run(self._command(words, variables), input=stdin, capture_output=True, text=True, timeout=600)

    def ringtest(self, *arguments, **variables):
        return self.run(*self.config["Entrypoint"], *arguments, **variables)

    @contextmanager
    def started(self, log, *arguments, **variables):
        """With no arguments, it runs the image's own command."""
        words = [*self.config["Entrypoint"], *(arguments or self.config["Cmd"])]
        with live.background(self._command(words, variables), log) as process:
            try:
                yield process
            finally:  # buildah passes no signal on
                for child in psutil.Process(process.pid).children(recursive=True) if process.poll() is None else ():
                    with suppress(psutil.NoSuchProcess):
                        child.kill()


@contextmanager
def container(image, enter, user=None, *, is_read_only=False):
    name = buildah("from", "--pull-never", image)
    try:
        yield Container(name, enter, user, is_read_only)
    finally:
        buildah("rm", name)


@contextmanager
def own_storage(folder):
    """Keeps the images out of the user's storage, and deletes them afterwards."""
    settings = f'[storage]\ndriver = "overlay"\ngraphroot = "{folder}/images"\nrunroot = "{folder}/run"\n'
    (folder / "storage.conf").write_text(settings)
    os.environ["CONTAINERS_STORAGE_CONF"] = str(folder / "storage.conf")
    try:
        yield
    finally:
        buildah("rm", "--all")
        buildah("rmi", "--all", "--force")
        del os.environ["CONTAINERS_STORAGE_CONF"]
