"""Tableau's calculation language, as far as it takes to read what a user typed for an argument."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import accumulate

from tabpy_visstat.calls.errors import InputError, quoted

LONGEST_TEXT = 5_000

# Possessive, and with an optional closing mark, so that no text is ever read twice.
_NAME = r"\[(?:[^\]]|\]\])*+\]?"
_LITERAL = r""""(?:[^"]|"")*+"?|'(?:[^']|'')*+'?|#[^#]*+#?"""
_TOKEN = re.compile(rf"\s++|{_NAME}(?:\.{_NAME})?|{_LITERAL}|[\w.]++|[<>=!/]++|.", re.DOTALL)
FIELD = re.compile(r"\[(?:[^\]]|\]\])++\]")
_FIELD_TOKEN = re.compile(rf"{FIELD.pattern}(?:\.{FIELD.pattern})?")
_NUMBER = re.compile(r"-?(?:(?:0|[1-9][0-9]{0,14})(?:\.[0-9]+)?|\.[0-9]+)")
_PARAMETERS = "[Parameters]."

_AGGREGATES = {
    *("AGG", "ATTR", "AVG", "CORR", "COUNT", "COUNTD", "COVAR", "COVARP", "MAX", "MEDIAN", "MIN"),
    *("PERCENTILE", "STDEV", "STDEVP", "SUM", "VAR", "VARP"),
    *("FIRST", "INDEX", "LAST", "LOOKUP", "PREVIOUS_VALUE", "SIZE", "TOTAL"),
}
_PILL = re.compile(r"(AGG|ATTR|AVG|CNTD?|COUNTD?|MAX|MEDIAN|MIN|STDEV|SUM|YEAR)\((\S.*)\)")
_PILL_FUNCTIONS = {"CNT": "COUNT", "CNTD": "COUNTD"}
_TABLE_CALCULATIONS = ("MODEL_", "RANK", "RUNNING_", "SCRIPT_", "WINDOW_")
_USUAL_FUNCTIONS = {"ABS", "DATE", "FLOAT", "IFNULL", "INT", "LN", "MAKEDATE", "STR", "ZN"}
_OPENERS = {"(", "{", "IF", "CASE", "NOT", "-", "FIXED", "INCLUDE", "EXCLUDE"}
_CLOSERS = {")", "}", "END"}
_JOINERS = {"THEN", "ELSE", "ELSEIF", "WHEN", "AND", "OR", "IN", *"+-*%^,:"}
_CONSTANTS = {"TRUE", "FALSE", "NULL"}
_DEPTH = {"(": 1, "{": 1, ")": -1, "}": -1}


def field(name: str) -> str:
    return f"[{name.replace(']', ']]')}]"


def field_name(bracketed: str) -> str:
    """Days for `[Days]`."""
    return bracketed[1:-1].replace("]]", "]")


def replace_fields(text: str, change: Callable[[str], str]) -> str:
    """`change` gets each field with its brackets. FIELD.sub would take quadratic time on [[[[."""
    return re.sub(
        _NAME, lambda name: change(name[0]) if FIELD.fullmatch(name[0]) else name[0], text
    )


def tableau_string(text: str) -> str:
    return '"' + text.replace('"', '""') + '"'


def unquoted(text: str) -> str:
    """Without a pair of quotes around it, which Windows' command prompt leaves on."""
    return text[1:-1] if len(text) > 1 and text[0] == text[-1] and text[0] in "'\"" else text


def is_number(text: str) -> bool:
    return _NUMBER.fullmatch(text.strip()) is not None


def has_field(text: str) -> bool:
    return any(map(_FIELD_TOKEN.fullmatch, _tokens(text)))


def split(text: str, separators: str = ",") -> list[str]:
    """The parts between the separators that are outside brackets, with the separators between."""
    parts, depth = [""], 0
    for token in re.findall(rf"{_NAME}|.", _limited(text), re.DOTALL):
        depth += _DEPTH.get(token, 0)
        if depth <= 0 and len(token) == 1 and token in separators:
            parts += [token, ""]
        else:
            parts[-1] += token
    return parts


def listed_fields(text: str) -> list[str]:
    return [part.strip() for part in split(text)[::2] if part.strip()]


@dataclass(frozen=True)
class Expression:
    """A field, or a calculation. It is either an aggregate, or has a value on each row."""

    text: str
    is_aggregate: bool = False

    def __str__(self) -> str:
        return self.text

    @property
    def is_field(self) -> bool:
        return _FIELD_TOKEN.fullmatch(self.text) is not None

    @property
    def fields(self) -> list[str]:
        """Those that it names, each once. A [Parameters].[Name] is not one."""
        named = filter(_FIELD_TOKEN.fullmatch, _tokens(self.text))
        return [*dict.fromkeys(name for name in named if not name.startswith(_PARAMETERS))]

    @property
    def operand(self) -> str:
        return self.text if self.is_field else f"({self.text})"

    @property
    def equality(self) -> "tuple[Expression, str] | None":
        """The field and the value of [Status] = 'Churned' or [Status] = 2."""
        match _tokens(self.text):
            case [name, "=" | "==", value] if FIELD.fullmatch(name):
                if unquoted(value) != value:
                    return Expression(name), unquoted(value).replace(value[0] * 2, value[0])
                return (Expression(name), value) if is_number(value) else None
        return None

    @property
    def tested_text(self) -> "Expression | None":
        """The one field of a test such as [Reason] = 'Moved' OR [Reason] = 'Price'."""
        has_text = any(token[0] in "'\"" for token in _tokens(self.text))
        return Expression(self.fields[0]) if has_text and len(self.fields) == 1 else None

    @property
    def is_if(self) -> bool:
        return any(token.upper() in ("IF", "CASE") for token in _tokens(self.text))

    @property
    def divides(self) -> bool:
        return "/" in _tokens(self.text)

    def inside(self, *aggregates: str) -> "Expression | None":
        """[Days] for MIN([Days]), if MIN is one of the aggregates and that is the whole text."""
        return self.operand_of(*aggregates) if self.is_aggregate else None

    def operand_of(self, *functions: str) -> "Expression | None":
        name, _, rest = self.text.partition("(")
        if name.strip().upper() not in functions or not rest.endswith(")"):
            return None
        tokens = _tokens(rest[:-1])
        closes_early = min(accumulate(_DEPTH.get(token, 0) for token in tokens), default=0) < 0
        if closes_early or _aggregates(tokens):
            return None
        return Expression(rest[:-1].strip())


def expression(typed: str) -> Expression:
    """What a user means by a field's name, with or without its brackets, or by a calculation."""
    text = unquoted(typed.strip()).strip()
    if text != typed.strip() and not has_field(text):
        return Expression(field(text))
    if not _is_well_formed(_tokens(text)):
        text = typed.strip()  # As in 'a' + [B] + 'c', whose outer quotes are not a pair.
    tokens = _tokens(text)
    if is_number(text):
        raise InputError(f"{text} is a number. If it is a field's name, write [{text}].")
    if pill := _pill(text):
        return expression(pill)
    if _is_plain_name(text, tokens):
        return Expression(field(text))
    if len(split(text)) > 1 and not {"'", '"'} & {*text}:
        raise InputError(f"{quoted(text)} is several fields, where one is needed.")
    if not _is_well_formed(tokens):
        raise InputError(
            f"{quoted(text)} is not a field or a calculation. Check its brackets and quotes, and "
            f"leave out comments. If it is a field's name, write {quoted(field(text))}."
        )
    spelt = "".join(_spelt_out(_TOKEN.findall(text))).strip()
    is_wrapped_field = spelt[0] == "(" and _FIELD_TOKEN.fullmatch(spelt[1:-1].strip())
    return Expression(spelt[1:-1].strip() if is_wrapped_field else spelt, _aggregates(tokens))


def _limited(text: str) -> str:
    if len(text) > LONGEST_TEXT:
        raise InputError(f"{quoted(text)} is past the limit of {LONGEST_TEXT:,} characters.")
    return text


@lru_cache(maxsize=1024)
def _tokens(text: str) -> tuple[str, ...]:
    return tuple(token for token in _TOKEN.findall(_limited(text)) if not token.isspace())


def _pill(text: str) -> str | None:
    """The calculation for a pill's label, as SUM(Order Total) or CNTD(Customer)."""
    if not (label := _PILL.fullmatch(text)) or is_number(name := label[2].strip()):
        return None
    function = _PILL_FUNCTIONS.get(label[1], label[1])
    if FIELD.fullmatch(name):
        return f"{function}({name})" if function != label[1] else None
    words = _tokens(name)
    is_calculation = words[0].upper() in _OPENERS or re.search(r"""[][<>=*+,"]|\w\(|\).""", name)
    return None if is_calculation else f"{function}({field(name)})"


def _is_plain_name(text: str, tokens: Sequence[str]) -> bool:
    """Sales, Sales (USD) and Sales [USD] are names. SUM(Sales) and TODAY() are calculations."""
    if not tokens or text[0] in "[{" or text[0] == text[-1] == "#":
        return False
    if "[" in text or "]" in text:
        *words, unit = tokens
        is_words = all(word[0].isalnum() or word == "%" for word in words)
        has_keyword = any(word.isalpha() and word.upper() in _OPENERS for word in words[:1])
        return bool(words and FIELD.fullmatch(unit)) and is_words and not has_keyword
    name, bracket, rest = text.partition("(")
    known = _is_aggregate(name) or name.upper() in _USUAL_FUNCTIONS or rest == ")"
    if bracket and known and not name.isupper() and rest != ")":
        raise InputError(
            f"{quoted(text)} may be a field's name or a calculation. Put brackets around the name."
        )
    return not (bracket and known)


def _is_aggregate(name: str) -> bool:
    name = name.upper()
    return name in _AGGREGATES or (name.isidentifier() and name.startswith(_TABLE_CALCULATIONS))


def _aggregates(tokens: Sequence[str]) -> bool:
    """An LOD expression has a value on each row, and so has MIN or MAX of two values."""
    calls: list[str] = []
    braces, found = 0, False
    for before, token in zip(["", *tokens], tokens, strict=False):
        braces += (token == "{") - (token == "}")
        if braces:
            continue
        if token == "(":
            calls.append(before.upper())
        elif token == "," and calls and calls[-1] in ("MIN", "MAX"):
            calls[-1] = ""
        elif token == ")" and calls:
            found |= _is_aggregate(calls.pop())
    return found


def _is_well_formed(tokens: Sequence[str]) -> bool:
    """Whether brackets and quotes close, and no two values stand side by side."""
    depths = [*accumulate(_DEPTH.get(token, 0) for token in tokens)]
    after_value = False
    for before, token in zip(["", *tokens], tokens, strict=False):
        word = token.upper()
        if token[0] in "[\"'#" and not _is_closed(token):
            return False
        if word in _CLOSERS:
            if not (after_value or before == "("):
                return False
            after_value = True
        elif word in _OPENERS | _JOINERS or token[0] in "<>=!/":
            if "//" in token or (token == "(" and after_value and not before.isidentifier()):
                return False
            after_value = False
        elif after_value or not (token[0] in "[\"'#._" or token[0].isalnum()):
            return False
        else:
            after_value = True
    return after_value and min(depths) >= 0 == depths[-1]


def _is_closed(token: str) -> bool:
    if token[0] == "[":
        return _FIELD_TOKEN.fullmatch(token) is not None
    return token.count(token[0]) % 2 == 0


def _spelt_out(tokens: Sequence[str]) -> Iterator[str]:
    """With brackets around bare names, and without AGG, which is only a pill's label."""
    words = [token for token in tokens if not token.isspace()]
    following = iter([*words[1:], ""])
    reserved = _OPENERS | _CLOSERS | _JOINERS | _CONSTANTS
    for token in tokens:
        is_call = not token.isspace() and next(following) == "("
        if is_call and token.upper() == "AGG":
            continue
        is_name = token.isidentifier() and not is_call and token.upper() not in reserved
        yield field(token) if is_name else token
