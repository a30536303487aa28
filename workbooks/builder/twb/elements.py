"""XML elements, and the literals and identifiers in them."""

import uuid
from collections.abc import Iterable, Mapping
from xml.etree.ElementTree import Element

from workbooks.builder.fields import Value


def element(tag: str, /, *content: Element | str | None, **attributes: Value | None) -> Element:
    """Leaves out what is None. `class_` is class, and `user_ui_marker` is user:ui-marker."""
    named = {
        name.rstrip("_").replace("user_", "user:").replace("_", "-"): value
        for name, value in attributes.items()
        if value is not None
    }
    made = Element(tag, {name: _text(named[name]) for name in sorted(named)})
    made.extend(part for part in content if isinstance(part, Element))
    made.text = "".join(part for part in content if isinstance(part, str)) or None
    return made


def unless_empty(tag: str, children: Iterable[Element], **attributes: Value) -> Element | None:
    made = element(tag, *children, **attributes)
    return made if len(made) else None


def formats(values: Mapping[str, Value], **attributes: Value) -> list[Element]:
    return [element("format", attr=name, value=each, **attributes) for name, each in values.items()]


def formatted_text(text: str, size: int) -> Element:
    return element("formatted-text", element("run", text, fontsize=size))


def literal(value: Value) -> str:
    return f'"{value}"' if isinstance(value, str) else _text(value)


def _text(value: Value) -> str:
    return str(value).lower() if isinstance(value, bool) else str(value)


def identifier(*names: str) -> uuid.UUID:
    """Tableau's are random. These depend on the names, so that each build is the same."""
    return uuid.uuid5(uuid.NAMESPACE_OID, "/".join(names))


def simple_id(*names: str) -> Element:
    return element("simple-id", uuid=f"{{{identifier(*names)}}}".upper())
