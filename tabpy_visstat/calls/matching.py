"""The column or predictor that a user means by a name."""

from collections.abc import Collection, Iterable

from tabpy_visstat.calls.errors import InputError, unknown
from tabpy_visstat.calls.options import word


def match_name(what: str, asked: str, names: Collection[str]) -> str:
    """The name that `asked` means: itself, or the only one that differs in case or spaces."""
    if asked in names:
        return asked
    near = [name for name in names if word(name) == word(asked)]
    if len(near) != 1:
        raise InputError(unknown(what, asked, names))
    return near[0]


def split_names(texts: Iterable[str], names: Iterable[str]) -> list[str]:
    """Split 'x1,x3' at its commas, unless the whole text is itself a name."""
    whole = {*map(word, names)}
    parts = (
        part for text in texts for part in ([text] if word(text) in whole else text.split(","))
    )
    return [part for part in parts if part.strip()]
