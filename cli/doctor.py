"""`fx doctor`."""

from typing import TYPE_CHECKING

import click

from fx.cli.options import pass_store

if TYPE_CHECKING:
    from fx.featurestore import Store

_COLOURS = {"ok": "green", "absent": None, "warning": "yellow", "fault": "red"}


@click.command()
@click.option("--gpu", is_flag=True, help="Count it as a fault if CUDA does not load, and run the self-test on it.")
@pass_store
def doctor(store: "Store", gpu: bool) -> None:
    """Check the installation, the models and the store, and test fx against known values.

    Each problem comes with its fix. The exit code is 1 only if there is a fault. Nothing is downloaded.
    """
    try:
        from fx.pipeline.doctor import findings
    except (ImportError, AttributeError) as error:
        raise click.ClickException(
            f"A library that fx needs does not load: {error}.\nRun `pip check`. If `pip list` shows several opencv or "
            "onnxruntime wheels, uninstall them all. Then install fx again."
        ) from error

    section, statuses = "", []
    for finding in findings(store, gpu=gpu):
        if finding.section != section:
            click.secho(section := finding.section, bold=True)
        status = click.style(f"{finding.status:<8}", fg=_COLOURS[finding.status])
        click.echo(f"  {status} {finding.name:<23} {finding.detail}")
        if finding.fix:
            click.echo(f"{'':<35}{finding.fix}")
        statuses.append(finding.status)
    click.echo(f"\nFaults: {statuses.count('fault')}. Warnings: {statuses.count('warning')}.")
    if "fault" in statuses:
        raise SystemExit(1)
