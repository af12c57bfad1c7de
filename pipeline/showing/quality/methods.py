"""A methods paragraph. The recipes say what the stored rows depend on, and `runs` when and with what they were made."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass

from fx.extractors.media.rgbd_settings import RGBD
from fx.featurestore import Store
from fx.featurestore.catalog import Recipe
from fx.featurestore.exporting.local_paths import LocalPaths
from fx.featurestore.exporting.provenance import TERMS
from fx.featurestore.runs import Run, Terms, read_runs
from fx.schemas.records import ITEMS

_LIBRARIES = {
    **{"python": "Python", "av": "PyAV", "pillow": "Pillow", "opencv-python-headless": "OpenCV"},
    **{"onnxruntime": "ONNX Runtime", "onnxruntime-gpu": "ONNX Runtime", "numpy": "NumPy", "pyarrow": "PyArrow"},
}
_DEVICES = {"cpu": "CPU", "cuda": "GPU (CUDA)"}
_NOT_RECORDED = "not recorded"


@dataclass(frozen=True)
class Network:
    name: str
    sha256: str
    features: list[str]
    purpose: str = ""
    source: str = _NOT_RECORDED
    licence: str = _NOT_RECORDED
    citation: str = ""


@dataclass(frozen=True)
class Methods:
    paragraph: str
    networks: list[Network]


def describe_methods(
    store: Store, corpus: str, kinds: Mapping[str, int], missing: Mapping[str, set[str]], paths: LocalPaths
) -> Methods:
    """`kinds` counts the items that were read, and `missing` has those that lack each feature."""
    recipes = store.recipes(corpus)
    features = {recipe["feature"]: recipe for recipe in recipes.values() if "feature" in recipe}
    total = sum(kinds.values())
    features = {name: recipe for name, recipe in features.items() if len(missing.get(name, ())) < total}
    runs, terms = read_runs(store.query("select * from runs order by started", corpus=corpus))
    networks = _networks(features, terms, paths)
    current = [run for run in runs if run["done"] != 0 or run["frames"]]
    current = [run for run in current if any(_made(run, name, recipe) for name, recipe in features.items())]
    if not features:
        return Methods("No feature has been extracted from this corpus.", networks)
    sentences = [_provenance(kinds, current)]
    if kinds.keys() & {"video", RGBD}:
        rate = next(iter(features.values()))["fps"]
        sampling = f"Video was sampled at {rate:g} frames a second" if rate else "Every frame of video was read"
        thinned = [name for name, recipe in features.items() if "rate" in recipe["settings"]]
        sentences.append(f"{sampling}, thinned to the rate below for {listed(thinned)}." if thinned else f"{sampling}.")
    if RGBD in kinds:
        sentences.append(f"RGB-D recordings were read with {_settings(recipes[ITEMS.name], paths)}.")
    described = []
    for name, recipe in features.items():
        extent = f"for {total - len(missing[name]):,} of the files" if missing.get(name) else ""
        details = filter(None, (f"version {recipe['version']}", _settings(recipe, paths), extent))
        described.append(f"{name} ({'; '.join(details)})")
    sentences.append(f"The feature{'s were' if described[1:] else ' was'} {listed(described)}.")
    sentences += _credits(networks)
    return Methods(" ".join(sentences), networks)


def listed(words: Iterable[str]) -> str:
    *first, last = words
    return f"{', '.join(first)} and {last}" if first else last


def counted_kinds(kinds: Mapping[str, int]) -> str:
    names = {"image": "image", "video": "video", "audio": "sound file", RGBD: "RGB-D recording"}
    counts = [f"{count:,} {names.get(kind, kind)}{'s' * (count != 1)}" for kind, count in kinds.items()]
    return listed(counts or ["no files"])


def _made(run: Run, feature: str, recipe: Recipe) -> bool:
    """False for a run whose rows have since been replaced."""
    return feature in (run["features"] or ()) and _agrees(run, feature, recipe)


def _agrees(run: Run, name: str, recipe: Recipe) -> bool:
    settings = run["settings"]
    return (
        settings.get(name) == recipe["settings"]
        and settings.get("fps") == recipe.get("fps", settings.get("fps"))
        and run["versions"].get(name, recipe["version"]) == recipe["version"]
        and recipe.get("models", {}).items() <= run["models"].items()
        and all(_agrees(run, one.get("feature", RGBD), one) for one in recipe.get("upstream", {}).values())
    )


def _provenance(kinds: Mapping[str, int], runs: list[Run]) -> str:
    opening = f"Features were extracted from {counted_kinds(kinds)} with fx"
    if not runs:
        return f"{opening}, whose version and libraries were {_NOT_RECORDED}."
    versions: dict[str, dict[str, None]] = {}
    for key, name in {"fx": "fx", **_LIBRARIES}.items():
        for run in runs:
            if key in run["versions"]:
                versions.setdefault(name, {})[run["versions"][key]] = None
    own = listed(versions.pop("fx", [f"(version {_NOT_RECORDED})"]))
    libraries = ", ".join(f"{name} {listed(found)}" for name, found in versions.items())
    devices = listed(sorted({_DEVICES.get(run["device"]) or str(run["device"]) for run in runs}))
    first, last = runs[0]["started"].date(), max(run["finished"] or run["started"] for run in runs).date()
    dates = f"on {first}" if first == last else f"from {first} to {last}"
    return f"{opening} {own} ({libraries}), on {devices}, {dates}."


def _settings(recipe: Recipe, paths: LocalPaths) -> str:
    return ", ".join(
        f"{key} = {f'{value:g}' if isinstance(value, float) and float(f'{value:g}') == value else value}"
        for key, value in paths.from_json(recipe["settings"]).items()
    )


def _networks(features: Mapping[str, Recipe], terms: Terms, paths: LocalPaths) -> list[Network]:
    users: dict[tuple[str, str], list[str]] = {}
    for feature, recipe in features.items():
        for model in recipe["models"].items():
            users.setdefault(model, []).append(feature)
    if users.keys() - terms.keys():
        # Older runs have hashes only. What fx knows under a name applies only if the weights are the same.
        from fx.extractors.models.registry import known_models

        terms = {(name, model.sha256): vars(model) for name, model in known_models().items()} | terms
    return [
        Network(*model, its_users, **{key: paths.from_record(told[key]) for key in TERMS if told.get(key)})
        for model, its_users in users.items()
        for told in [terms.get(model, {})]
    ]


def _credits(networks: list[Network]) -> list[str]:
    """Networks from one paper are named together."""
    if not networks:
        return []
    papers: dict[str, list[str]] = {}
    licences: dict[str, list[str]] = {}
    for network in networks:
        paper = network.citation.rstrip(".") or f"citation {_NOT_RECORDED}"
        # Such a network's citation is of its data, and alone would pass for that of the network.
        origin = f"{network.source}. " * network.source.startswith("Trained ")
        papers.setdefault(origin + paper, []).append(f"{network.name} (SHA-256 {network.sha256[:8]})")
        licences.setdefault(network.licence.rstrip("."), []).append(network.name)
    cited = listed(f"{listed(names)} [{paper}]" for paper, names in papers.items())
    terms = "; ".join(f"“{licence}” for {listed(names)}" for licence, names in licences.items())
    plural = len(networks) > 1
    return [f"The network{'s were' if plural else ' was'} {cited}.", f"{'Their' if plural else 'Its'} terms: {terms}."]
