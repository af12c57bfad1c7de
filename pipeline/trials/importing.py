"""`import_trials`: an experiment's answers, cursor traces and participants."""

from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass

from fx.featurestore import AnyStore, open_store
from fx.featurestore.imported import editing
from fx.pipeline.labels.columns import Files, Reading, paths_of
from fx.pipeline.labels.raters import stored_raters
from fx.pipeline.labels.values import Gathered, store_values
from fx.pipeline.matching import name_key
from fx.pipeline.trials import tipi
from fx.pipeline.trials.gathering import Gathering, described
from fx.pipeline.trials.responses import Answer
from fx.pipeline.trials.roles import read_file
from fx.pipeline.trials.showings import Cast, Showing
from fx.pipeline.trials.storing import store_traces, store_trials, stored_trials
from fx.pipeline.trials.traces import Screen
from fx.schemas.exceptions import UsageError
from fx.schemas.labels import RATER_VALUES


@dataclass(frozen=True)
class TrialReport:
    trials: int
    traces: int
    participants: int
    columns: dict[str, str]
    """What was stored about the participants: `number` or `text`, by name."""
    unmatched: list[str]
    """Stimuli that are no item of the corpus. Their trials are kept."""
    notes: list[str]


def import_trials(
    corpus: str,
    files: Files,
    *,
    store: AnyStore = None,
    part: str | None = None,
    columns: Mapping[str, str] | None = None,
    recode: Mapping[str, str] | None = None,
    origin: str | None = None,
    scale: float | None = None,
    unit: str | None = None,
    replace: bool = False,
    text: Collection[str] = (),
    missing: Collection[str] = (),
    sheet: str | None = None,
    encoding: str | None = None,
) -> TrialReport:
    """Everything in the files is stored, or nothing. The arguments are the options of `fx trials import`."""
    store = open_store(store)
    reading, titles = Reading(text, missing, sheet, encoding), columns or {}
    notes = reading.notes
    meanings = {name_key(code.strip()): name_key(meaning.strip()) for code, meaning in (recode or {}).items()}
    cast = Cast(store, corpus, notes)
    new = Gathering(cast, Gathered(RATER_VALUES, notes), Screen(origin, scale, unit), part, meanings)
    tables = [read_file(path, reading, titles) for path in paths_of(files)]
    for title in titles.values():
        if not any(file.columns[0].sheet.find(title) for file in tables):
            raise UsageError(f"No file has the column {title!r} that --column names.")
    with editing(store, corpus) as edit:
        stored = stored_trials(edit)
        cast.raters |= stored_raters(edit) | {trial.rater for trial in stored}
        cast.stimuli |= {str(trial.stimulus) for trial in stored}
        for file in tables:
            new.add(file)
        if new.has_tipi and (incomplete := tipi.score(new.attributes)):
            notes.append(f"Participants who left out a TIPI item, and so have no score for its trait: {incomplete:,}.")
        if not (new.trials or new.traces or new.attributes.kinds()):
            raise UsageError("The files hold no trial, no trace and nothing about the participants.")

        trials = store_trials(edit, stored, new.trials, cast.items, replace)
        traces, strays = new.matched_traces(trials)
        if strays and not traces:
            raise UsageError(
                f"No trace has a trial, such as that of {described(strays[0])}.\n"
                "Import the trials first or in the same command, with the same names for participants and stimuli."
            )
        if strays:
            notes.append(f"Traces without a trial were left out: {len(strays):,}, such as of {described(strays[0])}.")
        if orphans := store_traces(edit, traces, replace) - trials.keys():
            notes.append(f"Stored traces whose trials have been replaced: {len(orphans):,}. Import them again.")
        store_values(edit, RATER_VALUES, new.attributes.values, "replace" if replace else "refuse")

    described_raters = {rater for values in new.attributes.values.values() for rater in values}
    notes += _doubts(new.trials, trials, described_raters)
    return TrialReport(
        len(new.trials),
        len(traces),
        len(described_raters | {trial.rater for trial in (*new.trials, *traces)}),
        new.attributes.kinds(),
        sorted({str(trial.stimulus) for trial in new.trials} - cast.items),
        list(dict.fromkeys(notes)),
    )


def _doubts(new: Mapping[Showing, Answer], trials: Collection[Showing], raters: set[str]) -> Iterator[str]:
    """Signs that two files, or two columns, spell one thing differently."""
    shown, given = ({str(answer[at]) for answer in new.values() if answer[at]} for at in (0, 1))
    if shown - given and given - shown:
        yield (
            f"{min(shown - given)!r} is shown but never answered, and {min(given - shown)!r} is answered but never "
            "shown. If they are spelled in two ways, import again with --replace and --recode."
        )
    if trials and (idle := raters - {trial.rater for trial in trials}):
        yield f"Participants who have no trials: {len(idle):,}, such as {min(idle)!r}."
