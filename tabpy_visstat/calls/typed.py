"""Arguments as a user types them for a formula: bare fields, expressions and literals."""

import re

FIELD = re.compile(r"\[(?:[^\]]|\]\])+\]")
_BARE_FIELD = re.compile(rf"{FIELD.pattern}(?:\.{FIELD.pattern})?")
_PLAIN_NAME = re.compile(r"[^\[\]()]+")


def bare_field(text: str) -> str | None:
    """`[Days]` for "[Days]" or "Days"; None for an expression, which is kept as typed."""
    text = text.strip()
    if _BARE_FIELD.fullmatch(text):
        return text
    return f"[{text}]" if _PLAIN_NAME.fullmatch(text) and not is_number(text) else None


def field_name(field: str) -> str:
    """Days for `[Days]`."""
    return field[1:-1].replace("]]", "]")


def unquoted(text: str) -> str:
    """Without a pair of quotes around it, which Windows' command prompt leaves on."""
    return text[1:-1] if len(text) > 1 and text[0] == text[-1] and text[0] in "'\"" else text


def fields_in(text: str) -> list[str]:
    return _BARE_FIELD.findall(text)


def is_expression(text: str) -> bool:
    """Whether an option's text is for Tableau to evaluate, such as a parameter."""
    return FIELD.search(text) is not None


def is_number(text: str) -> bool:
    return (
        re.fullmatch(r"-?(?:(?:0|[1-9][0-9]{0,14})(?:\.[0-9]+)?|\.[0-9]+)", text.strip())
        is not None
    )


def tableau_string(text: str) -> str:
    return '"' + text.replace('"', '""') + '"'
