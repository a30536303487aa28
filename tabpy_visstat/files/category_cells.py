"""Columns of categories and of true/false."""

import re
import unicodedata
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from tabpy_visstat.files.grid import tidy
from tabpy_visstat.files.sheet import Cells

TRUTHS = dict.fromkeys(("true", "wahr", "vrai", "verdadero", "vero", "waar"), True)
TRUTHS |= dict.fromkeys(("false", "falsch", "faux", "falso", "onwaar"), False)
# Tableau exports a set as In and Out.
FLAGS = TRUTHS | dict.fromkeys(("1", "1.0", "1.00", "1,0", "1,00", "yes", "y", "t", "in"), True)
FLAGS |= dict.fromkeys(("0", "0.0", "0.00", "0,0", "0,00", "no", "n", "f", "out"), False)

# A leading zero, or more digits than a float holds, makes an ID.
_WHOLE = re.compile(r"-?(?:0|[1-9]\d{0,14})", re.ASCII)
_DECIMAL = re.compile(_WHOLE.pattern + r"(?:[.,]\d+)?", re.ASCII)
_MAYBE_THOUSANDS = re.compile(r"-?[1-9]\d{0,2},\d{3}")


def is_typed(texts: Sequence[str]) -> bool:
    """Whether these are all true/false or all plain numbers, and so not words."""
    return all(text.lower() in TRUTHS for text in texts) or all(map(_DECIMAL.fullmatch, texts))


def read_labels(cells: Cells, spellings: str | None) -> Sequence[Any]:
    """A label for each distinct text. Numbers become numbers, so that 10 sorts after 9."""
    if all(text.lower() in TRUTHS for text in cells.texts):
        return [TRUTHS[text.lower()] for text in cells.texts]
    if all(map(_WHOLE.fullmatch, cells.texts)):
        return [*map(int, cells.texts)]
    texts = [*map(tidy, cells.texts)]
    numeric = all(map(_DECIMAL.fullmatch, texts)) and not any(map(_MAYBE_THOUSANDS.match, texts))
    meanings: list[Any] = [
        float(text.replace(",", ".")) if numeric else _loose(text) for text in texts
    ]
    if len(set(meanings)) == len(set(texts)):
        return meanings if numeric else texts
    if spellings == "keep":
        return texts
    first: dict[Any, int] = {}
    for code, meaning in enumerate(meanings):
        if texts[first.setdefault(meaning, code)] != texts[code] and not spellings:
            cells.refuse(
                code,
                f"and {cells.place(first[meaning])} differ only in "
                f"{'how the number is written' if numeric else 'letter case or punctuation'}. Add "
                "--spellings merge if they are one value, or --spellings keep if they are two.",
            )
    return meanings if numeric else [texts[first[meaning]] for meaning in meanings]


def _loose(text: str) -> str:
    return unicodedata.normalize("NFKC", text).casefold().rstrip(" .,;:")


def as_categorical(labels: Sequence[Any], codes: np.ndarray) -> pd.Categorical:
    """`codes` index the labels, which may repeat, and are -1 for null."""
    recode, distinct = pd.factorize(np.array(labels, object))
    return pd.Categorical.from_codes(np.append(recode, -1)[codes], pd.Index(distinct, object))
