import os
import signal
import subprocess
import sys
from importlib.metadata import version
from pathlib import Path

import click
import pytest

from fx.cli.main import main
from tests.featurestore.commands import FX_PROCESS, fx
from tests.featurestore.sample import new_store


def commands(group=main):
    for command in group.commands.values():
        yield command
        if isinstance(command, click.Group):
            yield from commands(command)


@pytest.mark.parametrize("command", list(commands()), ids=lambda command: command.name)
def test_every_command_and_option_has_help(command):
    assert command.help
    assert all(option.help for option in command.params if isinstance(option, click.Option))


def test_help_imports_no_heavy_library():
    code = (
        "import sys; from fx.cli.main import main\n"
        "for words in (['--help'], *([name, '--help'] for name in ('corpus', 'query'))):\n"
        "    main(words, standalone_mode=False)\n"
        "print({'duckdb', 'numpy', 'pyarrow', 'rich'} & sys.modules.keys(), file=sys.stderr)"
    )
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stderr == "set()\n"


def test_the_version():
    assert fx("--version").stdout == f"fx, version {version('fx')}\n"


@pytest.mark.parametrize(
    "words",
    ["--store s corpus list", "corpus --store s list", "corpus list --store s", "--store x corpus list --store s"],
)
def test_the_store_can_be_named_anywhere(words):
    new_store("s", "clips")
    assert "clips" in fx(*words.split(), env={"FX_STORE": "not-this"}).stdout


def test_the_store_can_come_from_the_environment():
    new_store("s", "clips")
    assert "clips" in fx("corpus", "list", env={"FX_STORE": "s"}).stdout


@pytest.mark.parametrize(
    ("words", "code", "message"),
    [
        (["corpus", "list"], 1, "no fx store"),
        (["corpus", "add", "001", "."], 2, "cannot name a corpus"),
        (["--store", "file/store", "corpus", "add", "a", "."], 1, "Not a directory"),
    ],
)
def test_a_failure_is_one_line_and_an_exit_code(words, code, message):
    Path("file").touch()
    result = fx(*words)
    assert (result.exit_code, result.stdout) == (code, "")
    [line] = result.stderr.splitlines()
    assert message in line


def test_an_empty_store_option_is_a_mistake():
    assert fx("--store", "", "corpus", "add", "a", ".").exit_code == 2


@pytest.mark.parametrize("format", ["table", "csv", "parquet"])
def test_a_closed_pipe_is_quiet(format):
    store = new_store("fx-store", "clips")
    command = [*FX_PROCESS, "query", "select random() from range(1e9::int)", "--format", format]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as child:
        child.stdout.read(10)
        child.stdout.close()
        assert child.stderr.read() == b""
    assert list((store.path / "_fx/work").iterdir()) == []


@pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX signals")
def test_ctrl_c_stops_a_query_quietly():
    new_store("fx-store", "clips")
    os.mkfifo("started")
    sql = "select sum(random()) from range(1e14::bigint), read_csv('started', columns = {a: int}, auto_detect = false)"
    with subprocess.Popen(
        [*FX_PROCESS, "query", sql],
        stderr=subprocess.PIPE,
        text=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),  # A background job inherits "ignore".
    ) as child:
        Path("started").write_text("1\n")  # Blocks until DuckDB is running the query.
        child.send_signal(signal.SIGINT)
        try:
            assert child.communicate(timeout=60)[1].strip() == "Aborted!"
        finally:
            child.kill()


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs /dev/full")
def test_a_full_disk_is_one_line():
    with Path("/dev/full").open("wb") as full:
        result = subprocess.run([*FX_PROCESS, "schema", "motion"], stdout=full, stderr=subprocess.PIPE, text=True)
    assert result.returncode == 1
    assert result.stderr == "Error: No space left on device. Free some space and run the command again.\n"
