from pathlib import Path

import pandas as pd

from tests.recipes import run_recipe
from tests.scenes import scene, write_video


def test_the_tutorial_leads_from_a_folder_to_a_model():
    """Here, the higher the score, the nearer the person sits."""
    people = pd.DataFrame({"participant": [f"p{number:02}" for number in range(1, 7)], "extraversion": range(6)})
    for person, score in people.itertuples(index=False):
        write_video(Path("clips", f"{person}_a.mp4"), [scene((0, 240, 110, 70 + 8 * score))] * 6)
    people.to_excel("scores.xlsx", index=False)
    results = run_recipe("../tutorial")
    assert "6 items (6 subjects)" in results[6].stderr
    assert len(pd.read_csv("p01_a.csv")) == 6
    study = pd.read_csv("study.csv")
    assert study["extraversion"].corr(study["distance_m_mean"]) < -0.95
