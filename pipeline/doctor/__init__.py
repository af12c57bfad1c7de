"""`fx doctor`: check the installation, the models and the store. It downloads nothing."""

from collections.abc import Iterator

from fx.featurestore import AnyStore, Store, open_store
from fx.pipeline.doctor.contents import check_models, check_store
from fx.pipeline.doctor.finding import Finding
from fx.pipeline.doctor.installation import check_clashes, check_devices, check_extras, check_versions
from fx.pipeline.doctor.known_values import check_known_values

__all__ = ["Finding", "diagnose", "findings"]


def diagnose(store: AnyStore = None, *, gpu: bool = False) -> list[Finding]:
    """All is well unless a finding's status is `fault`. With `gpu`, CUDA must work, and the self-test runs on it."""
    return list(findings(open_store(store), gpu=gpu))


def findings(store: Store, *, gpu: bool = False) -> Iterator[Finding]:
    """The same, each as soon as it is known."""
    yield from check_versions()
    yield from check_clashes()
    yield from check_extras()
    yield from check_devices(is_gpu_needed=gpu)
    yield from check_models()
    yield from check_store(store)
    yield from check_known_values(gpu=gpu)
