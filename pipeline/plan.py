"""Compare a corpus's files with what the store holds, and list the work."""

from collections.abc import Collection, Iterable, Mapping
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from functools import partial
from itertools import compress

from fx.extractors.media.open import open_item
from fx.extractors.media.source import MediaError
from fx.featurestore import RecipeConflict, Store
from fx.pipeline.files import MediaFile, content_hash
from fx.pipeline.recipes import Setup, describe_change
from fx.pipeline.target import Target
from fx.schemas.exceptions import FxError
from fx.schemas.records import ERRORS, ITEMS

_HASHING_THREADS = 4


@dataclass(frozen=True, slots=True)
class Task:
    item: str
    file: MediaFile
    features: tuple[str, ...]
    hash: str | None
    """None for a file that the store has not seen: the worker that decodes it hashes it."""
    is_fresh: bool
    """Whether the store holds nothing about this content."""
    is_whole: bool = False
    """Whether every frame is known to decode, so that a pass for the sound alone may skip them."""


@dataclass
class Plan:
    tasks: list[Task] = field(default_factory=list)
    skipped: int = 0
    damaged: list[str] = field(default_factory=list)
    """Files that broke off before and have not changed, so would break off again."""
    vanished: list[str] = field(default_factory=list)
    cleared: list[str] = field(default_factory=list)
    """Failures whose files are gone, and which have no rows."""
    replaces: bool = False


def make_plan(store: Store, target: Target, setup: Setup, *, replace: bool, prune: bool) -> Plan:
    """Raises if the run would mix settings without `replace`, or with it lose rows."""
    remembered = store.recipes(target.corpus) if target.is_registered else {}

    def held(table: str) -> dict[str, str]:
        """Read when needed and not kept, so that memory does not grow with the number of tables."""
        return store.contents(target.corpus, table) if table in remembered else {}

    errors = store.contents(target.corpus, ERRORS.name) if target.is_registered else {}
    items, files = held(ITEMS.name), target.listing.files
    changes = {
        table.name: describe_change(remembered[table.name], recipe)
        for table, recipe in setup.recipes().items()
        if remembered.get(table.name) != recipe and held(table.name)
    }
    if changes and not replace:
        raise RecipeConflict(
            f"Corpus {target.corpus!r} was extracted with {next(iter(changes.values()))}; a table never mixes them.\n"
            f"Add --replace to redo {', '.join(changes)}, or keep both by naming another corpus with --corpus."
        )

    plan, hashes = Plan(replaces=bool(changes)), _current_hashes(store, target, items)
    if target.is_whole:
        plan.vanished = [item for item in items if target.listing.has_vanished(item)]
        plan.cleared = [item for item in errors if item not in items and target.listing.has_vanished(item)]
    at_stake = {item for table in changes for item in held(table)} - set(plan.vanished if prune else ())
    # Other depth units can make a recording that has not changed unreadable.
    doubtful = (item for item in at_stake if hashes.get(item, "") != items.get(item) or files[item].recording)
    _check_recomputable(target, setup, sorted(doubtful))

    lacking = {
        name: _lacking(
            files, hashes, ((held(one.name), one.name in changes) for one in kind.tables), name in setup.wanted
        )
        for name, kind in setup.kinds.items()
        if not kind.builds_on
    }
    choices: dict[tuple[str, ...], tuple[str, ...]] = {}
    for (item, file), *lacks in zip(files.items(), *lacking.values(), strict=True):
        digest = hashes.get(item)
        features = tuple(compress(lacking, lacks))
        features = choices.setdefault(features, features)
        is_fresh = ITEMS.name in changes or items.get(item, "") != digest
        if features or is_fresh or errors.get(item, digest) != digest:
            plan.tasks.append(Task(item, file, features, digest, is_fresh, not is_fresh and item not in errors))
        elif item in errors:
            plan.damaged.append(item)
        else:
            plan.skipped += 1
    return plan


def _lacking(
    items: Collection[str], hashes: Mapping[str, str], tables: Iterable[tuple[dict[str, str], bool]], is_wanted: bool
) -> list[bool]:
    """For each item, whether to compute a feature. `tables` are its tables' contents, and whether each is replaced.

    A feature that was not asked for is kept up to date only for the items that have it.
    """
    lacks = [False] * len(items)
    for contents, is_replaced in tables:
        if not is_replaced and len(hashes) == len(items) and hashes.items() <= contents.items():
            continue
        for index, item in enumerate(items):
            if (is_replaced or contents.get(item, "") != hashes.get(item)) and (is_wanted or item in contents):
                lacks[index] = True
    return lacks


def _current_hashes(store: Store, target: Target, stored: Iterable[str]) -> dict[str, str]:
    """The saved hashes whose stamps still hold, and new ones for the stored items that were touched."""
    if not target.is_registered:
        return {}
    files, saved = target.listing.files, store.file_stamps(target.corpus)
    hashes = {item: known[1] for item, file in files.items() if (known := saved.get(item)) and known[0] == file.stamp}
    touched = [item for item in stored if item in files and item not in hashes]
    pool = ThreadPoolExecutor(_HASHING_THREADS)
    try:
        digests = pool.map(partial(_hash_if_readable, target), touched)
        fresh = {item: digest for item, digest in zip(touched, digests, strict=True) if digest}
    finally:
        pool.shutdown(wait=False, cancel_futures=True)
    if touched:
        store.save_file_stamps(target.corpus, {item: (files[item].stamp, fresh[item]) for item in fresh})
        hashes |= fresh
    return hashes


def _hash_if_readable(target: Target, item: str) -> str | None:
    try:
        return content_hash(target.folder, item, target.listing.files[item].recording)
    except OSError:
        return None  # A worker will meet the same error, and record it.


def _check_recomputable(target: Target, setup: Setup, doubtful: list[str]) -> None:
    """`doubtful` are the items with rows at stake that are not known to open."""
    if lost := [item for item in doubtful if item not in target.listing.files or not _opens(target, setup, item)]:
        fix = (
            "Restore the files or check the settings; or remove them and add --prune."
            if target.is_whole
            else "Name the whole corpus instead."
        )
        raise FxError(
            f"--replace would drop rows that it cannot recompute, of {len(lost)} items such as {lost[0]!r}.\n{fix}"
        )


def _opens(target: Target, setup: Setup, item: str) -> bool:
    try:
        next(open_item(target.folder, item, target.listing.files[item].recording, setup.rgbd).frames(), None)
    except (MediaError, OSError):
        return False
    return True
