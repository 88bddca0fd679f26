"""The KML in a KMZ archive, which is unpacked in memory alone."""

from __future__ import annotations

import zipfile
import zlib
from pathlib import Path

from navkit.errors import InputError

MAX_UNPACKED = 64 * 2**20  # bytes


def documents(file: Path) -> list[tuple[str, bytes]]:
    """The name and content of each KML file."""
    found, room = [], MAX_UNPACKED
    try:
        with zipfile.ZipFile(file) as archive:
            for member in archive.infolist():
                if not member.filename.lower().endswith(".kml") or member.filename.startswith("__MACOSX/"):
                    continue
                # Only these methods unpack no more than is asked for.
                if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED) or member.flag_bits & 1:
                    raise InputError(f"{member.filename} is encrypted, or not packed by deflate: unpack it first")
                with archive.open(member) as stream:
                    data = stream.read(room + 1)
                room -= len(data)
                if room < 0:
                    raise InputError(f"it unpacks to over {MAX_UNPACKED >> 20} MiB: if you trust it, unpack it first")
                found.append((member.filename, data))
    except (zipfile.BadZipFile, zlib.error, EOFError, NotImplementedError, UnicodeDecodeError) as error:
        raise InputError(f"it is no ZIP archive, or is damaged or cut off ({error})") from error
    if not found:
        raise InputError("the archive holds no .kml file")
    return found
