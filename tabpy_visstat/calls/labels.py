"""Users' text, made safe to show."""


def printable(text: str, longest: int | None = None) -> str:
    """On one line, with no character that a terminal would take as an order."""
    if longest and len(text) > longest:
        # Long names often differ only at the end.
        kept = (longest - 3) // 2
        text = f"{text[:kept]}...{text[-kept:]}"
    return "".join(
        " " if letter.isspace() else letter if letter.isprintable() else "\ufffd" for letter in text
    )
