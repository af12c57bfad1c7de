"""What a worker does with one assignment."""

import errno
import tempfile
from dataclasses import replace
from pathlib import Path

from fx.extractors.audio.extractor import Audio
from fx.extractors.columns import to_batch
from fx.extractors.extractor import Division
from fx.extractors.item import Extraction, extract_item
from fx.extractors.media.open import open_item
from fx.extractors.media.source import MediaError, Source
from fx.extractors.models.model import Infer
from fx.extractors.models.sessions import NetworkError
from fx.extractors.passages import Passage, divide, features_divided, is_divisible, read_passage
from fx.extractors.spool import Spool
from fx.extractors.stitching import stitch
from fx.pipeline.files import content_hash, current_stamp
from fx.pipeline.messages import (
    Assignment,
    Content,
    Outcome,
    ReadAgain,
    Result,
    Stitch,
    Survey,
    Undivided,
    Whole,
    WorkerOrders,
)
from fx.schemas.records import ITEMS

_DISK_FULL = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
_CHANGED = "the file changed while it was being read"


class Attempt:
    """Another thread may look at `frames`, `share` and `beats`."""

    def __init__(self, assignment: Assignment, orders: WorkerOrders, infer: Infer) -> None:
        self.assignment, self._infer = assignment, infer
        self._task, self._settings = assignment.task, orders.setup.rgbd
        self._job = replace(orders.setup.job(self._task.features), has_spare_core=assignment.has_spare_core)
        self._files = (orders.folder, self._task.item, self._task.file.recording)
        self._source: Source | None = None
        self.frames = self.beats = 0

    @property
    def share(self) -> float:
        return self._source.progress if self._source else 0.0

    def run(self) -> Result:
        """Raises only what is no item's fault."""
        try:
            return self._take_step()
        except MediaError as error:
            cause = str(error)
        except NetworkError:
            raise
        except OSError as error:
            if error.errno in _DISK_FULL:
                raise
            cause = f"the file cannot be read: {error.strerror or error}"
        except MemoryError:
            cause = "memory ran out"
        except Exception as error:
            cause = f"extraction failed with {type(error).__name__}: {error}"
        return Outcome(self._task.item, cause)

    def _take_step(self) -> Result:
        item, job, scratch = self._task.item, self._job, self.assignment.scratch
        match self.assignment.step:
            case Whole(may_divide):
                content, sound_only = self._content(), self._task.is_whole and set(job.features) == {Audio}
                if may_divide and not sound_only and is_divisible(job) and (survey := self._survey(content)):
                    return survey
                source = self._open(sound_only)
                return self._conclude(content, extract_item(source, item, job, self._infer, scratch, self._beat))
            case Passage() as passage:
                folder = Path(tempfile.mkdtemp(dir=scratch))
                return read_passage(self._open(), passage, job, self._infer, folder, self._beat)
            case Undivided():
                job = replace(job, features=features_divided(job, Division.NONE))
                source = self._open(set(job.features) == {Audio})
                return extract_item(source, item, job, self._infer, scratch, self._beat)
            case Stitch(content, readings, undivided):
                stitched = stitch(self._open(), item, readings, job, self._infer, scratch, self._beat)
                if undivided:
                    stitched.rows.update(undivided.rows)
                return self._conclude(content, stitched)

    def _open(self, sound_only: bool = False) -> Source:
        self._source = open_item(*self._files, self._settings)
        self._source.sound_only = sound_only
        return self._source

    def _beat(self, frames: int) -> None:
        self.frames, self.beats = frames, self.beats + 1

    def _content(self) -> Content:
        folder, item, recording = self._files
        stamp, size = current_stamp(*self._files), self._task.file.size
        if stamp != self._task.file.stamp:
            size = sum((folder / name).stat().st_size for name in (recording.members if recording else [item]))
        content = Content(stamp, content_hash(*self._files), size)
        # The features were chosen for the content that the plan saw.
        if self._task.hash not in (None, content.hash):
            raise MediaError(_CHANGED)
        return content

    def _survey(self, content: Content) -> Survey | None:
        source = self._open()
        seconds = source.expected_duration()
        if len(divide(seconds, 0, 2, seeks=False)) < 2:
            return None
        return Survey(content, seconds, source.can_seek(seconds))

    def _conclude(self, content: Content, result: Extraction) -> Outcome | ReadAgain:
        # Damage is not looked at again until the file changes, so it must not come from a passing fault of the disk.
        damage = self._lasting_damage(result) if result.damage else None
        was_touched = current_stamp(*self._files) != content.stamp
        if (was_touched or result.damage) and content_hash(*self._files) != content.hash:
            raise MediaError(_CHANGED)
        is_passing = bool(result.damage and not damage)
        # A file that was touched may have been changed, and changed back.
        if (was_touched or is_passing) and not self.assignment.is_second_reading:
            return ReadAgain()
        if is_passing:
            raise MediaError(f"the file reads differently each time, so its disk may be failing: {result.damage}")
        item = self._task.item
        facts = {"item": item, **result.facts, "complete": not damage, "size": content.size, "hash": content.hash}
        rows = {table.name: spool for table, spool in result.rows.items()}
        if self._task.is_fresh:
            # Made here, since the one process that records sets the pace of a run over small stills.
            rows[ITEMS.name] = Spool(self.assignment.scratch)
            rows[ITEMS.name].append(to_batch(ITEMS, {name: [facts[name]] for name in ITEMS.types}))
        return Outcome(item, damage, facts, content.stamp, rows)

    def _lasting_damage(self, result: Extraction) -> str | None:
        """Decode the file once more. None unless it breaks in the same way."""
        heard = self._source and self._source.on_sound
        source = self._open(bool(self._source and self._source.sound_only))
        source.on_sound = (lambda _: None) if heard else None
        count = sum(1 for _ in source.frames())
        is_same = (count or None, source.duration) == (result.facts["n_frames"], result.facts["duration"])
        return source.damage if is_same else None
