"""Fit extractors/faces/geometry.npz, and print the landmarks' cross-validated error.

    python training/fit_face_geometry.py LFPW_FOLDER FRONTAL_FOLDER

LFPW_FOLDER holds photographs with iBUG .pts files beside them, and FRONTAL_FOLDER studio photographs of people facing
the camera. Every photograph is also used mirrored.
"""

import math
from pathlib import Path

import click
import numpy as np

from fx.extractors.faces.detector import Reach
from fx.extractors.faces.finding import FaceFinder
from fx.extractors.faces.geometry import GEOMETRY_FILE, Geometry, level_shapes
from fx.extractors.faces.mesh import OUTER_EYE_CORNERS, crop_about, points_in_crops
from fx.extractors.media.open import open_media
from fx.extractors.media.picture import Picture, RgbPicture
from fx.extractors.models.engine import Engine
from fx.extractors.models.mediapipe import FACE_MESH, TIGHT_FACE_MESH
from fx.extractors.models.model import Infer
from fx.extractors.models.registry import pull_models

NEIGHBOURS = 12
BLEND_RIDGE = 1e-4
CORRECTION_RIDGE = 0.03
FOLDS = 7
MIRRORED = [
    *range(16, -1, -1), *range(26, 16, -1), 27, 28, 29, 30, *range(35, 30, -1), 45, 44, 43, 42, 47, 46, 39, 38, 37, 36,
    41, 40, *range(54, 47, -1), *range(59, 54, -1), *range(64, 59, -1), 67, 66, 65,
]  # fmt: skip


def both_ways(path: Path) -> list[Picture]:
    _, picture = next(open_media(path).frames())
    pixels = picture.sample(picture.whole, (picture.width, picture.height))
    return [picture, RgbPicture(np.ascontiguousarray(pixels[:, ::-1]))]


def mesh_near(finder: FaceFinder, picture: Picture, centre: tuple[float, float]) -> np.ndarray:
    meshes = [face.mesh for face in finder.search(picture) if face.mesh]
    return min(meshes, key=lambda mesh: math.dist((mesh.box.x, mesh.box.y), centre)).points


def labelled_faces(finder: FaceFinder, folder: Path) -> tuple[np.ndarray, np.ndarray]:
    """Meshes (n, 3, 468) and true landmarks (n, 2, 68); each photograph is followed by its mirror image."""
    meshes, truths = [], []
    for labels in sorted(folder.glob("*.pts")):
        pictures = both_ways(labels.with_suffix(".jpg"))
        truth = np.loadtxt(labels, skiprows=3, max_rows=68).T - 1
        mirrored = np.array([pictures[0].width - truth[0], truth[1]])[:, MIRRORED]
        for picture, points in zip(pictures, (truth, mirrored), strict=True):
            meshes.append(mesh_near(finder, picture, tuple(points.mean(axis=1))))
            truths.append(points)
    return np.array(meshes), np.array(truths)


def eye_distances(truths: np.ndarray) -> np.ndarray:
    return np.linalg.norm(truths[:, :, 45] - truths[:, :, 36], axis=1)


def fit_blend(meshes: np.ndarray, truths: np.ndarray) -> np.ndarray:
    """Weights that sum to 1, by ridge regression reweighted towards the least mean distance."""
    blend = np.zeros((468, 68))
    for landmark in range(68):
        offsets = (meshes[:, :2] - truths[:, :, [landmark]]) / eye_distances(truths)[:, None, None]
        nearest = np.argsort(np.linalg.norm(offsets, axis=1).mean(axis=0))[:NEIGHBOURS]
        offsets, trust = offsets[:, :, nearest], np.ones(len(meshes))
        for _ in range(4):
            gram = np.einsum("n,nai,naj->ij", trust / trust.sum(), offsets, offsets)
            weights = np.linalg.solve(gram + BLEND_RIDGE * np.eye(NEIGHBOURS), np.ones(NEIGHBOURS))
            weights /= weights.sum()
            trust = 1 / np.maximum(np.linalg.norm(offsets @ weights, axis=1), 0.01)
        blend[nearest, landmark] = weights
    return blend


def fit_correction(points: np.ndarray, truths: np.ndarray) -> np.ndarray:
    shapes, to_picture = level_shapes(points)
    inputs = shapes.reshape(len(points), -1)
    misses = np.linalg.solve(to_picture, truths - points[:, :2]).reshape(len(points), -1)
    return np.linalg.solve(inputs.T @ inputs + CORRECTION_RIDGE * np.eye(inputs.shape[1]), inputs.T @ misses)


def fit_tight_offset(finder: FaceFinder, infer: Infer, folder: Path) -> np.ndarray:
    differences = []
    for picture in (picture for path in sorted(folder.glob("*.jpg")) for picture in both_ways(path)):
        if crops := [crop_about(face.box) for face in finder.search(picture) if face.is_sure]:
            whole, tight = (points_in_crops(picture, crops, infer, model)[0] for model in (FACE_MESH, TIGHT_FACE_MESH))
            differences.extend(whole - tight)
    return np.mean(differences, axis=0)


def fit(meshes: np.ndarray, truths: np.ndarray, studio: np.ndarray, tight_offset: np.ndarray) -> Geometry:
    blend = fit_blend(meshes, truths)
    # People hold their chins about 9 degrees lower in snapshots than in the studio; zero pitch lies midway.
    means = [level_shapes(group, OUTER_EYE_CORNERS)[0].mean(axis=0) for group in (meshes, studio)]
    return Geometry(blend, fit_correction(meshes @ blend, truths), np.mean(means, axis=0), tight_offset)


@click.command(help=__doc__)
@click.argument("lfpw", type=click.Path(exists=True, path_type=Path))
@click.argument("frontal", type=click.Path(exists=True, path_type=Path))
def main(lfpw: Path, frontal: Path) -> None:
    pull_models()
    engine = Engine.on(None)
    finder = FaceFinder(engine, Reach(40))
    tight_offset = fit_tight_offset(finder, engine, lfpw)
    meshes, truths = labelled_faces(finder, lfpw)
    pictures = (picture for path in sorted(frontal.glob("*.jpg")) for picture in both_ways(path))
    studio = np.array([mesh_near(finder, picture, (picture.whole.x, picture.whole.y)) for picture in pictures])

    errors = np.empty(len(meshes))
    for fold in range(FOLDS):
        held_out = np.arange(len(meshes)) // 2 % FOLDS == fold
        found = fit(meshes[~held_out], truths[~held_out], studio, tight_offset).landmarks(meshes[held_out])
        errors[held_out] = np.linalg.norm(found - truths[held_out], axis=1).mean(axis=1)
    errors = (errors / eye_distances(truths))[::2]
    click.echo(f"Held-out error on {len(errors)} photographs: {errors.mean():.2%} of the outer eye corners' distance")
    arrays = {name: array.astype(np.float32) for name, array in vars(fit(meshes, truths, studio, tight_offset)).items()}
    np.savez_compressed(GEOMETRY_FILE, **arrays)


if __name__ == "__main__":
    main()
