"""Check what `show` is asked for against the item."""

import math
from collections.abc import Iterable

from fx.pipeline.showing.subject import Subject
from fx.schemas.exceptions import UsageError

LAYERS = ("boxes", "landmarks", "pose", "gaze", "emotion", "silhouette", "distance", "timeline", "sound")
SIZES = range(200, 4097)


def shown_layers(hide: str | Iterable[str]) -> set[str]:
    names = {name.strip().lower() for name in (hide.split(",") if isinstance(hide, str) else hide)} - {""}
    if unknown := sorted(names.difference(LAYERS)):
        raise UsageError(f"There is no {unknown[0]!r} to hide. Choose from {', '.join(LAYERS)}.")
    return set(LAYERS) - names


def shown_span(subject: Subject, start: float | None, end: float | None, at: float | None) -> tuple[float, float]:
    """In seconds; in frames, for an item without times."""
    times = {name: value for name, value in {"--start": start, "--end": end, "--at": at}.items() if value is not None}
    if not subject.is_timed:
        if times:
            advice = "" if subject.kind == "image" else " Use --frame, or extract it with --set rgbd.fps=N."
            raise UsageError(f"{subject.item!r} has no times, so {next(iter(times))} does not apply.{advice}")
        return 0.0, float(subject.n_frames or 1)
    duration = subject.duration or 0.0
    for name, value in times.items():
        if not 0 <= value <= (math.inf if name == "--end" else duration):
            raise UsageError(f"{name} {value:g} is outside {subject.item!r}, which lasts {duration:.2f} s.")
    span = float(start or 0), float(duration if end is None else min(end, duration))
    if span[0] >= span[1]:
        raise UsageError(f"Nothing lies between {span[0]:g} s and {span[1]:g} s. Put --start before --end.")
    if at is not None and not span[0] <= at <= span[1]:
        raise UsageError(f"--at {at:g} is not between --start and --end.")
    return span


def check_frame(subject: Subject, frame: int) -> None:
    if not subject.n_frames:
        raise UsageError(f"{subject.item!r} is sound only, and has no frames. Use --at.")
    if not 0 <= frame < subject.n_frames:
        raise UsageError(f"{subject.item!r} has no frame {frame}. Its frames are 0 to {subject.n_frames - 1}.")
