"""Rebuild the emotion network: python training/train_emotions.py DATA

DATA holds the pictures in ferplus/, and ferplus.csv with `file`, `split` and the ten columns of votes.
"""

import sys
from pathlib import Path

from shipping import train_and_ship

from fx.pipeline.networks import Options, Terms, Votes
from fx.schemas.predictions import EMOTION_CLASSES

TERMS = Terms(
    purpose="Gives the probabilities of seven facial expressions",
    source="Trained by fx on FER2013's pictures (Carrier and Courville), with FER+'s ten votes each (Barsoum et al.)",
    licence="Votes: MIT. Pictures: from a web search, with no terms stated",
    citation="Barsoum et al. (2016). Training Deep Networks for Facial Expression Recognition with Crowd-Sourced "
    "Label Distribution. ICMI",
)
LIMITS = (
    "It reads how an expression looks, not what a person feels.",
    "A probability is the share of raters expected to choose the class. The calibration error above compares it with "
    "how often the top class is the majority's, by which it is under-confident.",
    "Disgust and fear are rare in the data, so they are often missed and their scores are uncertain. "
    "Contempt is not a class.",
    "It sees one frame at a time, and speech moves the mouth as expressions do. Average over a second or more.",
    "FER+ records no age, gender or ethnicity, so it gives no scores by group.",
)


def main(data: Path) -> None:
    train_and_ship(
        "emotions",
        data / "ferplus",
        data / "ferplus.csv",
        [Votes("emotion", EMOTION_CLASSES, others=("contempt", "unknown", "not_a_face"))],
        # At this scale a face in FER2013 is 40 pixels wide, and the crop stays within its picture.
        options=Options(size=40, scale=0.95, grey=True, epochs=26, balance=0.3),
        backend="crop",
        terms=TERMS,
        limits=LIMITS,
    )


if __name__ == "__main__":
    main(Path(sys.argv[1]))
