"""Fit extractors/aesthetics/colour_names.npz, and print how often it gives the w2c table's name.

    python training/fit_colour_names.py W2C_MAT PHOTOGRAPHS

W2C_MAT is the table of van de Weijer, Schmid, Verbeek and Larlus (2009). Half the weight goes to colours by their
frequency in every other photograph of the folder, and half to all colours alike; the other photographs are the test.
"""

from pathlib import Path

import click
import numpy as np
import torch
from PIL import Image
from scipy.io import loadmat

from fx.extractors.aesthetics.colour_names import NETWORK_FILE, cell_colours, cell_shares, name_table
from fx.extractors.aesthetics.images import Planes

HIDDEN = 14
STEPS = 3000
# The table's probabilities are raised to this power, because only the likeliest name counts.
SHARPENING = 8


def pixel_shares(photographs: list[Path]) -> np.ndarray:
    return np.mean([cell_shares(Planes(np.asarray(Image.open(path).convert("RGB")))) for path in photographs], axis=0)


def fit(probabilities: np.ndarray, weights: np.ndarray) -> dict[str, np.ndarray]:
    torch.manual_seed(0)
    layers = [torch.nn.Linear(3, HIDDEN), torch.nn.Linear(HIDDEN, HIDDEN), torch.nn.Linear(HIDDEN, 11)]
    network = torch.nn.Sequential(layers[0], torch.nn.Tanh(), layers[1], torch.nn.Tanh(), layers[2])
    sharpened = probabilities**SHARPENING
    targets = torch.tensor(sharpened / sharpened.sum(axis=1, keepdims=True) * weights[:, None], dtype=torch.float32)
    colours = torch.tensor(cell_colours(), dtype=torch.float32)
    optimiser = torch.optim.LBFGS(network.parameters(), max_iter=STEPS, history_size=30, line_search_fn="strong_wolfe")

    def cross_entropy() -> torch.Tensor:
        optimiser.zero_grad()
        loss = -(targets * network(colours).log_softmax(dim=1)).sum()
        loss.backward()
        return loss

    optimiser.step(cross_entropy)
    matrices = [torch.vstack([layer.weight.T, layer.bias]).detach().numpy() for layer in layers]
    return dict(zip(("first", "second", "output"), matrices, strict=True))


@click.command(help=__doc__)
@click.argument("w2c", type=click.Path(exists=True, dir_okay=False))
@click.argument("photographs", type=click.Path(exists=True, file_okay=False, path_type=Path))
def main(w2c: str, photographs: Path) -> None:
    probabilities = loadmat(w2c)["w2c"]
    paths = sorted(photographs.glob("*.jpg"))
    fitted, held_out = pixel_shares(paths[::2]), pixel_shares(paths[1::2])
    np.savez(NETWORK_FILE, **fit(probabilities, (fitted + 1 / len(fitted)) / 2))
    agrees = name_table() == probabilities.argmax(axis=1)
    click.echo(
        f"all colours {agrees.mean():.2%}, fitted pixels {fitted @ agrees:.2%}, held out {held_out @ agrees:.2%}"
    )


if __name__ == "__main__":
    main()
