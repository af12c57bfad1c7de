"""Run the commands of a recipe in docs/studies, so that the page cannot drift from the program."""

import glob
import re
import shlex
from pathlib import Path

from click.testing import CliRunner

from fx.cli.main import main

STUDIES = Path(__file__).parents[1] / "docs" / "studies"


def recipe_commands(name, replace=None):
    """The arguments of each `fx` command in the page's sh blocks. Other programs' lines are left out."""
    page = (STUDIES / f"{name}.md").read_text(encoding="utf-8")
    script = "".join(re.findall(r"^```sh\n(.*?)^```", page, re.MULTILINE | re.DOTALL))
    script = re.sub(r" *\\\n *", " ", script)
    for old, new in (replace or {}).items():
        assert old in script, f"{name}.md has no {old!r} to replace"
        script = script.replace(old, new)

    commands, pending = [], ""
    for line in script.splitlines(keepends=True):
        pending += line
        try:
            words = shlex.split(pending, comments=True)
        except ValueError:  # A quotation goes on in the next line.
            continue
        pending = ""
        if words[:1] == ["fx"]:
            commands.append(words[1:])
    assert not pending, f"{name}.md leaves a quotation open: {pending}"
    return commands


def run_recipe(name, replace=None):
    """Run docs/studies/NAME.md in the current folder, and return click's result for each command.

    `replace` maps text in the commands to what runs instead, such as fewer iterations.
    """
    results = []
    for words in recipe_commands(name, replace):
        arguments = [argument for word in words for argument in _expanded(word)]
        result = CliRunner().invoke(main, arguments, catch_exceptions=False)
        assert result.exit_code == 0, f"fx {shlex.join(arguments)}\n{result.output}"
        results.append(result)
    assert results, f"{name}.md has no fx command"
    return results


def _expanded(word):
    """As in a shell, a pattern stands for the files that it matches, or else for itself."""
    return ("*" in word and sorted(glob.glob(word))) or [word]  # noqa: PTH207
