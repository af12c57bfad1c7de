import runpy
from pathlib import Path


def test_the_references_are_up_to_date():
    generator = runpy.run_path(Path(__file__).parents[2] / "docs/generate.py")
    stale = [
        name for name, text in generator["pages"]().items() if (generator["FOLDER"] / name).read_text("utf-8") != text
    ]
    assert not stale, f"docs/reference has fallen behind the code. Run `python docs/generate.py` to rewrite {stale}."
