"""The words in which files state a zone's heights and radius."""

from __future__ import annotations

import math
import re
from collections.abc import Iterator, Mapping
from typing import NamedTuple

FOOT = 0.3048
FLIGHT_LEVEL = 100 * FOOT


def _table(meanings: Mapping[str, str]) -> dict[str, str]:
    return {word: meaning for meaning, words in meanings.items() for word in words.split()}


METRES = {"m": 1.0, "ft": FOOT, "km": 1000.0, "nm": 1852.0, "mi": 1609.344, "fl": FLIGHT_LEVEL}
UNITS = _table(
    {
        "m": "m meter meters metre metres",
        "ft": "ft feet foot",
        "km": "km kilometers kilometres",
        "nm": "nm nmi nauticalmiles",
        "mi": "mi miles",
        "fl": "fl flightlevel",
    }
)
REFERENCES = _table(
    {
        "ground": "agl gnd sfc asfc ground surface aboveground relativetoground",
        "datum": "amsl msl asl datum absolute sealevel",
        "ellipsoid": "wgs84 hae ellipsoid",
        "pressure": "std",
    }
)
UNLIMITED = ("unl", "unlim", "unltd", "unlimited", "inf", "infinity")
_OPENAIP_UNITS, _OPENAIP_DATUMS = {"0": "m", "1": "ft", "6": "FL"}, {"0": "GND", "1": "MSL", "2": "STD"}

_SIDES = _table({"floor": "floor lower low bottom base", "ceiling": "ceiling upper high top"})
_EXTREMES = _table({"floor": "min minimum", "ceiling": "max maximum"})
_HEIGHTS = ("alt", "altitude", "height", "elev", "elevation", "vertical", "z")
_FILLERS = ("limit", "limits", "level", "val", "value", "layer", "in", "dimensions")
_LABELS = ("unit", "units", "uom", "ref", "reference", "datum", "code", "mode", "above")
_KEY_WORDS = {*_SIDES, *_EXTREMES, *_HEIGHTS, *_FILLERS, *_LABELS, *UNITS, *REFERENCES}
_KEY_WORD = re.compile("|".join(sorted(_KEY_WORDS, key=len, reverse=True)))
_VALUE_WORD = re.compile("|".join(sorted({*UNITS, *REFERENCES, *UNLIMITED}, key=len, reverse=True)))
_HEIGHT_LIKE = re.compile(r"^alt|alt$|altitude|height|ceiling|floor|limit|^upper|^lower")
_NUMBER = re.compile(r"([^\d+-]*?)([+-]?\d+(?:\.\d+)?(?:e[+-]?\d+)?)(\D*(?:84)?)")
_THOUSANDS = re.compile(r"(?<=\d),(?=\d{3}\s*f)")  # nobody gives feet to three decimals
_DECIMALS_OR_THOUSANDS = re.compile(r"[1-9]\d?\.\d{3}\s*f|[1-9]\.\d{3}\s*m(?!i)")


class Statement(NamedTuple):
    """One property that is about heights."""

    key: str
    value: object
    side: str | None  # "floor", "ceiling", or `None` for both
    is_label: bool  # it gives a unit or a reference, not the height
    words: list[str]  # the units and references in its key


def squashed(text: object) -> str:
    """Keeps letters and digits, in lower case, and U+FFFD, which may stand for one."""
    return re.sub(r"[^\w\ufffd]|_", "", str(text).lower())


def flattened(properties: Mapping[str, object], prefix: str = "") -> Iterator[tuple[str, object]]:
    """Those that have a value, with nested keys joined."""
    for key, value in properties.items():
        if isinstance(value, dict):
            height = _from_openaip(value)
            yield from [(prefix + key, height)] if height else flattened(value, f"{prefix}{key}.")
        elif value is not None and str(value).strip():
            yield prefix + key, value


def _from_openaip(limit: Mapping[str, object]) -> str | None:
    """In words, a height whose unit and reference are openAIP's codes."""
    unit_code, datum_code = (str(limit.get(key)).removesuffix(".0") for key in ("unit", "referenceDatum"))
    unit, datum = _OPENAIP_UNITS.get(unit_code), _OPENAIP_DATUMS.get(datum_code)
    return f"{limit.get('value')} {unit} {datum}" if unit and datum else None


def statement(key: str, value: object) -> Statement | None:
    words = _split(squashed(key), _KEY_WORD) or []
    is_label, of_height = (any(word in group for word in words) for group in (_LABELS, _HEIGHTS))
    sides = [_SIDES[word] for word in words if word in _SIDES]  # the first counts, as in "lowerCeiling"
    if of_height or any(word in REFERENCES for word in words):
        sides += [_EXTREMES[word] for word in words if word in _EXTREMES]
    # A lone "reference" or "code" is mostly a document's.
    is_shared = is_label and (of_height or bool({"uom", "unit", "units"} & {*words}) or squashed(value) in REFERENCES)
    if not (sides or is_shared):
        return None
    qualifiers = [word for word in words if word not in _LABELS and (word in UNITS or word in REFERENCES)]
    return Statement(key, value, sides[0] if sides else None, is_label, qualifiers)


def names_top(key: str) -> bool:
    """Whether a ceiling's key is for the side of a volume, and so not for a limit to stay under."""
    return not {"upper", "top"}.isdisjoint(_split(squashed(key), _KEY_WORD) or [])


def looks_like_height(key: str) -> bool:
    return bool(_HEIGHT_LIKE.search(squashed(key)))


def quantity(value: object) -> tuple[float | None, list[str]] | None:
    """The number, if any, and the words in the likes of "FL 95", "400ft AGL" and "SFC"; `None` for all else."""
    if isinstance(value, bool) or not isinstance(value, str | int | float):
        return None
    text = _THOUSANDS.sub("", str(value).lower().strip().replace("\N{MINUS SIGN}", "-"))
    match = None if squashed(text) in REFERENCES else _NUMBER.fullmatch(text)
    if match is None:
        words = _split(squashed(text), _VALUE_WORD)
        return (None, words) if words else None
    words = _split(squashed(match[1] + match[3]), _VALUE_WORD)
    is_plain = re.fullmatch(r"[a-z\s]*", match[1]) and not _DECIMALS_OR_THOUSANDS.match(text)
    return (float(match[2]), words) if words is not None and is_plain and math.isfinite(float(match[2])) else None


def _split(text: str, word: re.Pattern[str]) -> list[str] | None:
    words = word.findall(text)
    return words if "".join(words) == text else None
