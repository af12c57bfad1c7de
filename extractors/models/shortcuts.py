"""Rewrites that make a network quicker for a small, measured loss."""

from dataclasses import replace

import numpy as np

from fx.extractors.models.tflite_graph import Operator, TfliteGraph

_RANK = 96


def factor_output(source: TfliteGraph) -> TfliteGraph:
    """Split the wide last convolution in two, by its largest singular values, so that the weights stay in cache."""
    wide = next(operator for operator in source.operators if operator.output == source.outputs[0])
    tensor, weights, bias = wide.inputs
    kernel = source.constants[weights]
    left, values, right = np.linalg.svd(kernel.reshape(len(kernel), -1), full_matrices=False)
    narrow, first, zeros, second = range(len(source.shapes), len(source.shapes) + 4)
    constants = {
        first: right[:_RANK].reshape(_RANK, *kernel.shape[1:]),
        zeros: np.zeros(_RANK),
        second: (left * values)[:, None, None, :_RANK],
    }
    pair = [replace(wide, inputs=[tensor, first, zeros], output=narrow), replace(wide, inputs=[narrow, second, bias])]
    operators = [operator for operator in source.operators if operator is not wide] + pair
    shapes = [*source.shapes, [*source.shapes[wide.output][:3], _RANK]]
    return replace(source, operators=operators, constants=source.constants | constants, shapes=shapes)


def coarsen_mask(source: TfliteGraph) -> TfliteGraph:
    """Run the segmenter's last stage, a quarter of its cost, without enlarging for it.

    The result is log-odds at a quarter of the input's sides, which interpolate to smooth outlines.
    """
    start = max(index for index, operator in enumerate(source.operators) if operator.kind == "RESIZE_BILINEAR")
    enlarge, pointwise, *stage, spread, _ = source.operators[start:]
    skip, pooled = next(tensor for tensor in stage[0].inputs if tensor != pointwise.output), len(source.shapes)
    stage = [replace(step, inputs=[pooled if tensor == skip else tensor for tensor in step.inputs]) for step in stage]
    smoothing = next(step.inputs[1] for step in stage if step.kind == "DEPTHWISE_CONV_2D")
    # A neighbour that was one cell away is now half a cell away.
    closer = np.array([[0.5, 0, 0], [0.5, 1, 0.5], [0, 0, 0.5]])
    constants = {
        smoothing: np.einsum("ya,xb,nabc->nyxc", closer, closer, source.constants[smoothing]),
        spread.inputs[1]: source.constants[spread.inputs[1]].mean(axis=(1, 2), keepdims=True),
    }
    operators = [
        *source.operators[:start],
        Operator("HALVE", [skip], pooled, None),
        replace(pointwise, inputs=[enlarge.inputs[0], *pointwise.inputs[1:]]),
        *stage,
        replace(pointwise, inputs=spread.inputs, output=spread.output),
    ]
    shapes = [*source.shapes, source.shapes[skip]]
    # Shapes only set the padding, and these two must need none.
    shapes[enlarge.inputs[0]], shapes[spread.output] = shapes[enlarge.output], [*shapes[skip][:3], 1]
    return replace(
        source, operators=operators, constants=source.constants | constants, shapes=shapes, outputs=[spread.output]
    )
