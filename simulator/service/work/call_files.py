"""A call's files, between this machine's disk and the storage. Every method blocks, and raises OSError."""

import shutil
import wave
from contextlib import suppress
from pathlib import Path

from simulator.runs.plan.plan import PlannedCall
from simulator.runs.results.folder import call_path
from simulator.service.storage import PIECE_BYTES, Storage, run_key
from simulator.tape.tape import ENCRYPTED_FILE, RECORDING_FILE, TAPE_FILE

_WAV_HEADER_BYTES, _FRAME_BYTES = 44, 4


class CallFiles:
    def __init__(self, storage: Storage, data: Path) -> None:
        self._storage = storage
        self.is_the_storage = storage.is_the_data_folder
        self._root = data / ("runs" if self.is_the_storage else "spool")

    def run_folder(self, run_id: str) -> Path:
        return self._root / run_id

    def folder(self, run_id: str, call_id: str) -> Path:
        return self.run_folder(run_id) / call_path(call_id)

    def send_audio_so_far(self, call: PlannedCall, sent: int) -> int:
        """Uploads the next piece of a live recording, in case this machine dies. Returns the bytes sent so far."""
        with suppress(FileNotFoundError), (self.folder(call.run_id, call.id) / RECORDING_FILE).open("rb") as file:
            file.seek(sent)
            if piece := file.read(PIECE_BYTES):
                self._storage.put(f"{_pieces_of(call.run_id, call.id)}/{sent:012d}", piece)
                return sent + len(piece)
        return sent

    def store(self, run_id: str, call_id: str, done: dict[Path, int]) -> None:
        """`done` notes what needs no second upload. The tape goes last, since it says that the recording is whole."""
        files = [] if self.is_the_storage else self.folder(run_id, call_id).glob("*")
        for file in sorted(files, key=lambda file: file.name == TAPE_FILE):
            if file.is_dir():  # of a control that was cut short
                continue
            if file.name != ENCRYPTED_FILE and done.get(file) != (changed := file.stat().st_mtime_ns):
                self._storage.put(f"{_key_of(run_id, call_id)}/{file.name}", file)
                done[file] = changed

    def fetch(self, run_id: str, call_id: str, done: dict[Path, int]) -> None:
        """Gathers what another worker stored of the call, or left of it when it died."""
        folder, key = self.folder(run_id, call_id), _key_of(run_id, call_id)
        if self.is_the_storage or (folder / RECORDING_FILE).exists():
            return
        for name in sorted(self._storage.under(key), key=lambda name: name == RECORDING_FILE):
            self._storage.download(f"{key}/{name}", folder / name)
            done[folder / name] = (folder / name).stat().st_mtime_ns
        if not (folder / RECORDING_FILE).exists():
            self._join_pieces(run_id, call_id)

    def delete(self, run_id: str, call_id: str, name: str) -> None:
        with suppress(FileNotFoundError):
            self._storage.delete(f"{_key_of(run_id, call_id)}/{name}")

    def release(self, run_id: str, call_id: str) -> None:
        if not self.is_the_storage:
            shutil.rmtree(self.folder(run_id, call_id), ignore_errors=True)
            self._storage.delete_under(_pieces_of(run_id, call_id))

    def leftovers(self) -> list[tuple[str, str]]:
        """The run id and call id of each call that has a folder in the spool."""
        folders = () if self.is_the_storage else self._root.glob("*/calls/*")
        return [(folder.parents[1].name, folder.name) for folder in folders if folder.is_dir()]

    def store_if_longer(self, run_id: str, call_id: str) -> float:
        """Stores this disk's recording, since the worker that took the call over had only the uploaded pieces.

        Returns the length in ms of the recording that it stored, or 0.
        """
        path, stored = self.folder(run_id, call_id) / RECORDING_FILE, self._storage.under(_key_of(run_id, call_id))
        try:
            with wave.open(str(path)) as file:
                length_ms: float = 1000 * file.getnframes() / file.getframerate()
        except (FileNotFoundError, EOFError, wave.Error):
            return 0
        is_longer = RECORDING_FILE not in stored or path.stat().st_size > stored[RECORDING_FILE].size
        if not (is_longer or (TAPE_FILE not in stored and path.with_name(TAPE_FILE).exists())):
            return 0
        self.store(run_id, call_id, {})
        return length_ms

    def forget_runs(self, but: set[str]) -> None:
        for folder in () if self.is_the_storage else self._root.glob("*"):
            with suppress(OSError):  # one that is not empty
                if folder.name not in but:
                    (folder / "calls").rmdir()
                    folder.rmdir()

    def _join_pieces(self, run_id: str, call_id: str) -> None:
        joined, folder, pieces = bytearray(), self.folder(run_id, call_id), _pieces_of(run_id, call_id)
        for name, stored in sorted(self._storage.under(pieces).items()):
            if int(name) == len(joined):
                joined += self._storage.read(f"{pieces}/{name}", 0, stored.size)
        if (frames := (len(joined) - _WAV_HEADER_BYTES) // _FRAME_BYTES) > 0:
            folder.mkdir(parents=True, exist_ok=True)
            with wave.open(str(partial := folder.with_name(f"{folder.name}.part")), "wb") as file:
                file.setparams((2, 2, int.from_bytes(joined[24:28], "little"), 0, "NONE", ""))
                file.writeframes(memoryview(joined)[_WAV_HEADER_BYTES:][: frames * _FRAME_BYTES])
            partial.replace(folder / RECORDING_FILE)


def _key_of(run_id: str, call_id: str) -> str:
    return run_key(run_id, call_path(call_id))


def _pieces_of(run_id: str, call_id: str) -> str:
    return run_key(run_id, f"pieces-{call_id}")
