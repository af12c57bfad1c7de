"""The largest pictures that fx reads. A few kilobytes can claim to be a picture of many gigabytes."""

from fx.extractors.media.source import MediaError

STILL_PIXELS = 250_000_000
"""The largest phone sensors have 200 million."""
FRAME_PIXELS = 100_000_000
"""8K video has 35 million."""
LONGEST_SIDE = 32_000
"""OpenCV samples pictures by 16-bit coordinates."""


def too_large(most: int, size: tuple[int, int] | None = None) -> MediaError:
    found = f"is {size[0]}x{size[1]} pixels," if size else "is"
    return MediaError(
        f"the picture {found} beyond fx's limit of {most // 1_000_000} megapixels "
        f"or {LONGEST_SIDE:,} pixels a side: scale it down"
    )


def check_size(size: tuple[int, int], most: int) -> None:
    if size[0] * size[1] > most or max(size) > LONGEST_SIDE:
        raise too_large(most, size)
