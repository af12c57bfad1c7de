"""A simulated experiment with planted effects, saved as the files that a researcher would have."""

import csv
from pathlib import Path

import numpy as np
from scipy.special import expit

EXPRESSIONS = ("happiness", "fear", "anger", "disgust", "sadness", "surprise")
TRAIT_ITEMS = {
    "extraversion": (1, 6),
    "agreeableness": (7, 2),
    "conscientiousness": (3, 8),
    "neuroticism": (4, 9),
    "openness": (5, 10),
}
# In log odds, for a point of the trait or for all of the viewing time.
AGREEABLE_SEE_HAPPINESS = 0.9
LOWER_FACE_SHOWS_FEAR = 7.0
EXTRAVERTS_SKIP_LOWER_FACE = -0.9
OPEN_DWELL_ON_UPPER_FACE = 0.35
PLACES = {"upper": (300, 327), "middle": (300, 421), "lower": (300, 497), "away": (90, 400)}


def write_table(path, header, rows):
    with Path(path).open("w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows([header, *rows])


def simulate(folder, stimuli, participants=41, planted=True, seed=0, samples=1):
    """`stimuli` has each one's expression. Part 1 is free viewing, and part 2 is traced with `samples` to an area."""
    random, folder = np.random.default_rng(seed), Path(folder)
    answers = sorted(set(stimuli.values()))
    of_stimulus = {stimulus: random.normal(0, 0.5, 4) for stimulus in stimuli}
    trials, traces, tipi = [], [], []
    for number in range(1, participants + 1):
        who, items, trait = f"p{number:02}", {}, {}
        for name, (straight, reverse) in TRAIT_ITEMS.items():
            one, other = np.clip(np.rint(random.normal(4, 1.4) + random.normal(0, 0.7, 2)), 1, 7).astype(int)
            items[straight], items[reverse], trait[name] = one, 8 - other, planted * ((one + other) / 2 - 4)
        tipi.append([who, random.integers(18, 25), *(items[item] for item in range(1, 11))])
        own = random.normal(0, 0.5, 4)
        for part in (1, 2):
            for stimulus in random.permutation(list(stimuli)):
                expression, noise = stimuli[stimulus], own + of_stimulus[stimulus]
                shares = _shares(random, trait, noise)
                odds = 0.3 + noise[0] + (expression == "happiness") * AGREEABLE_SEE_HAPPINESS * trait["agreeableness"]
                if planted and part == 2 and expression == "fear":
                    odds += LOWER_FACE_SHOWS_FEAR * (shares["lower"] - 0.15)
                wrong = random.choice([answer for answer in answers if answer != expression])
                trials.append([who, part, stimulus, expression, expression if random.random() < expit(odds) else wrong])
                if part == 2:
                    traces += [[who, part, stimulus, *sample] for sample in _trace(random, shares, samples)]
    write_table(folder / "trials.csv", ["participant", "part", "stimulus", "expression", "response"], trials)
    write_table(folder / "traces.csv", ["participant", "part", "stimulus", "t", "x", "y"], traces)
    write_table(folder / "tipi.csv", ["participant", "age", *(f"tipi_{item}" for item in range(1, 11))], tipi)


def _shares(random, trait, noise):
    def beta(logit):
        return random.beta(12 * expit(logit), 12 * expit(-logit))

    upper = beta(-1.0 + noise[1] / 2 + OPEN_DWELL_ON_UPPER_FACE * trait["openness"])
    looks = random.random() < expit(0.5 + noise[2] + EXTRAVERTS_SKIP_LOWER_FACE * trait["extraversion"])
    lower = looks * min(beta(-1.0 + noise[3] / 2), 0.98 * (1 - upper))
    middle = beta(1.0) * (1 - upper - lower)
    return {"upper": upper, "middle": middle, "lower": lower, "away": 1 - upper - lower - middle}


def _trace(random, shares, samples):
    """It ends with a flurry away from the face, which makes the last position's stay negligible."""
    t = 0.0
    for area, share in shares.items():
        x, y = PLACES[area]
        for _ in range(samples if share else 0):
            yield round(t, 4), round(x + np.clip(random.normal(0, 40), -80, 80) * (area != "away")), y
            t += 5 * share / samples
    for step in range(5 * (samples == 1) + 1):
        yield round(t + step / 1000, 4), *PLACES["away"]
