"""Find a person in a depth map alone: the nearest upright figure of human size that stands clear of what is behind."""

import math

import cv2
import numpy as np

from fx.extractors.media.lens import assumed_focal_length

_GRID_WIDTH = 256
_STEP_M, _STEP_SHARE = 0.12, 0.02
"""Neighbours whose depths differ by more than both together lie on different things, not on an arm and a chest."""
_LEVEL = 0.5
"""A surface that rises by less than this for each metre that it recedes is a floor or a table."""
_HEIGHTS_M, _WIDTHS_M = (0.3, 2.4), (0.15, 2.2)
_CLEARANCE_M = 0.15
_SHADOW = 29
"""The width, in cells, of the band without readings that a sensor leaves beside a figure."""


def nearest_figure(depth: np.ndarray) -> np.ndarray:
    """A boolean mask on a coarser grid, empty if nothing fits."""
    size = (_GRID_WIDTH, max(2, round(_GRID_WIDTH * len(depth) / depth.shape[1])))
    depth = cv2.medianBlur(cv2.resize(depth, size, interpolation=cv2.INTER_NEAREST_EXACT), 3)
    focal_length = assumed_focal_length(*size)
    count, labels, boxes, _ = cv2.connectedComponentsWithStats(_upright_surfaces(depth, focal_length), connectivity=4)
    distances = np.bincount(labels.ravel(), depth.ravel(), count) / np.maximum(boxes[:, cv2.CC_STAT_AREA], 1)
    widths, heights = (boxes[:, 2:4] * distances[:, None] / focal_length).T
    is_sized = (np.clip(widths, *_WIDTHS_M) == widths) & (np.clip(heights, *_HEIGHTS_M) == heights)
    behind = cv2.dilate(depth, np.ones((1, _SHADOW), np.uint8))
    for label in sorted(np.flatnonzero(is_sized[1:]) + 1, key=distances.__getitem__):
        if _stands_clear(figure := labels == label, depth, behind):
            return figure
    return np.zeros(depth.shape, bool)


def _upright_surfaces(depth: np.ndarray, focal_length: float) -> np.ndarray:
    """Readings that are neither on the far side of a step nor on something level."""
    nearest = cv2.erode(np.where(depth > 0, depth, math.inf).astype(np.float32), np.ones((3, 3), np.uint8))
    is_smooth = (depth > 0) & (depth - nearest <= _STEP_M + _STEP_SHARE * depth)
    height = depth * (np.arange(len(depth), dtype=np.float32)[:, None] - len(depth) / 2) / focal_length
    rises, recedes = (np.abs(cv2.Sobel(values, cv2.CV_32F, 0, 1, ksize=5)) for values in (height, depth))
    is_whole = cv2.erode(is_smooth.view(np.uint8), np.ones((5, 5), np.uint8)) > 0
    # Only wide stretches count, so shoulders stay. They grow again, over what was too near an edge to be judged.
    cores = cv2.erode((is_whole & (rises < _LEVEL * recedes)).view(np.uint8), np.ones((3, 21), np.uint8))
    is_level = cv2.dilate(cores, np.ones((7, 25), np.uint8)) > 0
    return (is_smooth & ~is_level).view(np.uint8)


def _stands_clear(figure: np.ndarray, depth: np.ndarray, behind: np.ndarray) -> bool:
    """Whether, in most of its rows, something farther shows on both sides. A wall fails that."""
    rows = np.flatnonzero(figure.any(axis=1))
    left, right = figure[rows].argmax(axis=1), figure.shape[1] - 1 - figure[rows, ::-1].argmax(axis=1)
    beside = (np.maximum(left - _SHADOW // 2, 0), np.minimum(right + _SHADOW // 2, figure.shape[1] - 1))
    clearances = [
        behind[rows, outside] - depth[rows, edge] for edge, outside in zip((left, right), beside, strict=True)
    ]
    return bool((np.minimum(*clearances) > _CLEARANCE_M).mean() > 0.5)
