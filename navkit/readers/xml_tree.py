"""XML, read without entities or namespaces."""

from __future__ import annotations

from xml.etree import ElementTree

from navkit._utils.text import decode
from navkit.errors import InputError


def parse(data: bytes) -> ElementTree.Element:
    """Returns the root element, with every tag reduced to its local name."""
    text = decode(data).lstrip()
    if "<!ENTITY" in text:  # they can expand without bound, or stand for other files
        raise InputError("it declares XML entities, which navkit refuses: write them out, as `xmllint --noent` does")
    try:
        root = ElementTree.fromstring(text)
    except ElementTree.ParseError as error:
        raise InputError(f"its XML is damaged or cut off ({error})") from error
    for element in root.iter():
        element.tag = element.tag.rpartition("}")[2]
    return root
