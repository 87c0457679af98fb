"""`ringtest show`."""

import sys
from pathlib import Path

from rich.console import Console

from simulator.api.show import folder_of, show
from simulator.report.terminal.call import print_call


def show_call(run: Path, call: str | None, as_json: bool) -> None:
    shown = show(run, call)
    if as_json:
        sys.stdout.buffer.write(f"{shown.model_dump_json(indent=2)}\n".encode())
    else:
        print_call(Console(), shown, folder_of(run))
