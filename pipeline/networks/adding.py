"""Make a user's network a feature."""

import os
from pathlib import Path

from fx.extractors.models.adapting import adapt
from fx.extractors.models.added import added_models, keep_model
from fx.extractors.models.described import DescribedModel
from fx.extractors.models.manifest import read_manifest
from fx.extractors.models.registry import built_in_models
from fx.extractors.registry import extractors
from fx.featurestore.names import check_table_name
from fx.schemas import TABLES
from fx.schemas.exceptions import UsageError

# Tables and views that commands other than `fx extract` own.
_OTHER_TABLES = ("labels", "summary", "events", "ratings", "scores", "predictions")


def add_model(
    name: str,
    network: str | os.PathLike[str],
    manifest: str | os.PathLike[str] | None = None,
    *,
    replace: bool = False,
) -> DescribedModel:
    """Keep a checked copy of the ONNX file as the feature `name`. The manifest is by default the .json beside it."""
    _check_free(name, replace)
    described = Path(manifest or Path(network).with_suffix(".json"))
    if manifest is None and not described.exists():
        raise UsageError(
            f"There is no manifest at {described}. Write one, or name one with --manifest; "
            "`fx models add --help` has an example."
        )
    return keep_model(name, *adapt(Path(network), read_manifest(described)))


def _check_free(name: str, replace: bool) -> None:
    check_table_name(name)
    if name in added_models():
        if replace:
            return
        raise UsageError(f"You have added a model named {name} already. Add --replace, or choose another name.")
    features = extractors()
    tables = {table.name for kind in features.values() for table in kind.tables}
    if name in {*features, *tables, *TABLES, *_OTHER_TABLES, *built_in_models()}:
        raise UsageError(f"fx uses the name {name} itself. Choose another, such as my_{name}.")
