"""Users' text, made safe to show."""


def printable(text: str, longest: int | None = None) -> str:
    """On one line, with no character that a terminal would take as an order."""
    if longest and len(text) > longest:
        text = text[: longest - 3] + "..."
    return "".join(
        " " if letter.isspace() else letter if letter.isprintable() else "\ufffd" for letter in text
    )
