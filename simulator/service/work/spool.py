"""A call's files, between this machine's disk and the storage. Every method blocks, and raises OSError."""

import shutil
import wave
from contextlib import suppress
from pathlib import Path

from simulator.caller.tape import RECORDING_FILE, SEALED_FILE, TAPE_FILE
from simulator.runs.folder import call_path
from simulator.runs.plan import PlannedCall
from simulator.service.storage import PIECE_BYTES, Storage, run_key

_WAV_HEADER_BYTES, _FRAME_BYTES = 44, 4


class Spool:
    def __init__(self, storage: Storage, data: Path) -> None:
        self._storage = storage
        self.is_the_storage = storage.is_the_data_folder
        self._root = data / ("runs" if self.is_the_storage else "spool")

    def run_folder(self, run_id: str) -> Path:
        return self._root / run_id

    def folder(self, call: PlannedCall) -> Path:
        return self.run_folder(call.run_id) / call_path(call.id)

    def send_audio_so_far(self, call: PlannedCall, sent: int) -> int:
        """For when this machine never comes back. Returns how many bytes have now been sent."""
        with suppress(FileNotFoundError), (self.folder(call) / RECORDING_FILE).open("rb") as file:
            file.seek(sent)
            if piece := file.read(PIECE_BYTES):
                self._storage.put(f"{_pieces_of(call)}/{sent:012d}", piece)
                return sent + len(piece)
        return sent

    def store(self, call: PlannedCall, done: dict[str, int]) -> None:
        """`done` notes what needs no second upload. The tape goes last, since it says that the recording is whole."""
        files = [] if self.is_the_storage else self.folder(call).glob("*")
        for file in sorted(files, key=lambda file: file.name == TAPE_FILE):
            if file.is_dir():  # of a control that was cut short
                continue
            if file.name != SEALED_FILE and done.get(file.name) != (changed := file.stat().st_mtime_ns):
                self._storage.put(f"{_key_of(call)}/{file.name}", file)
                done[file.name] = changed

    def recover(self, call: PlannedCall) -> None:
        """Gathers what a dead worker left of the call."""
        folder = self.folder(call)
        if self.is_the_storage or (folder / RECORDING_FILE).exists():
            return
        for name in sorted(self._storage.under(_key_of(call)), key=lambda name: name == RECORDING_FILE):
            self._storage.download(f"{_key_of(call)}/{name}", folder / name)
        if not (folder / RECORDING_FILE).exists():
            self._join_pieces(call)

    def release(self, call: PlannedCall) -> None:
        if not self.is_the_storage:
            shutil.rmtree(self.folder(call), ignore_errors=True)
            self._storage.delete_under(_pieces_of(call))

    def leftovers(self) -> dict[str, Path]:
        """By call id."""
        return {} if self.is_the_storage else {folder.name: folder for folder in self._root.glob("*/calls/*")}

    def store_if_longer(self, run_id: str, folder: Path) -> None:
        """The worker that took the call over had only the pieces that had reached the storage."""
        prefix = run_key(run_id, call_path(folder.name))
        stored = self._storage.under(prefix).get(RECORDING_FILE)
        with suppress(FileNotFoundError):
            if (folder / RECORDING_FILE).stat().st_size > (stored.size if stored else 0):
                self._storage.put(f"{prefix}/{RECORDING_FILE}", folder / RECORDING_FILE)

    def forget_runs(self, but: set[str]) -> None:
        for folder in () if self.is_the_storage else self._root.glob("*"):
            with suppress(OSError):  # one that is not empty
                if folder.name not in but:
                    (folder / "calls").rmdir()
                    folder.rmdir()

    def _join_pieces(self, call: PlannedCall) -> None:
        joined, folder = bytearray(), self.folder(call)
        for name, stored in sorted(self._storage.under(_pieces_of(call)).items()):
            if int(name) == len(joined):
                joined += self._storage.read(f"{_pieces_of(call)}/{name}", 0, stored.size)
        if (frames := (len(joined) - _WAV_HEADER_BYTES) // _FRAME_BYTES) > 0:
            folder.mkdir(parents=True, exist_ok=True)
            with wave.open(str(partial := folder.with_name(f"{folder.name}.part")), "wb") as file:
                file.setparams((2, 2, int.from_bytes(joined[24:28], "little"), 0, "NONE", ""))
                file.writeframes(memoryview(joined)[_WAV_HEADER_BYTES:][: frames * _FRAME_BYTES])
            partial.replace(folder / RECORDING_FILE)


def _key_of(call: PlannedCall) -> str:
    return run_key(call.run_id, call_path(call.id))


def _pieces_of(call: PlannedCall) -> str:
    return run_key(call.run_id, f"pieces-{call.id}")
