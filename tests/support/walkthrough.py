"""Follows a page of the manual as its reader would: one fenced block after another, with nothing left out.

- A file's name is the last thing in backticks before its block.
- A `yml` block is a file that is valid only beside the page's other files, so test_docs.py does not check it alone.
- Each `sh` block runs in a new shell. It must exit with 0, unless the text below it says "exits with N".
- A `text` block is output. Its words must appear in that order, but its figures and punctuation may differ.
  `...` is a cut.
"""

import os
import re
import signal
import sys
from collections import deque
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

from tests.support.docs import PAGES, ROOT
from tests.support.live import background, wait_for

PATIENCE_S = 300
_RUN_ID = r"\d{8}-\d{6}-[0-9a-f]{8}"
_NUMBER = r"\d+(\.\d+)?( m?s\b)?"  # a time is shown in ms or in s, by its size
# Ahead of the other tests where the system allows it, since an agent that is starved of CPU stutters.
PRIORITY = ["nice", "-n", "-10"] if os.geteuid() == 0 else []


class Block(NamedTuple):
    above: str
    language: str
    text: str
    below: str


def blocks_of(markdown):
    parts = re.split(r"(?ms)^```(\w*)\n(.*?)^```$", markdown)
    return [Block(*parts[start : start + 4]) for start in range(0, len(parts) - 1, 3)]


def first_missing_line(shown, printed):
    """The first piece of `shown` that `printed` lacks, or None. Columns may be wider, and lines may wrap elsewhere."""

    def stable_words(text):
        # Whisper may end a sentence at a comma. A verdict in capitals stays as it is.
        words = re.sub("[─,.?]", "", re.sub(f"{_RUN_ID}|{_NUMBER}", "#", text)).split()
        return " ".join(word.lower() if word.istitle() else word for word in words)

    rest = stable_words(printed)
    for piece in re.split(r"\n|\.\.\.", shown):
        if words := stable_words(piece):
            _, found, rest = rest.partition(words)
            if not found:
                return piece
    return None


class Reader:
    """`folder` stands for the checkout. `enter` runs a command in a namespace, so the page's own ports are free."""

    def __init__(self, page, folder, enter, replace=None, environment=None):
        markdown = PAGES[page]
        for placeholder, value in (replace or {}).items():
            assert placeholder in markdown
            markdown = markdown.replace(placeholder, value)
        self._blocks, self._folder, self._enter = deque(blocks_of(markdown)), folder, enter
        path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
        self._environment = os.environ | {"PATH": path, "PYTHONPATH": str(ROOT)} | (environment or {})
        (folder / "examples").symlink_to(ROOT / "examples")

    @property
    def is_at_the_end(self):
        return not self._blocks

    def skip_the_installation(self):
        assert "make install" in self._next("sh").text

    def skip_to(self, heading):
        while f"# {heading}\n" not in self._blocks[0].above:
            self._blocks.popleft()

    def is_at(self, heading):
        return f"# {heading}\n" in self._blocks[0].above

    def save(self):
        block = self._blocks.popleft()
        file = self._folder / re.findall(r"`([^`]+)`", block.above)[-1]
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(block.text)
        return file

    def run(self):
        command, log = self._next("sh"), self._new_log()
        with self._shell(command, log) as process:
            exit_code = process.wait(PATIENCE_S)
        shown = self._next("text") if self._blocks and self._blocks[0].language == "text" else None
        stated = re.search(r"exits\s+with\s+(\d)", command.below + (shown.below if shown else ""))
        assert exit_code == (int(stated[1]) if stated else 0), log.read_text()
        if shown:
            assert first_missing_line(shown.text, log.read_text()) is None, log.read_text()

    @contextmanager
    def second_terminal(self):
        """Starts a command that goes on running, waits for its output, and at the end presses Ctrl-C."""
        command, log = self._next("sh"), self._new_log()
        with self._shell(command, log) as process:
            self.wait_for_output(log, process)
            yield

    def wait_for_output(self, log, process):
        shown = self._next("text").text
        with suppress(AssertionError):  # the last line says more
            wait_for(lambda: not first_missing_line(shown, log.read_text()) or process.poll() is not None, PATIENCE_S)
        assert first_missing_line(shown, log.read_text()) is None, log.read_text()

    def _next(self, language):
        block = self._blocks.popleft()
        assert block.language == language, block.text
        return block

    def _new_log(self):
        return self._folder / f"command-{len(list(self._folder.glob('command-*.log'))) + 1}.log"

    @contextmanager
    def _shell(self, command, log):
        words = [*self._enter, *PRIORITY, "bash", "-ec", command.text]
        # Ctrl-C goes to a process group. It is not a new session, since priority counts only within one session.
        with background(words, log, cwd=self._folder, env=self._environment, process_group=0) as process:
            try:
                yield process
            finally:
                if process.poll() is None:
                    os.killpg(process.pid, signal.SIGINT)
