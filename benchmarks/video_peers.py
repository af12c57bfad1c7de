"""The scripts that people write today, one process a core. They import nothing of fx, and write no output.

python video_peers.py PEER WORKERS CLIP...
"""

import multiprocessing
import os
import sys
from collections.abc import Iterator
from functools import cache, partial
from typing import Any

# Debian's libdlib-data puts the model here.
DLIB_MODEL = os.environ.get("FX_DLIB_MODEL", "/usr/share/dlib/shape_predictor_68_face_landmarks.dat")


def rgb_frames(clip: str) -> Iterator[Any]:
    import cv2

    cv2.setNumThreads(1)
    capture = cv2.VideoCapture(clip, cv2.CAP_FFMPEG, [cv2.CAP_PROP_N_THREADS, 1])
    while (frame := capture.read()[1]) is not None:
        yield cv2.cvtColor(frame, cv2.COLOR_BGR2RGB)


def decode(clip: str) -> int:
    import av

    with av.open(f"file:{clip}") as container:
        container.streams.video[0].codec_context.thread_count = 1
        return sum(1 for _ in container.decode(video=0))


def face_mesh(clip: str, faces: int, segment: bool = False) -> int:
    from mediapipe import solutions

    graphs = [solutions.face_mesh.FaceMesh(max_num_faces=faces)]
    if segment:
        graphs.append(solutions.selfie_segmentation.SelfieSegmentation(model_selection=1))
    count = 0
    for frame in rgb_frames(clip):
        count += 1
        frame.flags.writeable = False  # Lets MediaPipe take the frame without copying it.
        for graph in graphs:
            graph.process(frame)
    for graph in graphs:
        graph.close()
    return count


@cache
def dlib_models() -> tuple[Any, Any]:
    import dlib

    return dlib.get_frontal_face_detector(), dlib.shape_predictor(DLIB_MODEL)


def dlib_68(clip: str) -> int:
    detector, predictor = dlib_models()
    return len([[predictor(frame, box) for box in detector(frame)] for frame in rgb_frames(clip)])


PEERS = {
    "decode": decode,
    "mesh": partial(face_mesh, faces=4),
    "mesh-one": partial(face_mesh, faces=1),
    "mesh-segmenter": partial(face_mesh, faces=4, segment=True),
    "dlib": dlib_68,
}

if __name__ == "__main__":
    peer, workers, *clips = sys.argv[1:]
    with multiprocessing.Pool(int(workers)) as pool:
        print(sum(pool.imap_unordered(PEERS[peer], clips)))
