import os
import pty
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from click.shell_completion import ShellComplete

from fx.cli import completion
from fx.cli.main import main
from fx.featurestore import Store
from fx.featurestore.trained import model_path
from tests.featurestore.commands import fx

PATH = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"


def offered(line):
    *words, typed = line.split(" ")
    return [one.value for one in ShellComplete(main, {}, "fx", "_FX_COMPLETE").get_completions(words, typed)]


@pytest.mark.parametrize(
    ("line", "names"),
    [
        ("report ", ["clips", "thin"]),
        ("corpus remove t", ["thin"]),
        ("corpus add ", []),
        ("labels import c", ["clips"]),
        ("train --corpus thin,", ["thin,clips"]),
        ("--store elsewhere report ", []),
        ("report --store elsewhere ", []),
        (
            "extract --features faces,em",
            ["faces,embeddings", "faces,embeddings_resnet50", "faces,embeddings_vgg16", "faces,emotions"],
        ),
        ("train --features e", ["emotions"]),
        ("train --model r", ["ridge"]),
        ("schema su", ["summary"]),
        ("export out --tables faces,la", ["faces,label_values", "faces,labels", "faces,landmarks"]),
        ("models pull face_d", ["face_detector"]),
        ("predict ", ["traits"]),
        ("show clips b", ["beep.mp4", "beep.wav"]),
        ("show clips <", []),
        ("show nothing ", []),
    ],
)
def test_names_are_offered(store, line, names):
    model = model_path(store.path, "traits")
    model.parent.mkdir()
    model.touch()
    assert offered(line) == names


def test_every_completer_has_its_parameter():
    def names(group, prefix=""):
        for name, command in group.commands.items():
            yield from names(command, f"{prefix}{name} ") if hasattr(command, "commands") else ()
            for parameter in command.params:
                yield from (parameter.name, f"{prefix}{name} {parameter.name}")

    assert completion._BY_PARAMETER.keys() <= set(names(main))


@pytest.mark.skipif(not shutil.which("bash"), reason="bash is not installed")
def test_tab_completes_in_bash():
    Path("media").mkdir()
    Store("s").add_corpus("interviews", "media")
    Path("fx.bash").write_text(fx("completion", "bash").stdout)
    terminal, inner = pty.openpty()
    environment = os.environ | {"PATH": PATH, "HISTFILE": os.devnull, "INPUTRC": os.devnull}
    with subprocess.Popen(
        ["bash", "--norc", "-i"], stdin=inner, stdout=inner, stderr=inner, env=environment, start_new_session=True
    ) as bash:
        # Ctrl-A goes to the line's start, so that the completed line is written to a file instead of being run.
        os.write(terminal, b"source fx.bash\nfx --store s extr\t--corpus int\t\x01echo >line \nexit\n")
        bash.wait(120)
    os.close(terminal)
    os.close(inner)
    assert Path("line").read_text() == "fx --store s extract --corpus interviews\n"


@pytest.mark.parametrize("shell", ["zsh", "fish"])
def test_the_other_shells_get_their_scripts(shell):
    assert f"_FX_COMPLETE={shell}_complete" in fx("completion", shell).stdout
