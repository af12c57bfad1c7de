"""Run a network that is not in any file yet."""

import numpy as np

from fx.extractors.models.sessions import runtime

_BATCH = 16
_SILENT = 4


def run_once(network: bytes, pictures: np.ndarray) -> list[np.ndarray]:
    """Each output for all the pictures. Failures are raised, and not logged too."""
    options = runtime().SessionOptions()
    options.log_severity_level, options.intra_op_num_threads = _SILENT, 1
    session = runtime().InferenceSession(network, options, ["CPUExecutionProvider"], enable_fallback=False)
    name = session.get_inputs()[0].name
    batches = [session.run(None, {name: pictures[start : start + _BATCH]}) for start in range(0, len(pictures), _BATCH)]
    return [np.concatenate(parts) for parts in zip(*batches, strict=True)]
