import csv
import sys
from pathlib import Path

import numpy as np
import pytest
from scipy import stats
from scipy.special import expit

from fx.analysis.perception import Sampling, model_choices, model_looking
from fx.analysis.perception.effects import Model, effects_table
from fx.analysis.perception.predictors import Predictors
from fx.analysis.perception.regression import Observations, Posterior, build_problems
from fx.pipeline.trials import import_trials
from tests.featurestore.commands import fx
from tests.perception import simulation
from tests.recipes import run_recipe
from tests.scenes import scene, write_video

STIMULI = {f"actor{actor}_{name}.gif": name for actor in range(8) for name in ("happiness", "fear")}
# With two answers, the model of one mirrors that of the other.
PLANTED = {
    "a.csv": {
        ("fear", "fear", "lower vs rest"): simulation.LOWER_FACE_SHOWS_FEAR,
        ("fear", "happiness", "lower vs rest"): -simulation.LOWER_FACE_SHOWS_FEAR,
    },
    "b1.csv": {
        ("happiness", "happiness", "agreeableness"): simulation.AGREEABLE_SEE_HAPPINESS,
        ("happiness", "fear", "agreeableness"): -simulation.AGREEABLE_SEE_HAPPINESS,
    },
    "c.csv": {
        ("bernoulli", "fear", "lower", "extraversion"): simulation.EXTRAVERTS_SKIP_LOWER_FACE,
        ("beta", "happiness", "upper", "openness"): simulation.OPEN_DWELL_ON_UPPER_FACE,
    },
}


def test_the_recipe_recovers_planted_effects_and_finds_none_in_noise():
    """One test, so that the samplers are compiled once."""
    for number, (name, expression) in enumerate(STIMULI.items()):
        frame = scene((int(expression == "fear"), 80, 80, 60 + number), size=(160, 160))
        write_video(Path("faces", name).with_suffix(".mp4"), [frame] * 2, rate=1)
    labels = [(name[:-4], name[:6], expression) for name, expression in STIMULI.items()]
    simulation.write_table("expressions.csv", ["file", "subject", "expression"], labels)
    simulation.simulate(".", STIMULI)
    fewer = {
        "--predictors": "--chains 2 --warmup 150 --draws 250 --predictors",
        "--participant": "--items actor0_fear --participant",
    }
    run_recipe("landmark-expressions", {**fewer, "--plot b2.pdf --sweep b2-sweep.pdf": "--expressions fear"})

    assert (len(list(Path("stimuli").iterdir())), len(list(Path("replays").iterdir()))) == (16, 1)
    assert len(list(Path().glob("*.pdf"))) == 9
    for name, planted in PLANTED.items():
        with Path(name).open() as file:
            rows = {tuple(row.values())[: list(row).index("mean")]: row for row in csv.DictReader(file) if row["mean"]}
        for key, slope in planted.items():
            assert rows[key]["survives"] == "true", key
            assert float(rows[key]["mean"]) == pytest.approx(slope, abs=2.5 * float(rows[key]["sd"])), key
        assert all(float(row["r_hat"]) < 1.05 and int(row["ess"]) > 100 for row in rows.values())

    simulation.simulate(".", STIMULI, planted=False, seed=1)
    import_trials("faces", ["trials.csv", "traces.csv", "tipi.csv"], replace=True)
    for fit, predictors in ((model_choices, "areas"), (model_choices, "traits"), (model_looking, "traits")):
        effects = fit("faces", predictors, part="2", sampling=Sampling(chains=2, warmup=150, draws=250))
        assert set(effects["survives"].drop_null().to_pylist()) == {False}


@pytest.mark.parametrize("family", ["bernoulli", "beta"])
def test_the_sampled_density_is_the_stated_models(family):
    """On unbalanced trials with repeats, padded to a larger model's shape, and with the Jacobian found by JAX."""
    import jax
    from jax.flatten_util import ravel_pytree

    from fx.analysis.perception.sampler import dimensions, log_posterior, unpack

    random = np.random.default_rng(0)
    participant, stimulus = random.integers(5, size=40), random.integers(3, size=40)
    predictors = np.column_stack([random.normal(size=5)[participant], random.integers(2, size=40)])
    outcome = random.beta(2, 3, 40) if family == "beta" else random.integers(2, size=40).astype(float)
    larger = Observations(outcome, predictors, participant, stimulus)
    model = larger.where(np.arange(30))
    problem = build_problems(family, [model, larger], prior_sd=1.5)[0]

    @jax.jit
    def evaluate(position):
        jacobian = jax.jacfwd(lambda position: ravel_pytree(unpack(position, problem)[0])[0])(position)
        return log_posterior(family, problem, position), unpack(position, problem)[0], jacobian

    gaps = []
    for position in random.normal(size=(6, dimensions(problem))):
        ours, draw, jacobian = jax.tree.map(np.asarray, evaluate(position))
        effects = draw.effects[0][model.participant] + draw.effects[1][model.stimulus]
        mean = expit(draw.coefficients[0] + model.predictors @ draw.coefficients[1:] + effects)
        if family == "beta":
            likelihood = stats.beta.logpdf(model.outcome, mean * draw.precision, (1 - mean) * draw.precision)
        else:
            likelihood = stats.bernoulli.logpmf(model.outcome, mean)
        terms = [
            likelihood,
            stats.norm.logpdf(draw.coefficients, 0, [10, 1.5, 1.5]),
            stats.gamma.logpdf(draw.spreads, 10, scale=1 / 10),
            *map(stats.norm.logpdf, draw.effects, (0, 0), draw.spreads),
            stats.lognorm.logpdf(draw.precision, 2 if family == "beta" else 1 / 4, scale=np.exp(2)),
            np.linalg.slogdet(jacobian)[1],
        ]
        gaps.append(ours - sum(map(np.sum, terms)))
    assert np.ptp(gaps) < 0.001


def test_the_table_gives_the_narrowest_interval_per_unit_and_shows_chains_that_disagree():
    random = np.random.default_rng(0)
    coefficients = random.normal(size=(4, 5000, 2))
    coefficients[0, :, 0] += 3
    coefficients[..., 1] = 2 * random.exponential(size=(4, 5000))
    posterior = Posterior(coefficients, random.random((4, 5000, 2)), None, 3, np.zeros((1, 2)))
    observations, notes = Observations(*np.zeros((4, 2))), []
    models = [Model({"response": "a"}, observations, posterior), Model({"response": "b"}, observations, None)]
    table = effects_table(models, Predictors(["age"], np.array([[18], [22]])), notes.append)
    intercept, age, *_, unfitted = table.to_pylist()
    assert [age["mean"], age["hdi_low"], age["hdi_high"]] == pytest.approx([1, 0, -np.log(0.05)], abs=0.06)
    assert age["r_hat"] < 1.01 < 1.5 < intercept["r_hat"] and age["ess"] > 15_000 > 100 > intercept["ess"]
    assert (unfitted["response"], unfitted["mean"], age["divergences"]) == ("b", None, 3)
    assert "never varies" in notes[0] and "Do not rely" in notes[2]


def test_without_numpyro_the_extra_is_named(store, monkeypatch):
    monkeypatch.setitem(sys.modules, "numpyro", None)
    result = fx("analyze", "choices", "--corpus", "faces")
    assert result.exit_code == 1 and "`bayes`" in result.stderr
