"""Running `fx` from the tests."""

import sys

from click.testing import CliRunner

from fx.cli.main import main


def fx(*arguments, **options):
    return CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False, **options)


FX_PROCESS = (sys.executable, "-c", "from fx.cli.main import main; main()")
"""For the tests that need real pipes, terminals or exit codes."""
