"""Rebuild the glasses network: python training/train_glasses.py DATA

DATA holds the pictures in fairface/ and utkface/. The labels, in glasses.csv beside this file, are model-labelled: a
vision-language model gave them from contact sheets of the eyes.

- The `test` rows are a random sample, labelled in random order before any network had seen them.
- A throwaway network ranked the other pictures, so that sheets could be filled with likely wearers and likely mistakes.
- Where `seen` is 0, that network was sure of `none`, and the picture was on no sheet.
- Pictures that were too unclear to label, and near copies of test pictures, are left out.
"""

import sys
from pathlib import Path

from shipping import train_and_ship

from fx.pipeline.networks import Classes, Options, Terms

TERMS = Terms(
    purpose="Tells glasses and sunglasses from neither",
    source="Trained by fx on pictures from FairFace (Kärkkäinen and Joo) and UTKFace (Zhang, Song and Qi), "
    "model-labelled",
    licence="FairFace: CC BY 4.0. UTKFace: non-commercial research only",
    citation="Kärkkäinen and Joo (2021). FairFace: Face Attribute Dataset for Balanced Race, Gender, and Age. WACV",
)
LIMITS = (
    "The labels are model-labelled, the held-out ones too, and no person has checked them.",
    "Rimless glasses on a blurred face are often missed, and lightly tinted lenses may go either way.",
    "Sunglasses are rare in the data, so their scores are uncertain.",
)


def main(data: Path) -> None:
    train_and_ship(
        "glasses",
        data,
        Path(__file__).with_name("glasses.csv"),
        [Classes("eyewear", ("none", "glasses", "sunglasses"))],
        # A tight crop spends the pixels on thin rims.
        options=Options(size=48, scale=0.85, mirror="always", epochs=20, balance=0.5),
        backend="crop",
        terms=TERMS,
        limits=LIMITS,
    )


if __name__ == "__main__":
    main(Path(sys.argv[1]))
