"""What `--set` changes in a fusion model. The defaults are those of Pérez Principi et al., sections 3.3 and 3.4."""

from dataclasses import dataclass

from fx.extractors.settings import setting


@dataclass(frozen=True)
class Fusion:
    epochs: int = setting(40, "The most, of the stage in which the image network is frozen.", minimum=1)
    learning_rate: float = setting(0.001, "Of that stage.", minimum=1e-9, maximum=1)
    finetune: bool = setting(False, "Then train the whole model, ResNet-50 too, on pixels. It wants a GPU.")
    finetune_epochs: int = setting(100, "The most, of that second stage.", minimum=1)
    finetune_rate: float = setting(0.0005, "Its learning rate.", minimum=1e-9, maximum=1)
    batch: int = setting(25, "Frames in a step.", minimum=1)
    train_frames: int = setting(10, "Evenly spaced frames of each video to learn from.", minimum=1, maximum=1000)
    test_frames: int = setting(50, "Frames of whose predictions the median is taken.", minimum=1, maximum=1000)
    seconds: float = setting(15.0, "The most sound that goes with a training frame.", minimum=0.25, maximum=60)
    validation_share: float = setting(
        0.15,
        "Of the training items, kept aside by subject to pick the epoch; 0 takes the last.",
        minimum=0,
        maximum=0.5,
    )
    patience: int = setting(10, "End a stage after this many epochs without improvement; 0 never does.", minimum=0)
