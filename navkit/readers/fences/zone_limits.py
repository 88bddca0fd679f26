"""A zone's floor, ceiling and radius, from its properties. Doubt makes a no-fly zone larger, and a keep-in smaller.

A key with "upper" or "top" in it is a zone's top, as is any ceiling beside a floor. A lone "altitude" or "height" is
not used. In openAIP's `{value, unit, referenceDatum}`, the units 0, 1 and 6 are metres, feet and flight levels, and the
datums 0, 1 and 2 are the ground, sea level and standard pressure.
"""

from __future__ import annotations

import math
import re
import reprlib
from collections.abc import Callable, Iterator, Mapping
from typing import Literal, NamedTuple

from navkit._utils.messages import Argument, Code
from navkit.errors import InputError
from navkit.geometry.fences import Reference

Kind = Literal["no-fly", "keep-in", "ceiling"]

# How far a pressure altitude may be from the true one: by the day's pressure, and in proportion by its temperature.
_PRESSURE_METRES, _PRESSURE_SHARE = 600.0, 0.2
_NO_DATA = (-999, -9998, -9999, -32768, -99999)

_IF_METRES = Argument("units", Code("'m', if it is in metres"))

_FOOT = 0.3048
_FLIGHT_LEVEL = 100 * _FOOT


class Limit(NamedTuple):
    metres: float
    above: Reference = "datum"
    is_ellipsoidal: bool = False  # until the zone's place is known


NO_FLOOR, NO_CEILING = Limit(-math.inf), Limit(math.inf)


class ZoneOptions(NamedTuple):
    """How a zone's properties are to be taken."""

    kind: Kind | None
    above: Reference | None  # for heights that do not say
    units: str | None  # likewise
    warn: Callable[[str], None]

    @property
    def keep_in(self) -> bool:
        return self.kind == "keep-in"

    @property
    def allows(self) -> bool:
        """Tells whether the heights are those of the space that a route may use."""
        return self.kind in ("keep-in", "ceiling")

    def unclear(self, cause: str) -> None:
        """Warns of a height that is then left open, or refuses it: only a no-fly zone can afford that."""
        if self.allows:
            raise InputError(f"{cause}, so the heights that it allows are unknown: correct it")
        self.warn(f"{cause}, so the zone is left unbounded there")


def limits_of(
    properties: Mapping[str, object], options: ZoneOptions, drawn: tuple[Limit, Limit] = (NO_FLOOR, NO_CEILING)
) -> tuple[Limit, Limit]:
    """Returns the floor and the ceiling of a zone's shape.

    The heights that the geometry was `drawn` with serve where no property states any.
    """
    found = [(key, value, _statement(key, value)) for key, value in _flattened(properties)]
    statements = [each for *_, each in found if each is not None]
    stated = [_limit(side, statements, options) for side in ("floor", "ceiling")]
    floor, ceiling = stated[0] or drawn[0], stated[1] or drawn[1]
    if options.kind is None and stated[0] is None and floor == NO_FLOOR and stated[1] not in (None, NO_CEILING):
        _check_is_top(statements)
    for key, value, statement in found:
        if statement is None and _looks_like_height(key) and stated[not _FLOOR_LIKE.search(_squashed(key))] is None:
            cause = f"{key[:80]!r} is not known as a floor or a ceiling"
            if options.allows and _holds_length(value):  # a no-fly zone only grows without it
                raise InputError(f"{cause}, so routes would ignore it: rename it, as to 'ceiling', or remove it")
            options.warn(f"{cause}, and is not used")
    if floor == Limit(0, "ground"):
        floor = NO_FLOOR
    is_buried = ceiling.above == "ground" and ceiling.metres <= 0
    if options.kind == "ceiling":
        if floor != NO_FLOOR or ceiling == NO_CEILING:
            fault = "no ceiling" if ceiling == NO_CEILING else "a floor"
            raise InputError(
                f"it has {fault}, so it is no height limit: "
                f"read it with {Argument('kind', 'no-fly')} or {Argument('kind', 'keep-in')}"
            )
        return NO_FLOOR if is_buried else ceiling, NO_CEILING
    if is_buried or floor == ceiling or (floor, ceiling.metres) == (NO_FLOOR, 0):
        options.unclear("the floor and the ceiling leave no room between them")
        return NO_FLOOR, NO_CEILING
    if floor.metres > ceiling.metres:
        cause = f"the floor ({floor.metres:g} m) is more than the ceiling ({ceiling.metres:g} m)"
        if floor[1:] == ceiling[1:]:
            raise InputError(cause)
        options.unclear(f"{cause}, from another reference")
        return NO_FLOOR, ceiling
    return floor, ceiling


def states_ceiling(properties: Mapping[str, object]) -> bool:
    found = (_statement(*pair) for pair in _flattened(properties))
    return any(each is not None and each.side == "ceiling" and not each.is_label for each in found)


def radius_of(properties: Mapping[str, object], options: ZoneOptions) -> float | None:
    """Returns a zone's radius in metres, or `None` if it states none."""
    flat = {_squashed(key): value for key, value in _flattened(properties)}
    stated = {key.partition("radius")[2]: value for key, value in flat.items() if "radius" in key}
    labels = [_squashed(stated.pop(key)) for key in ("unit", "units", "uom") if key in stated]
    shared = {_UNITS.get(_squashed(flat.get(key)), "m") for key in ("unit", "units", "uom", "uomdimensions")}
    shared.discard("fl")
    radii = []
    for suffix, value in stated.items():
        number, named = _quantity(value) or (None, [])
        in_key = re.sub("^(val(ue)?)?(in)?", "", suffix)
        units = {_UNITS.get(word, "fl") for word in (*named, *labels, in_key) if word}
        if number is None or number <= 0 or len(units) > 1 or "fl" in units:
            raise InputError(f"its radius, {reprlib.repr(value)}, is not a length above 0 in m, km, ft, mi or NM")
        if not units and len(shared) > 1:
            options.warn(f"the radius may be in {' or '.join(sorted(shared))}, so the safer is taken")
        radii.append(number * (min if options.keep_in else max)(_METRES[unit] for unit in units or shared))
    if radii and max(radii) > 1.01 * min(radii):
        raise InputError(f"it has radii of both {min(radii):g} m and {max(radii):g} m")
    return (min if options.keep_in else max)(radii, default=None)


def with_whole_names(properties: Mapping[str, object], options: ZoneOptions, *, is_point: bool) -> dict[str, object]:
    """Completes the names that a shapefile has cut to ten letters, and refuses what may have lost its meaning."""
    whole: dict[str, object] = {}
    cut = {}
    for key, value in _flattened(properties):
        name = _uncut(key, value, options) if len(key) == 10 else key
        while name in whole:
            name += "_"
        whole[name] = value
        if len(key) == 10:
            cut[key] = name
    radii = {name: value for name, value in whole.items() if is_point and "radius" in _squashed(name)}
    has_unit = any(_squashed(value) in _UNITS for value in radii.values())
    for key, name in cut.items():
        if options.allows and _CUT_EXTREME.fullmatch(key) and not states_ceiling(whole):
            raise InputError(f"{key!r} may be cut from a minimum or a maximum: rename it, as to 'floor' or 'ceiling'")
        unit = _squashed(name).partition("radius")[2].removeprefix("in")
        if _is_bare(radii.get(name)) and not (has_unit or unit in _UNITS):
            raise InputError(f"{key!r} may have lost its unit in being cut to ten letters: rename it, as to 'radius_m'")
    return whole


def _is_bare(value: object) -> bool:
    """Tells whether a value is a number that needs a unit from elsewhere."""
    number, words = _quantity(value) or (None, [])
    return bool(number) and _UNITS.keys().isdisjoint(words)


def _uncut(key: str, value: object, options: ZoneOptions) -> str:
    """An ending that may stand for different units or references is dropped, as if the name had stated none."""
    key = re.sub(r"(?i)_radiu?$", "_radius", key)
    last = (_split(_squashed(key), _KEY_WORD) or [""])[-1]
    if last in ("m", "mi") and key[-1].isalpha() and (rest := _statement(key[: -len(last)], value)) and rest.side:
        if options.units != "m" and _is_bare(value) and _UNITS.keys().isdisjoint(rest.words):
            raise InputError(
                f"{key!r} may be cut from a name such as '{key[: -len(last)]}msl', which gives no unit: "
                f"pass {_IF_METRES}, or else rename it, as to '{rest.side}_ft'"
            )
        return rest.key
    stem = re.sub(r"_\d$", "", key)  # GIS programs number the names that are alike once they are cut
    start = "radius" if _squashed(stem).startswith("radius") else ""
    letters = _squashed(stem).removeprefix(start)
    if _split(_squashed(key).removeprefix(start), _KEY_WORD) is not None:
        return key
    for cut in range(not start, len(letters) + 1):
        words = sorted(word for word in _KEY_WORDS if word.startswith(letters[cut:]))
        if not words or _split(letters[:cut], _KEY_WORD) is None:
            continue
        may_be_label = stem != key or words == ["vertical"] or not set(words).isdisjoint(_LABELS)
        is_clear = len({_UNITS.get(word) or _REFERENCES.get(word) or word[:3] for word in words}) == 1
        if may_be_label and (quantity := _quantity(value)) and quantity[0] is None:  # as "AGL" or "FT"
            return f"{start}{letters[:cut]}_{words[0] if is_clear and words[0] in _HEIGHTS else ''}_unit"
        return f"{start}{letters[:cut]}_{words[0] if is_clear else ''}"
    return key


def _check_is_top(statements: list[_Statement]) -> None:
    """Refuses a zone without a floor, unless its ceiling is named as a top.

    Read as its top, the highest allowed would send a route over it.
    """
    keys = [each.key for each in statements if each.side == "ceiling" and not each.is_label]
    if not all(map(_names_top, keys)):
        raise InputError(
            f"it has no floor, so {keys[0][:80]!r} may be the highest allowed, or the top of a zone to stay out of: "
            f"read the file with {Argument('kind', 'ceiling')} for the first, "
            f"or {Argument('kind', 'no-fly')} for the second"
        )


def _limit(side: str, statements: list[_Statement], options: ZoneOptions) -> Limit | None:
    """Reads the floor or the ceiling, or returns `None` if it is not stated."""
    heights = [each for each in statements if each.side == side and not each.is_label]
    if not heights:
        return None
    labels = [[each.value for each in statements if each.is_label and each.side == whose] for whose in (side, None)]
    limits = [limit for each in heights if (limit := _understood(each, labels[0], labels[1], options))]
    first = limits[0] if len(limits) == len(heights) else None
    if first and all(each[1:] == first[1:] and math.isclose(each[0], first[0], abs_tol=1) for each in limits):
        return max(limits) if (side == "ceiling") != options.allows else min(limits)
    given = [each for each in statements if each.side in (side, None)]
    shown = ", ".join(f"{each.key[:80]}={reprlib.repr(each.value)}" for each in given)
    options.unclear(f"the {side} ({shown}) is not understood")
    return NO_FLOOR if side == "floor" else NO_CEILING


def _understood(height: _Statement, sided: list[object], shared: list[object], options: ZoneOptions) -> Limit | None:
    value, labels = _quantity(height.value), [_quantity(label) for label in sided]
    if value is None or any(label is None or label[0] is not None for label in labels):
        return None
    number, named = value[0], [*value[1], *height.words, *(word for label in labels if label for word in label[1])]
    if any(word in _UNLIMITED for word in named):
        return NO_CEILING if height.side == "ceiling" else NO_FLOOR
    if number is None:
        return Limit(0, "ground") if {_REFERENCES.get(word) for word in value[1]} == {"ground"} else None
    common = [_squashed(label) for label in shared]
    units, references = (
        {table[word] for word in named if word in table} or {table[word] for word in common if word in table}
        for table in (_UNITS, _REFERENCES)
    )
    is_foreign = any(word not in _UNITS and word not in _REFERENCES for word in common)
    if len(units) > 1 or len(references) > 1 or number in _NO_DATA or (is_foreign and not (units and references)):
        return None
    unit = min(units, default=options.units)
    if number and unit is None:
        either = Argument("units", Code("'m' or 'ft'"))
        raise InputError(f"its {height.side}, {reprlib.repr(height.value)}, has no unit: pass {either}")
    metres, reference = number * _METRES[unit or "m"], min(references, default=options.above)
    return _referred(metres, "pressure" if "fl" in units else reference, height.side == "floor", options)


def _referred(metres: float, reference: str | None, is_floor: bool, options: ZoneOptions) -> Limit:
    safe = 1 if is_floor == options.allows else -1  # the way in which an error does no harm
    if reference == "pressure":
        options.warn(
            f"flight levels move with the weather, so they are shifted to the safe side by {_PRESSURE_METRES:g} m "
            f"and {_PRESSURE_SHARE:.0%}"
        )
        return Limit(metres + safe * (_PRESSURE_METRES + _PRESSURE_SHARE * abs(metres)))
    if reference == "ellipsoid":
        return Limit(metres, is_ellipsoidal=True)
    if reference is None:
        if is_floor and metres == 0:
            return NO_FLOOR
        if metres == 0 and options.kind == "ceiling":
            return Limit(0, "ground")
        options.warn(
            "heights do not say what they are measured from, so each is taken from the ground or the datum, "
            f"whichever is safer on land: pass {Argument('above', 'ground')} or {Argument('above', 'datum')}"
        )
        return Limit(metres, "ground" if safe > 0 else "datum")
    return Limit(metres, "ground" if reference == "ground" else "datum")


def _table(meanings: Mapping[str, str]) -> dict[str, str]:
    return {word: meaning for meaning, words in meanings.items() for word in words.split()}


_METRES = {"m": 1.0, "ft": _FOOT, "km": 1000.0, "nm": 1852.0, "mi": 1609.344, "fl": _FLIGHT_LEVEL}
_UNITS = _table(
    {
        "m": "m meter meters metre metres",
        "ft": "ft feet foot",
        "km": "km kilometers kilometres",
        "nm": "nm nmi nauticalmiles",
        "mi": "mi miles",
        "fl": "fl flightlevel",
    }
)
_REFERENCES = _table(
    {
        "ground": "agl gnd sfc asfc ground surface aboveground relativetoground",
        "datum": "amsl msl asl datum absolute sealevel",
        "ellipsoid": "wgs84 hae ellipsoid",
        "pressure": "std",
    }
)
_UNLIMITED = ("unl", "unlim", "unltd", "unlimited", "inf", "infinity")
_OPENAIP_UNITS, _OPENAIP_DATUMS = {"0": "m", "1": "ft", "6": "FL"}, {"0": "GND", "1": "MSL", "2": "STD"}

_SIDES = _table({"floor": "floor lower low bottom base", "ceiling": "ceiling upper high top"})
_EXTREMES = _table({"floor": "min minimum", "ceiling": "max maximum"})
_HEIGHTS = ("alt", "altitude", "height", "elev", "elevation", "vertical", "z")
_FILLERS = ("limit", "limits", "level", "val", "value", "layer", "in", "dimensions")
_LABELS = ("unit", "units", "uom", "ref", "reference", "datum", "code", "mode", "above")
_KEY_WORDS = {*_SIDES, *_EXTREMES, *_HEIGHTS, *_FILLERS, *_LABELS, *_UNITS, *_REFERENCES}
_KEY_WORD = re.compile("|".join(sorted(_KEY_WORDS, key=len, reverse=True)))
_VALUE_WORD = re.compile("|".join(sorted({*_UNITS, *_REFERENCES, *_UNLIMITED}, key=len, reverse=True)))
_HEIGHT_LIKE = re.compile(r"^alt|alt$|altitude|height|ceiling|floor|limit|^upper|^lower")
_NO_HEIGHT = re.compile(r"(speed|time)limit|floorarea|altname|alternat|delimit|^floors$|mode$")
_LENGTH_IN_TEXT = re.compile(r"[1-9][\d.,]*\s*(m\b|met|ft|feet|')", re.IGNORECASE)
_FLOOR_LIKE = re.compile(r"floor|^lower|^min|min$")
_CUT_EXTREME = re.compile(r"(alt|height|elev).*_m[ai]?", re.IGNORECASE)  # as is "altitude_max"
_NUMBER = re.compile(r"([^\d+-]*?)([+-]?\d+(?:\.\d+)?(?:e[+-]?\d+)?)(\D*(?:84)?)")
_THOUSANDS = re.compile(r"(?<=\d),(?=\d{3}\s*f)")  # nobody gives feet to three decimals
_DECIMALS_OR_THOUSANDS = re.compile(r"[1-9]\d?\.\d{3}\s*f|[1-9]\.\d{3}\s*m(?!i)")


class _Statement(NamedTuple):
    """One property that is about heights."""

    key: str
    value: object
    side: str | None  # "floor", "ceiling", or `None` for both
    is_label: bool  # it gives a unit or a reference, not the height
    words: list[str]  # the units and references in its key


def _squashed(text: object) -> str:
    """Keeps letters and digits, in lower case, and U+FFFD, which may stand for one."""
    return re.sub(r"[^\w\ufffd]|_", "", str(text).lower())


def _flattened(properties: Mapping[str, object], prefix: str = "") -> Iterator[tuple[str, object]]:
    """Yields the properties that have a value, with nested keys joined."""
    for key, value in properties.items():
        if isinstance(value, dict):
            height = _from_openaip(value)
            yield from [(prefix + key, height)] if height else _flattened(value, f"{prefix}{key}.")
        elif value is not None and str(value).strip():
            yield prefix + key, value


def _from_openaip(limit: Mapping[str, object]) -> str | None:
    """Spells out a height whose unit and reference are openAIP's codes."""
    unit_code, datum_code = (str(limit.get(key)).removesuffix(".0") for key in ("unit", "referenceDatum"))
    unit, datum = _OPENAIP_UNITS.get(unit_code), _OPENAIP_DATUMS.get(datum_code)
    return f"{limit.get('value')} {unit} {datum}" if unit and datum else None


def _statement(key: str, value: object) -> _Statement | None:
    words = _split(_squashed(key), _KEY_WORD) or []
    is_label, of_height = (any(word in group for word in words) for group in (_LABELS, _HEIGHTS))
    sides = [_SIDES[word] for word in words if word in _SIDES]  # the first counts, as in "lowerCeiling"
    if of_height or any(word in _REFERENCES for word in words):
        sides += [_EXTREMES[word] for word in words if word in _EXTREMES]
    # A lone "reference" or "code" is mostly a document's.
    is_shared = is_label and (of_height or bool({"uom", "unit", "units"} & {*words}) or _squashed(value) in _REFERENCES)
    if not (sides or is_shared):
        return None
    qualifiers = [word for word in words if word not in _LABELS and (word in _UNITS or word in _REFERENCES)]
    return _Statement(key, value, sides[0] if sides else None, is_label, qualifiers)


def _names_top(key: str) -> bool:
    """Tells whether a ceiling's key is for the side of a volume, and so not for a limit to stay under."""
    return not {"upper", "top"}.isdisjoint(_split(_squashed(key), _KEY_WORD) or [])


def _looks_like_height(key: str) -> bool:
    return bool(_HEIGHT_LIKE.search(_squashed(key)) and not _NO_HEIGHT.search(_squashed(key)))


def _holds_length(value: object) -> bool:
    return bool((_quantity(value) or [None])[0] or _LENGTH_IN_TEXT.search(str(value)[:200]))


def _quantity(value: object) -> tuple[float | None, list[str]] | None:
    """Returns the number, if any, and the words in the likes of "FL 95", "400ft AGL" and "SFC"; `None` for all else."""
    if isinstance(value, bool) or not isinstance(value, str | int | float):
        return None
    text = _THOUSANDS.sub("", str(value).lower().strip().replace("\N{MINUS SIGN}", "-"))
    match = None if _squashed(text) in _REFERENCES else _NUMBER.fullmatch(text)
    if match is None:
        words = _split(_squashed(text), _VALUE_WORD)
        return (None, words) if words else None
    words = _split(_squashed(match[1] + match[3]), _VALUE_WORD)
    is_plain = re.fullmatch(r"[a-z\s]*", match[1]) and not _DECIMALS_OR_THOUSANDS.match(text)
    return (float(match[2]), words) if words is not None and is_plain and math.isfinite(float(match[2])) else None


def _split(text: str, word: re.Pattern[str]) -> list[str] | None:
    words = word.findall(text)
    return words if "".join(words) == text else None
