"""Takes faulty files out of the tables, and keeps them."""

import dataclasses
import secrets
import shutil
from pathlib import Path

from fx.featurestore import journal
from fx.featurestore.checking.findings import Findings
from fx.featurestore.checking.inspection import Fault
from fx.featurestore.durable import sync_file
from fx.featurestore.layout import Layout
from fx.featurestore.partition import Partition
from fx.featurestore.workspace import workspace
from fx.schemas.exceptions import FxError


def set_aside(layout: Layout, findings: Findings) -> Findings:
    """In one commit. Of a part that repeats items, the other items stay in the table."""
    if not findings.problems:
        return findings
    with workspace(layout) as staging, journal.changing(layout) as change:
        for problem in findings.problems:
            if not problem.file.exists():
                raise FxError("Another command changed the store during the check. Run it again when that has ended.")
            _keep(problem.file, layout.set_aside(problem.corpus) / problem.table)
            if problem.fault is Fault.DUPLICATED and problem.corpus:
                Partition(problem.table, problem.corpus, staging).remove_from(change, problem.file, set(problem.items))
            else:
                change.remove(problem.file)
        change.commit()
    return dataclasses.replace(findings, set_aside=layout.set_aside())


def _keep(file: Path, folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    # Under another suffix, so that no search for Parquet files finds it.
    kept = folder / f"{file.name[:100]}.{secrets.token_hex(4)}.aside"
    try:
        kept.hardlink_to(file)
    except OSError:
        shutil.copyfile(file, kept)
        sync_file(kept)
