"""A network namespace with no route out. LiveKit's SDK will not connect over loopback alone, so it has a veth pair."""

import os
import subprocess
import sys
from contextlib import contextmanager

_SET_UP = """
ip link set lo up
ip link add near type veth peer name far
ip address add 192.0.2.1/24 dev near
ip link set near up
ip link set far up
echo ready
exec cat
"""


@contextmanager
def namespace():
    """Yields the words that run a command inside it, or None if this machine will not make one."""
    is_root = os.geteuid() == 0  # in a user namespace, no process can have real-time priority
    command = ["unshare", "--net", *([] if is_root else ["--map-root-user"]), "sh", "-ec", _SET_UP]
    environment = os.environ | {"PATH": f"{os.environ['PATH']}:/usr/sbin:/sbin"}
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, env=environment) as holder:
        enter = [
            "nsenter",
            f"--target={holder.pid}",
            "--net",
            *([] if is_root else ["--user", "--preserve-credentials"]),
        ]
        yield enter if holder.stdout.readline() else None


def start_again_inside() -> None:
    """Runs this program again in a namespace, with --inside, and exits with its code."""
    with namespace() as enter:
        if enter is None:
            sys.exit("This needs a network namespace.")
        sys.exit(subprocess.run([*enter, *sys.orig_argv, "--inside"]).returncode)
