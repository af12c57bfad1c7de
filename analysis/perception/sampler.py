"""Regressions with crossed effects of participant and stimulus, sampled by NumPyro's NUTS.

An analysis fits dozens of small models of one shape. So a whole chain is one compiled function of the data.
"""

from functools import partial
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from numpyro.infer.hmc import hmc

SPREAD_SHAPE = SPREAD_RATE = 10.0
"""The Gamma prior on the standard deviations between participants and between stimuli."""
LOG_PRECISION_MEAN, LOG_PRECISION_SD = 2.0, 2.0
_STIRLING_SHIFT = 3


class Grouping(NamedTuple):
    """The participants, or the stimuli."""

    of_row: Any
    absorbed: Any
    """Orthonormal rows: patterns in the groups' effects that coefficients can make up for, such as their mean."""
    information: Any
    """Roughly the precision with which the data fix one group's effect."""
    regression: Any
    """(coefficients, groups): how far a group's effect passes for each coefficient."""


class Problem(NamedTuple):
    """A row stands for all the trials that share a participant, a stimulus and predictors."""

    design: Any
    """(coefficients, rows)."""
    counts: Any
    sums: Any
    """Of the outcome over a row's trials; for a Beta, of its logarithm and of that of its complement."""
    groupings: tuple[Grouping, Grouping]
    prior_sd: Any
    centre: Any
    whitening: Any
    """With `centre`, maps numbers of about unit scale to the coefficients."""


class Draws(NamedTuple):
    coefficients: Any
    spreads: Any
    effects: tuple[Any, ...]
    precision: Any


def unpack(position: Any, problem: Problem) -> tuple[Draws, Any]:
    """The model's parameters, and the log of their prior density over `position`.

    NUTS is quick where the posterior is round, so it moves in other coordinates than the model's. A group's effect is
    non-centred where the prior rules and centred where the data do, and what it shares with the coefficients is taken
    out of those. None of this changes the posterior.
    """
    at = len(problem.centre)
    coefficients = problem.centre + (problem.whitening * position[:at]).sum(1)
    log_spreads, log_precision = position[at : at + 2] / 4, LOG_PRECISION_MEAN + position[at + 2] / 4
    spreads = jnp.exp(log_spreads)
    log_prior = (SPREAD_SHAPE * log_spreads - SPREAD_RATE * spreads).sum()
    at += 3
    effects = []
    for spread, grouping in zip(spreads, problem.groupings, strict=True):
        patterns, groups = grouping.absorbed.shape
        raw, at = position[at : at + groups], at + groups
        absorbed = ((grouping.absorbed * raw).sum(1, keepdims=True) * grouping.absorbed).sum(0)
        narrowing = jax.lax.rsqrt(1 + grouping.information * spread**2)
        standard = absorbed + narrowing * (raw - absorbed)
        log_prior += (groups - patterns) * jnp.log(narrowing) - (standard**2).sum() / 2
        effects.append(spread * standard)
        coefficients -= (grouping.regression * effects[-1]).sum(1)
    log_prior -= ((coefficients / problem.prior_sd) ** 2).sum() / 2
    return Draws(coefficients, spreads, tuple(effects), jnp.exp(log_precision)), log_prior


def log_posterior(family: str, problem: Problem, position: Any) -> Any:
    """But for a constant."""
    draw, log_prior = unpack(position, problem)
    logits = (problem.design * draw.coefficients[:, None]).sum(0)
    for effect, grouping in zip(draw.effects, problem.groupings, strict=True):
        logits += effect.at[grouping.of_row].get(mode="promise_in_bounds", wrap_negative_indices=False)
    if family == "bernoulli":
        # It has no precision, so that coordinate is left a standard normal.
        unused = position[len(problem.centre) + 2]
        return log_prior - unused**2 / 2 + (problem.sums[0] * logits - problem.counts * _softplus(logits)).sum()
    log_prior -= ((jnp.log(draw.precision) - LOG_PRECISION_MEAN) / LOG_PRECISION_SD) ** 2 / 2
    shapes = draw.precision * jax.nn.sigmoid(jnp.stack([logits, -logits]))
    density = (shapes * problem.sums - problem.counts * _log_gamma(shapes)).sum(0)
    return log_prior + (density + problem.counts * _log_gamma(draw.precision)).sum()


def dimensions(problem: Problem) -> int:
    return len(problem.centre) + 3 + sum(grouping.absorbed.shape[1] for grouping in problem.groupings)


def sample_chain(
    family: str, problem: Problem, warmup: int, draws: int, seed: np.random.SeedSequence
) -> tuple[Draws, int]:
    """One chain's draws, and how many of them diverged."""
    random = np.random.default_rng(seed)
    start = random.uniform(-2, 2, dimensions(problem)).astype(np.float32)
    found, diverged = _chain(family, warmup, draws, problem, start, random.integers(2**32, size=2, dtype=np.uint32))
    return jax.tree.map(np.asarray, found), int(diverged)


@partial(jax.jit, static_argnums=(0, 1, 2))
def _chain(family: str, warmup: int, draws: int, problem: Problem, start: Any, key: Any) -> tuple[Draws, Any]:
    begin, advance = hmc(lambda position: -log_posterior(family, problem, position), algo="NUTS")
    key = jax.random.wrap_key_data(key, impl="threefry2x32")
    state = begin(start, warmup, step_size=0.3, trajectory_length=None, rng_key=key)

    def step(state: Any, _: None) -> tuple[Any, Any]:
        state = advance(state)
        return state, (state.z, state.diverging)

    _, (positions, diverging) = jax.lax.scan(step, state, length=warmup + draws)
    return jax.vmap(lambda position: unpack(position, problem)[0])(positions[warmup:]), diverging[warmup:].sum()


@jax.custom_jvp
def _softplus(x: Any) -> Any:
    """JAX's own calls log1p, which XLA does not vectorise."""
    return jnp.maximum(x, 0) + jnp.log(1 + jnp.exp(-jnp.abs(x)))


_softplus.defjvps(lambda tangent, _, x: tangent * jax.nn.sigmoid(x))


def _log_gamma(x: Any) -> Any:
    """Stirling's series, a few steps up. For x > 0 it is as exact as float32, and much quicker than the general one."""
    up = x + _STIRLING_SHIFT
    series = (1 / 12 - (1 / 360 - 1 / (1260 * up**2)) / up**2) / up
    return (up - 0.5) * jnp.log(up) - up + np.log(2 * np.pi) / 2 + series - jnp.log(x * (x + 1) * (x + 2))
