"""Columns of categories and of true/false."""

import re
import unicodedata
from collections.abc import Sequence
from typing import Any

import numpy as np

from tabpy_visstat.calls.values.raw import Coded
from tabpy_visstat.files.sheet import Cells
from tabpy_visstat.files.texts import tidy


def _meaning(true: str, false: str) -> dict[str, bool]:
    return dict.fromkeys(true.split(), True) | dict.fromkeys(false.split(), False)


TRUTHS = _meaning(
    "true wahr vrai verdadero verdadeiro vero waar sant 真 참",
    "false falsch faux falso onwaar falskt 偽 假 거짓",
)
# Tableau exports a set as In and Out.
FLAGS = TRUTHS | _meaning(
    "1 1.0 1.00 1,0 1,00 yes y t in ja oui sí si sì sim はい 예 是 ใช่",
    "0 0.0 0.00 0,0 0,00 no n f out nein non não nao nee nej いいえ 아니요 아니오 否 ไม่ใช่ ไม่",
)
# What a register writes for a status that it does not know.
UNKNOWN = re.compile(
    r"[\[(<#]?(?:unknown|unk|undetermined|unspecified|unavailable|missing|no data|tbd|n[/.]?a\.?|"
    r"na[nt]|not[ _](?:available|applicable|reported|known|recorded|specified|evaluated|stated)|"
    r"unbekannt|inconnue?|desconocid[oa]|desconhecid[oa]|sconosciut[oa]|onbekend|okänd|不明|未知|"
    r"미상|알 수 없음|ไม่ทราบ|'?[-?.\u2013\u2014]+|(?<=#).+[!?])[\])>]?|"
    r"\[.+\]|(?:vital )?status\W+unknown|unknown\W+status|don.?t know"
)

# A leading zero, or more digits than a float holds, makes an ID.
_WHOLE = re.compile(r"-?(?:0|[1-9]\d{0,14})", re.ASCII)
_DECIMAL = re.compile(_WHOLE.pattern + r"(?:[.,]\d+)?", re.ASCII)
_MAYBE_THOUSANDS = re.compile(r"-?[1-9]\d{0,2},\d{3}")


def is_typed(texts: Sequence[str]) -> bool:
    """Whether these are all true/false or all plain numbers, and so not words."""
    return all(text.lower() in TRUTHS for text in texts) or all(map(_DECIMAL.fullmatch, texts))


def as_flags(cells: Cells, null: float | None = np.nan) -> np.ndarray:
    """1, 0 or NaN for each row; or with None for `null`, True, False or None."""
    for code, text in enumerate(cells.texts):
        if text.lower() not in FLAGS:
            cells.refuse(code, "is not true/false, yes/no, in/out or 1/0. Correct it.")
    return np.array([*(FLAGS[text.lower()] for text in cells.texts), null]).take(cells.codes)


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


def as_coded(labels: Sequence[Any], codes: np.ndarray) -> Coded:
    """`codes` index the labels, which may repeat, and are -1 for null."""
    distinct = {label: code for code, label in enumerate(dict.fromkeys(labels))}
    if len(distinct) < len(labels):
        codes = np.array([*map(distinct.get, labels), -1])[codes]
    return Coded(codes, np.array([*distinct], object))
