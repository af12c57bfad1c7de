"""Two Ray nodes on loopback. It prints their address, loses one at each line of input, and ends with the input."""

import contextlib
import sys

import psutil

from fx.pipeline.ray_connection import confined_ray, node_options

ray = confined_ray()
from ray.cluster_utils import Cluster  # noqa: E402

cluster = Cluster()
# The GPUs exist only as numbers in Ray's accounts.
nodes = [cluster.add_node(**node_options(cpus=1, gpus=1), no_monitor=True) for _ in range(2)]
print(cluster.address, flush=True)
started = []
for _ in sys.stdin:
    started += psutil.Process().children(recursive=True)
    cluster.remove_node(nodes.pop(), allow_graceful=False)
    print("lost", flush=True)
started += psutil.Process().children(recursive=True)
cluster.shutdown()
# The agents of a node that was killed would stay for a minute.
for process in started:
    with contextlib.suppress(psutil.NoSuchProcess):
        process.kill()
