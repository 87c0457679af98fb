"""Checks a file's container against its size. FFmpeg takes a header at its word, and reads a cut file without one."""

import io
import os
import re
from typing import TYPE_CHECKING, BinaryIO, Literal, NamedTuple

if TYPE_CHECKING:
    from _typeshed import WriteableBuffer

_Order = Literal["little", "big"]

_BYTE_ORDERS: dict[bytes, _Order] = {
    b"RIFFWAVE": "little",
    b"RF64WAVE": "little",
    b"RIFXWAVE": "big",
    b"FORMAIFF": "big",
    b"FORMAIFC": "big",
}
_UNKNOWN_LENGTH = 0x7FFF_0000  # a writer that cannot seek leaves a size above this in the header
_TAG = re.compile(rb"LIST|id3 |ID3[ \2-\4]|cue |smpl|bext|iXML|JUNK|_PMX|APETAGEX")
_ID3V1_BYTES = 128
_TAG_SEARCH_BYTES = 1 << 20
_MOST_CHUNKS = 100
_LARGEST_OGG_PAGE = 65_307
_EBML, _SEGMENT, _CLUSTER = b"\x1a\x45\xdf\xa3", b"\x18\x53\x80\x67", b"\x1f\x43\xb6\x75"


class Unusable(Exception):
    """A file that cannot be used. The message is shown after the file's name."""


class Checked(NamedTuple):
    file: BinaryIO  # for FFmpeg to read
    is_whole: bool = False  # known to be, whatever duration it states


def checked(file: BinaryIO, size: int) -> Checked:
    """Raises Unusable."""
    head, found = file.read(12), Checked(file)
    if order := _BYTE_ORDERS.get(head[:4] + head[8:]):
        found = Checked(_with_its_true_size(file, size, order))
    elif head[:4] == b"OggS":
        _check_ogg(file, size)
    elif head[:4] == _EBML:
        found = Checked(file, _is_whole_matroska(file, size))
    found.file.seek(0)
    return found


class _Patched(io.RawIOBase):
    """A file that reads as if some of its bytes were others."""

    def __init__(self, file: BinaryIO, at: int, patch: bytes) -> None:
        self._file, self._at, self._patch = file, at, patch

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = os.SEEK_SET) -> int:
        return self._file.seek(offset, whence)

    def readinto(self, buffer: "WriteableBuffer") -> int:
        view, start = memoryview(buffer), self._file.tell()
        data = self._file.read(len(view))
        view[: len(data)] = data
        for place, byte in enumerate(self._patch, self._at - start):
            if 0 <= place < len(data):
                view[place] = byte
        return len(data)


def _with_its_true_size(file: BinaryIO, size: int, order: _Order) -> BinaryIO:
    """Corrects a WAV's or an AIFF's header. A recorder that was killed leaves the size that it last wrote, or none."""
    wide_at, block = None, 1
    while len(chunk := file.read(8)) == 8 and chunk[:4] not in (b"data", b"SSND"):
        body, length = file.tell(), int.from_bytes(chunk[4:], order)
        if chunk[:4] == b"ds64":  # RF64 keeps its sizes here
            wide_at = body + 8
        elif chunk[:4] == b"fmt ":
            block = int.from_bytes(file.read(14)[12:], order) or 1
        file.seek(body + length + length % 2)
    if len(chunk) < 8:
        return file
    start = file.tell()
    at, width = (wide_at, 8) if wide_at else (start - 4, 4)
    file.seek(at)
    promised, held = int.from_bytes(file.read(width), order), size - start
    if held + 1 < promised < _UNKNOWN_LENGTH:
        raise Unusable(f"is truncated: its header promises {promised:,} bytes of audio, and it holds {held:,}")
    ends = {start + promised, start + promised + promised % 2}  # not every writer pads an odd size
    ends_well = (end >= size or _is_trailer(file, end, size, order, may_be_cut=True) for end in ends)
    if promised <= held + 1 and any(ends_well):
        return file
    length = _end_of_audio(file, start, size, order) - start
    return io.BufferedReader(_Patched(file, at, (length - length % block).to_bytes(width, order)))


def _end_of_audio(file: BinaryIO, start: int, size: int, order: _Order) -> int:
    searched_from = file.seek(max(start, size - _TAG_SEARCH_BYTES))
    places = [searched_from + tag.start() for tag in _TAG.finditer(file.read())][:_MOST_CHUNKS]
    places.append(max(start, size - _ID3V1_BYTES))
    return next((at for at in places if _is_trailer(file, at, size, order, may_be_cut=False)), size)


def _is_trailer(file: BinaryIO, at: int, size: int, order: _Order, *, may_be_cut: bool) -> bool:
    """Whether chunks and tags fill the file from there. Samples may spell a name, but their sizes do not add up."""
    for _ in range(_MOST_CHUNKS):
        file.seek(at)
        head = file.read(12)
        if head[:4] + head[8:] in _BYTE_ORDERS:
            raise Unusable("holds a second file after the first. Join their audio, and not their bytes.")
        if (may_be_cut and _TAG.match(head)) or (head[:3] == b"TAG" and size - at == _ID3V1_BYTES):
            return True
        length = int.from_bytes(head[4:8], order)
        if not re.fullmatch(rb"[ -~]{4}", head[:4]) or (at := at + 8 + length) > size:
            return False
        if size - at < 8:
            return True
        file.seek(at)
        at += length % 2 and file.read(1) == b"\0"
    return False


def _check_ogg(file: BinaryIO, size: int) -> None:
    file.seek(max(0, size - _LARGEST_OGG_PAGE))
    page = file.read().rpartition(b"OggS\0")[2]
    if len(page) > 22 and len(page) < 22 + page[21] + sum(page[22 : 22 + page[21]]):
        raise Unusable("is truncated: it ends in the middle of a page")


def _is_whole_matroska(file: BinaryIO, size: int) -> bool:
    """False for one that was streamed, and so states no size. FFmpeg skips damage, which would read as silence."""
    at, end, states_its_size = 0, size, False
    while at < end:
        file.seek(at)
        head = file.read(12).ljust(12, b"\xff")
        name_bytes = 9 - head[0].bit_length()  # each number's leading zeros give its width (RFC 8794, section 4)
        if name_bytes > 4 or not head[name_bytes]:
            raise Unusable(f"is damaged at byte {at:,}")
        name, length_bytes = head[:name_bytes], 9 - head[name_bytes].bit_length()
        unknown = (1 << 7 * length_bytes) - 1
        length = int.from_bytes(head[name_bytes : name_bytes + length_bytes]) & unknown
        at += name_bytes + length_bytes
        if name == _SEGMENT and length != unknown:
            end, states_its_size = at + length, True
            if end > size:
                raise Unusable(f"is truncated: its header promises {end:,} bytes, and it holds {size:,}")
        if name not in (_SEGMENT, _CLUSTER):
            at += length
    if states_its_size and at > end:
        raise Unusable("is damaged: one of its parts runs past its end")
    return states_its_size
