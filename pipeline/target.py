"""Which corpus, and which of its files, a request means."""

from dataclasses import dataclass
from pathlib import Path

from fx.featurestore import Store, corpus_name_for
from fx.pipeline.files import Listing, list_file, list_folder
from fx.schemas.exceptions import FxError, UsageError

GETTING_FIRST_IMPRESSIONS = (
    "Download the videos and annotations of ChaLearn First Impressions V2 from "
    "https://chalearnlap.cvc.uab.cat/dataset/24/description/ and unpack them into one folder.\n"
    "Then run `fx corpus add fi FOLDER`, and `fx extract --corpus fi`."
)


@dataclass(frozen=True)
class Target:
    corpus: str
    folder: Path
    listing: Listing
    is_registered: bool
    is_whole: bool
    """False if one file was named."""


def registered_folder(store: Store, name: str) -> Path:
    """The corpus's folder. Whoever asks for `fi` before adding it is told how to get it."""
    if name == "fi" and not (store.exists() and name in store.corpora()["name"].to_pylist()):
        raise FxError(f"There is no corpus 'fi' yet. {GETTING_FIRST_IMPRESSIONS}")
    return store.corpus(name).folder


def find_target(store: Store, path: Path | None, name: str | None) -> Target:
    """Changes nothing: a request that turns out to be wrong should leave no corpus behind."""
    if path is None:
        if name is None:
            raise UsageError(
                "Name a folder, as in `fx extract ./clips`, or a corpus, as in `fx extract --corpus clips`."
            )
        path = registered_folder(store, name)
        if not path.is_dir():
            raise FxError(
                f"The folder of corpus {name!r}, {path}, is missing. Its rows are kept.\n"
                f"Mount the disk, or run `fx corpus move {name} NEW_FOLDER`."
            )
    elif not path.exists():
        raise UsageError(f"There is no file or folder {path}.")

    is_whole = path.is_dir()
    folder = (path if is_whole else path.parent).resolve()
    known = {row["name"]: Path(row["folder"]) for row in store.corpora().to_pylist()} if store.exists() else {}
    # A single file belongs to a corpus anywhere above it.
    homes = [home for home in ([folder] if is_whole else [folder, *folder.parents]) if home in known.values()]
    match = next(
        ((other, home) for home in homes for other in known if known[other] == home and name in (None, other)), None
    )
    corpus, root = match or (corpus_name_for(folder) if name is None else name, folder)

    item = (folder / path.name).relative_to(root).as_posix()
    listing = list_folder(root, leave_out=store.path) if is_whole else list_file(root, item)
    if not listing.files and not listing.unreadable:
        kept = " The corpus's rows are kept." if match else ""
        raise FxError(f"There is no video, image or sound of a known type in {path}.{kept}")
    return Target(corpus, root, listing, match is not None, is_whole)
