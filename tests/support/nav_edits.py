"""Edits that damage a saved volume."""

import hashlib
import sqlite3
from contextlib import closing

import numpy as np


def executed(file, statement, *values):
    with closing(sqlite3.connect(file)) as database, database:
        return database.execute(statement, values).fetchall()


def resealed(file):
    """By the documented format."""
    ((settings,),) = executed(file, "SELECT settings FROM volume")
    content = settings.encode() + np.array(executed(file, "SELECT record FROM chunks ORDER BY number"), "<i8").tobytes()
    for number, size, rim, data in executed(file, "SELECT number, size, rim, data FROM blocks ORDER BY number"):
        executed(file, "UPDATE blocks SET checksum = ? WHERE number = ?", hashlib.sha256(data).digest(), number)
        content += np.array([number, size], "<i8").tobytes() + rim + hashlib.sha256(data).digest()
    seal = hashlib.sha256(content).digest()
    executed(file, "UPDATE volume SET checksum = ?", seal)
