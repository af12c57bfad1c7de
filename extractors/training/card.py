"""A trained network's model card, in Markdown."""

import dataclasses
import itertools
import re
from collections.abc import Iterable, Mapping, Sequence

from fx.extractors.models.manifest import Manifest
from fx.extractors.training.options import Options
from fx.extractors.training.scores import OVERALL, Score

_METHOD = (
    "No held-out picture was trained on, or used to stop the training. In brackets is what always giving the training "
    "labels' commonest class or median would score. Classes are scored where more than half of the votes agree; an "
    "error in a number is its distance from the label, or from the label's range."
)
_LIMITS = (
    "It predicts the labels that this data's raters gave, with their biases, and not facts about a person. "
    "It is for research on groups, not for decisions about individuals.",
    "The scores hold for pictures like the training data. Other cameras, poses, lighting and populations will score "
    "lower, and a score from a small group is uncertain.",
    "Where one person appears in both training and held-out pictures, the scores are too high.",
)
_NOT_STATED = "not stated"


def model_card(
    name: str,
    manifest: Manifest,
    options: Options,
    facts: Mapping[str, str],
    scores: Sequence[Score],
    limits: Sequence[str],
) -> str:
    """`facts` say how it was trained, and `limits` are those that only its maker knows."""
    outputs = [f"{output.name} ({', '.join(output.classes) or 'a number'})" for output in manifest.outputs]
    about = {
        "Outputs": "; ".join(outputs),
        "Data": manifest.source,
        "Terms": manifest.licence or _NOT_STATED,
        "Cite": manifest.citation or _NOT_STATED,
        **facts,
        "Options": ", ".join(f"{key} {value}" for key, value in dataclasses.asdict(options).items()),
    }
    sections = [f"# {name}", f"{manifest.purpose}.", _table(["", ""], about.items()), "## Scores", _METHOD]
    for (target, split), some in itertools.groupby(scores, lambda score: (score.target, score.split)):
        sections += [f"### {_text(target)}, {_text(split)}", _score_table(list(some))]
    sections += ["## Limits", "\n".join(f"- {limit}" for limit in (*limits, *_LIMITS))]
    return "\n\n".join(sections) + "\n"


def _score_table(scores: Sequence[Score]) -> str:
    metrics = list(dict.fromkeys(score.metric for score in scores))
    rows = []
    for (group, count), some in itertools.groupby(scores, lambda score: (score.group, score.n)):
        cells = {score.metric: _score(score) for score in some}
        rows.append([group, f"{count:,}", *(cells.get(metric, "") for metric in metrics)])
    return _table(["group", "n", *metrics], rows)


def _score(score: Score) -> str:
    compared = score.group == OVERALL and score.baseline is not None
    return f"{score.value:.3f}" + (f" ({score.baseline:.3f})" if compared else "")


def _table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    lines = (header, ["---"] * len(header), *rows)
    return "\n".join(f"| {' | '.join(map(_text, cells))} |" for cells in lines)


def _text(cell: str) -> str:
    """Labels are the user's text, and must not become markup."""
    return re.sub(r"([\\|<\[`*])", r"\\\1", " ".join(cell.split()))
