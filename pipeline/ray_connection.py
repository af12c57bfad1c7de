"""Join a Ray cluster or start one, without Ray contacting anything else."""

import os
import secrets
import socket
from collections.abc import Mapping
from types import ModuleType
from typing import Any

from fx.pipeline.cluster import LOCAL
from fx.pipeline.hosts import usable_cores
from fx.schemas.exceptions import FxError, UsageError

_OBJECT_STORE_BYTES = 256 << 20
_KNOCK_S = 5


def confined_ray() -> ModuleType:
    """Ray, set up so that nodes started by this process listen on loopback alone and send nothing away."""
    os.environ["RAY_USAGE_STATS_ENABLED"] = "0"
    # On Linux too, this makes Ray take loopback for its address instead of asking for the route to a public one.
    os.environ["RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER"] = "0"
    import ray
    from ray._private.node import Node

    # Even with the dashboard and usage statistics off, this server asks three clouds' metadata services where it is.
    if not hasattr(Node, "start_api_server"):
        raise FxError(f"fx cannot keep Ray {ray.__version__} from contacting other hosts. Install an earlier Ray.")
    Node.start_api_server = lambda *_, **__: None
    return ray


def node_options(cpus: int, gpus: int | None) -> dict[str, Any]:
    """For a node that looks for no accelerator, except GPUs if `gpus` is None. A TPU would start metadata requests."""
    from ray._private.accelerators import get_all_accelerator_resource_names

    return {
        "num_cpus": cpus,
        "num_gpus": gpus,
        "resources": dict.fromkeys(get_all_accelerator_resource_names() - {"GPU"}, 0),
        "include_dashboard": False,
        "object_store_memory": _OBJECT_STORE_BYTES,
    }


def connect(ray: ModuleType, address: str, workers: int | None, gpu: bool, folder: str) -> None:
    """`folder` takes the sockets and logs of a local cluster."""
    options: dict[str, Any] = {"logging_level": "critical", "log_to_driver": False}
    if address == LOCAL:
        # Otherwise any user of this machine could run code in it.
        os.environ.update(RAY_AUTH_MODE="token", RAY_AUTH_TOKEN=secrets.token_hex())
        options |= {**node_options(workers or usable_cores(), None if gpu else 0), "_temp_dir": folder}
    elif address != "auto":
        _knock(address)
    try:
        ray.init(address, **options)
    except Exception as error:
        raise FxError(
            f"Ray cannot be reached at {address}: {last_line(error)}\n"
            "Run fx on a machine that has joined the cluster, with the same Ray and Python."
        ) from None


def seats(nodes: list[Mapping[str, float]], workers: int | None, gpu: bool) -> list[int]:
    """From each node's resources: a host for each CPU; or for each GPU, with its share of the CPUs."""
    resource = "GPU" if gpu else "CPU"
    count = sum(int(node.get(resource, 0)) for node in nodes)
    if not count and (gpu or not workers):
        fix = "leave out --gpu" if gpu else "give --workers, if the cluster grows on demand"
        raise FxError(f"The Ray cluster has no {resource}s. Add a node that has some, or {fix}.")
    if not gpu:
        return [1] * (workers or count)
    share = max(1, min(int(node.get("CPU", 0) // node["GPU"]) for node in nodes if node.get("GPU", 0) >= 1))
    total = min(workers or count * share, count * share)
    return [len(range(host, total, count)) for host in range(min(count, total))]


def last_line(error: Exception) -> str:
    return (str(error).strip().splitlines() or [type(error).__name__])[-1]


def _knock(address: str) -> None:
    """Ray itself would go on trying for minutes."""
    host, _, port = address.removeprefix("ray://").rpartition(":")
    if not (host and port.isdecimal() and int(port) < 1 << 16):
        raise UsageError(f"--ray takes a cluster's HOST:PORT, `auto` or `{LOCAL}`, not {address!r}.")
    try:
        socket.create_connection((host.strip("[]"), int(port)), _KNOCK_S).close()
    except OSError as error:
        raise FxError(
            f"No Ray cluster answers at {address} ({error.strerror or error}).\n"
            f"Start one with `ray start --head`, or use --ray {LOCAL}."
        ) from None
