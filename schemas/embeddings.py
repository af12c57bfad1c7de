"""The tables of deep features, one for each network."""

import pyarrow as pa

from fx.schemas.table import PER_FRAME, Table, column


def _table(name: str, length: int, meaning: str) -> Table:
    track = column("track", pa.int32(), "The face's track; NULL if the whole frame was embedded.", range=">= 0")
    return Table(
        name, "sampled frame or face", (*PER_FRAME, track, column("vector", pa.list_(pa.float32(), length), meaning))
    )


EMBEDDINGS = _table("embeddings", 768, "DINOv2-small: the class token, then the mean of the patch tokens.")
EMBEDDINGS_RESNET50 = _table("embeddings_resnet50", 2048, "ResNet-50: the means of its last block's channels.")
EMBEDDINGS_VGG16 = _table("embeddings_vgg16", 25_088, "VGG16, of the grey picture: 512 channels of 7 x 7 each.")
