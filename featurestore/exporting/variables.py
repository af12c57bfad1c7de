"""Names of columns that R and SPSS both take as they are."""

import re
import unicodedata

from fx.featurestore.names import DistinctNames

# SPSS allows 64 bytes, of which a number to tell two names apart may need some.
_MAX_BYTES, _NUMBER_BYTES = 64, 6
_RESERVED = (
    "all and by eq ge gt le lt ne not or to with "  # SPSS
    "if else repeat while function for in next break true false null inf nan "  # R
    "na na_integer_ na_real_ na_character_ na_complex_"
)


def variable_names(given: list[str]) -> list[str]:
    """`Größe (cm)` gives `Grosse_cm`, `2nd` gives `v2nd`, and `by` gives `by_1`."""
    valid = list(map(_valid, given))
    # A name that is valid already is never given to another column.
    names = DistinctNames(_RESERVED.split(), wanted=valid)
    order = sorted(range(len(given)), key=lambda place: given[place] != valid[place])
    taken = {place: names.take(valid[place]) for place in order}
    return [taken[place] for place in range(len(given))]


def _valid(name: str) -> str:
    letters = "".join(char for char in unicodedata.normalize("NFKD", name) if not "\u0300" <= char <= "\u036f")
    name = re.sub(r"\W+", "_", unicodedata.normalize("NFC", letters).replace("ß", "ss")).strip("_")
    name = name if name[:1].isalpha() else f"v{name}"
    if len(name.encode()) > _MAX_BYTES - _NUMBER_BYTES:
        name = name.encode()[: _MAX_BYTES - _NUMBER_BYTES].decode(errors="ignore").rstrip("_")
    return name
