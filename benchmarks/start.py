"""From the start of `ringtest run` to its first INVITE, with a warm cache."""

import signal
import socket
import subprocess
import sys
import time
from statistics import median
from tempfile import TemporaryDirectory

_TRIES = 7


def _seconds_to_dial(scenario: str) -> float:
    with socket.socket(type=socket.SOCK_DGRAM) as agent, TemporaryDirectory() as folder:
        agent.bind(("127.0.0.1", 0))
        agent.settimeout(300)
        command = [
            sys.executable,
            "-m",
            "simulator",
            "run",
            scenario,
            "--target",
            f"sip:a@127.0.0.1:{agent.getsockname()[1]}",
        ]
        started = time.monotonic()
        with subprocess.Popen(command, cwd=folder, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as run:
            try:
                agent.recv(2000)
                return time.monotonic() - started
            finally:
                run.send_signal(signal.SIGKILL)


def main() -> None:
    print("| Scenarios | Median, s | Slowest |\n|---|---|---|")
    for scenario in ("smoke", "batteries"):
        _, *warm = (_seconds_to_dial(scenario) for _ in range(1 + _TRIES))
        print(f"| `{scenario}` | {median(warm):.2f} | {max(warm):.2f} |")


if __name__ == "__main__":
    main()
