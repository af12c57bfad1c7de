"""Containers whose parts state their own sizes. Each function says whether a part reaches past the file's end."""

from typing import Literal

from fx.extractors.media.truncation.bytes import Bytes

# Phones append data of their own, which only looks like a box.
_MP4_BOXES = (b"mdat", b"moov", b"moof", b"mfra", b"sidx", b"styp")
_MATROSKA_SEGMENT, _MATROSKA_CLUSTER = 0x18538067, 0x1F43B675
_W64_DATA = b"data\xf3\xac\xd3\x11"
_ASF_DATA = bytes.fromhex("3626b2758e66cf11")
_MXF_KEY = bytes.fromhex("060e2b34")


def mp4(file: Bytes) -> bool:
    at, last = 0, b""
    while at + 8 <= file.size:
        size, last = file.number(at, 4), file.read(at + 4, 4)
        if size == 1:
            size = file.number(at + 8, 8) if at + 16 <= file.size else 16
        if size < 8:
            return False
        at += size
        if at > file.size:
            return last in _MP4_BOXES
    return last == b"moof" or (file.read(at, 2) == b"\0\0" and _is_fragmented(file))


def _is_fragmented(file: Bytes) -> bool:
    return b"mvex" in file.read(0, 1 << 16)


def matroska(file: Bytes) -> bool:
    """Browsers leave the segment's and the clusters' sizes open, so then the walk goes inside them."""
    at = 0
    while at < file.size:
        head = file.read(at, 12)
        name_length = 9 - head[0].bit_length()
        if name_length > 4:
            return file.read(at, 1024) == bytes(1024)  # A download that reserved its space.
        if len(head) <= name_length:
            return True
        size_length = 9 - head[name_length].bit_length()
        if len(head) < name_length + size_length:
            return size_length <= 8
        name, open_size = int.from_bytes(head[:name_length]), (1 << 7 * size_length) - 1
        size = int.from_bytes(head[name_length : name_length + size_length]) & open_size
        at += name_length + size_length
        if name == _MATROSKA_SEGMENT and size not in (0, open_size):
            return at + size > file.size
        if name != _MATROSKA_SEGMENT and (name, size) != (_MATROSKA_CLUSTER, open_size):
            at += size
    return at > file.size


def avi(file: Bytes) -> bool:
    """Beyond 1 GB there are several RIFF chunks. A list whose size was never filled in is walked through."""
    at, is_inside = 0, False
    while (name := file.read(at, 4)) == b"RIFF" or (is_inside and name.strip(b"\0")):
        size = file.number(at + 4, 4, "little")
        if at + 8 > file.size:
            return True
        if name in (b"RIFF", b"LIST") and _is_placeholder(size, file):
            at, is_inside = at + 12, True
        elif at + 8 + size > file.size:
            return True
        else:
            at += 8 + size + size % 2
    return False


def wav(file: Bytes) -> bool:
    if file.read(12, 4) == b"ds64":
        return _sound_overruns(file, b"data", "little", file.number(28, 8, "little"))
    return _sound_overruns(file, b"data", "little")


def aiff(file: Bytes) -> bool:
    return _sound_overruns(file, b"SSND", "big")


def _sound_overruns(file: Bytes, name: bytes, order: Literal["big", "little"], long_size: int | None = None) -> bool:
    at = 12
    while at + 8 <= file.size and (found := file.read(at, 4)).strip(b"\0"):
        size = file.number(at + 4, 4, order)
        if found == name:
            promised = (0 if _is_placeholder(size, file) else size) if long_size is None else long_size
            return at + 8 + promised > file.size
        at += 8 + size + size % 2
    return at + 8 > file.size


def _is_placeholder(size: int, file: Bytes) -> bool:
    """What programs write into a pipe, where they cannot go back; and a common slip, the file's own size."""
    return size in (0, file.size) or size >= 0xFFFFFF00 or 0x7F000000 <= size <= 0x80000024


def w64(file: Bytes) -> bool:
    at = 40
    while (size := file.number(at + 16, 8, "little")) >= 24:
        if file.read(at, 8) == _W64_DATA:
            return file.size < at + size < 1 << 62
        at += size + -size % 8
    return False


def asf(file: Bytes) -> bool:
    at = file.number(16, 8, "little")
    return at + 24 > file.size or (file.read(at, 8) == _ASF_DATA and at + file.number(at + 16, 8, "little") > file.size)


def mxf(file: Bytes) -> bool:
    at = 0
    while (key := file.read(at, 4)) and _MXF_KEY.startswith(key):
        size = file.number(at + 16, 1)
        at += 17 + (size if size < 128 else size - 128 + file.number(at + 17, size - 128))
    return at > file.size


def gif(file: Bytes) -> bool:
    """A whole one has a closing mark."""

    def palette(flags: int) -> int:
        return 6 << flags % 8 if flags >= 128 else 0

    at = 13 + palette(file.number(10, 1))
    while (mark := file.read(at, 1)) in (b"!", b","):
        at += 2 if mark == b"!" else 11 + palette(file.number(at + 9, 1))
        while size := file.number(at, 1):
            at += 1 + size
        at += 1
    return not mark
