"""Formats that are a run of packets, with no stated end. Each function says whether the last packet is unfinished."""

import re
import struct

from fx.extractors.media.truncation.bytes import Bytes

_TS_PACKET = 188
_TAIL = 1 << 20
_START_CODE = b"\0\0\1"
_PACK, _PROGRAM_END = 0xBA, 0xB9
_DV_FRAMES = (120_000, 144_000)
# Layer III's kilobits a second, and MPEG-1's sample rates, by their codes in a frame's header.
_MPEG_1_BITRATES = (0, 32, 40, 48, 56, 64, 80, 96, 112, 128, 160, 192, 224, 256, 320, 0)
_MPEG_2_BITRATES = (0, 8, 16, 24, 32, 40, 48, 56, 64, 80, 96, 112, 128, 144, 160, 0)
_SAMPLE_RATES = (44_100, 48_000, 32_000, 0)


def transport_stream(file: Bytes) -> bool:
    """Camcorders put 4 bytes before each packet, and some receivers 16 after it."""
    tail = file.read(max(0, file.size - _TAIL), _TAIL)
    for before, after in (0, 0), (4, 0), (0, 16):
        step = before + _TS_PACKET + after
        for first in range(step):
            if len(syncs := tail[first::step]) > 2 and not syncs.strip(b"G"):
                packets = (tail[at : at + _TS_PACKET] for at in range(first, len(tail), step))
                return (len(tail) - first + before) % step != 0 or _owes_payload(list(packets))
    return False


def _owes_payload(packets: list[bytes]) -> bool:
    """Whether a stream's last unit is shorter than it says. Those of video mostly say nothing."""
    owed: dict[int, int] = {}
    for packet in packets:
        stream, has_payload, has_filler = int.from_bytes(packet[1:3]) & 0x1FFF, packet[3] & 0x10, packet[3] & 0x20
        payload = packet[5 + packet[4] if has_filler else 4 :] if has_payload else b""
        if packet[1] & 0x40 and payload.startswith(_START_CODE):
            owed[stream] = 6 + int.from_bytes(payload[4:6])
        owed[stream] = owed.get(stream, 0) - len(payload)
    return any(count > 0 for count in owed.values())


def program_stream(file: Bytes) -> bool:
    tail = file.read(max(0, file.size - _TAIL), _TAIL)
    packs = [found.start() for found in re.finditer(_START_CODE + bytes([_PACK]), tail)]
    # Uncompressed sound can look like the start of a pack, so the walk begins well before the end.
    at = packs[0] if packs else len(tail)
    while at < len(tail):
        head = tail[at : at + 14].ljust(14, b"\xff")
        if not head.startswith(_START_CODE) or head[3] <= _PROGRAM_END:
            at = next((pack for pack in packs if pack > at), len(tail))
        elif head[3] == _PACK:
            at += 14 + head[13] % 8 if head[4] >> 6 == 1 else 12
        else:
            at += 6 + int.from_bytes(head[4:6])
    return at > len(tail)


def flv(file: Bytes) -> bool:
    at = file.number(5, 4) + 4
    while file.number(at, 1) in (8, 9, 18):
        at += 15 + file.number(at + 1, 3)
    if at > file.size + 4:  # Some programs leave out the size that follows the last tag.
        return True
    stated = re.search(rb"\x08filesize\0(.{8})", file.read(0, 4096), re.DOTALL)
    return stated is not None and struct.unpack(">d", stated[1])[0] > file.size + 4


def ogg(file: Bytes) -> bool:
    at = 0
    while (mark := file.read(at, 4)) and b"OggS".startswith(mark):
        segments = file.number(at + 26, 1)
        at += 27 + segments + sum(file.read(at + 27, segments))
    return at > file.size


def dv(file: Bytes) -> bool:
    return all(file.size % frame for frame in _DV_FRAMES)


def sound_frames(file: Bytes) -> bool:
    """MP3 and raw AAC. Most MP3 files also give their number of frames, in the first one."""
    at = 0
    while file.read(at, 3) == b"ID3":
        at += 10 + sum(byte << 7 * place for place, byte in enumerate(reversed(file.read(at + 6, 4))))
    stated = re.search(rb"(?:Xing|Info)\0\0\0[\1\3\5\7\x09\x0b\x0d\x0f](.{4})|VBRI.{10}(.{4})", file.read(at, 56), re.S)
    count = 0
    while length := _frame_length(file.read(at, 6)):
        at, count = at + length, count + 1
    # Anything else after the frames, such as a tag, shows that the end is there.
    is_at_end = file.size - at < 6 or not file.read(at, 256).strip(b"\0")
    return at > file.size or (is_at_end and stated is not None and count < int.from_bytes(stated[1] or stated[2]))


def _frame_length(head: bytes) -> int:
    """0 if no frame starts here."""
    if len(head) < 6:
        return 6 if head.startswith(b"\xff") else 0
    if head[0] != 0xFF:
        return 0
    if head[1] & 0xF6 == 0xF0:
        return int.from_bytes(head[3:6]) >> 5 & 0x1FFF
    if head[1] & 0xE6 != 0xE2:
        return 0
    version = head[1] >> 3 & 3
    bitrate = (_MPEG_1_BITRATES if version == 3 else _MPEG_2_BITRATES)[head[2] >> 4]
    # MPEG-2 halves both the sample rate and the frame, and MPEG-2.5 halves the rate again.
    rate = _SAMPLE_RATES[head[2] >> 2 & 3] // (2 if version == 0 else 1)
    return 144_000 * bitrate // rate + (head[2] >> 1 & 1) if bitrate and rate else 0
