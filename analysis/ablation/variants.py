"""The models that an ablation compares."""

from collections.abc import Sequence
from dataclasses import dataclass

from fx.analysis.features import split_specs
from fx.analysis.fusion.measures import Measures
from fx.analysis.fusion.streams import ORDERLESS, SLICES, VISUAL, WHOLE, Stream, find_streams, usual_words
from fx.analysis.request import Names, names
from fx.schemas.exceptions import FxError, UsageError

CHANCE, BASELINE, ALL = "chance", "baseline", "all"


@dataclass(frozen=True)
class Variant:
    source: str
    """What is added to the baseline."""
    slice: str
    streams: tuple[Stream, ...]
    """With the baseline's."""


def make_variants(measures: Measures, baseline: Names, add: Names, slices: Names, has_sound: bool) -> list[Variant]:
    """The baseline, then each source in each of its slices, and then all the sources in their usual ones."""
    wanted = [ORDERLESS if name == WHOLE else name for name in map(str.casefold, names(slices))] or list(SLICES)
    if unknown := [name for name in wanted if name not in SLICES]:
        raise UsageError(f"--slices are {', '.join(SLICES)}, not {unknown[0]!r}.")
    base = tuple(find_streams(measures, split_specs(baseline) or [VISUAL]))
    named = split_specs(add)
    variants, together = [Variant(BASELINE, "", base)], []
    for word in named or usual_words(measures, has_sound):
        if "+" in word and " " not in word:
            joined = find_streams(measures, word.split("+"))
            variants.append(Variant(word, "", _joined(base, joined)))
            continue
        for stream in find_streams(measures, [word]):
            if stream.specs in (one.specs for one in base) or stream.name in (one.name for one in base):
                if named:
                    raise UsageError(f"{stream.name} is in the baseline already. Take it out of --baseline or --add.")
                continue
            cuts = [stream] if ":" in word else _sliced(measures, stream, wanted)
            variants += [Variant(stream.name, cut.slice, (*base, cut)) for cut in cuts]
            together.append(stream if stream in cuts else cuts[0])
    # Not the slices that scored best, since choosing those by the test items would flatter the result.
    if len(firsts := {stream.name: stream for stream in reversed(together)}) > 1:
        variants.append(Variant(ALL, "", _joined(base, list(firsts.values())[::-1])))
    if len(variants) == 1:
        corpus = measures.corpus
        raise FxError(
            f"Corpus {corpus!r} has nothing to add to the baseline.\n"
            f"Name sources with --add, or run `fx extract --corpus {corpus} --features emotions,attributes`."
        )
    return list(dict.fromkeys(variants))


def _sliced(measures: Measures, stream: Stream, wanted: Sequence[str]) -> list[Stream]:
    own = [name for name in stream.slices if name in wanted or (name == WHOLE and ORDERLESS in wanted)]
    return find_streams(measures, [f"{stream.name}:{name}" for name in own]) or [stream]


def _joined(base: Sequence[Stream], added: Sequence[Stream]) -> tuple[Stream, ...]:
    return tuple(dict.fromkeys((*base, *added)))
