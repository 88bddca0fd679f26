"""What was planned and checked, and what failed."""

import traceback
from collections import Counter
from contextlib import contextmanager
from typing import NamedTuple

ROWS = "none", "Hover, air", "Hover, underwater", "FixedWing", "Walker", "Climber", "Hybrid"
COLUMNS = "plans", "successes", "legs", "trajectories", "missions", "hard rules", "completeness", "repeats", "failures"


class Failure(NamedTuple):
    summary: str
    details: str


class Tally:
    rows, columns = ROWS, COLUMNS

    def __init__(self):
        self.counts = Counter()  # by row and column
        self.features = Counter()  # of the requests that succeeded
        self.statuses = Counter()
        self.failures = []
        self.seconds = 0.0
        self.worlds = 0

    def add(self, other):
        self.counts += other.counts
        self.features += other.features
        self.statuses += other.statuses
        self.failures += other.failures
        self.seconds += other.seconds
        self.worlds += other.worlds

    @contextmanager
    def recording(self, subject, *context):
        try:
            yield
        except Exception as error:  # noqa: BLE001 - whatever it is, it is a finding
            words = str(error) or traceback.extract_tb(error.__traceback__)[-1].line
            details = "\n".join([*map(str, context), traceback.format_exc()])
            self.failures.append(Failure(f"{subject}: {type(error).__name__}: {words}", details))

    def table(self):
        rows = {row: [self.counts[row, column] for column in self.columns] for row in self.rows}
        rows["All"] = [sum(column) for column in zip(*rows.values(), strict=True)]
        lines = [["Vehicle", *map(str.capitalize, self.columns)], ["---", *["--:"] * len(self.columns)]]
        lines += [[row, *(f"{count:,}" for count in counts)] for row, counts in rows.items()]
        return "\n".join(f"| {' | '.join(line)} |" for line in lines)

    def coverage(self):
        return f"Results: {_listed(self.statuses)}.\n\nSuccesses with: {_listed(self.features)}."


class MissionTally(Tally):
    columns = "missions", "returns", "remedied", "refused", "failures"

    @property
    def rows(self):
        return sorted({row for row, _ in self.counts})

    def coverage(self):
        return f"Jobs: {_listed(self.statuses)}."


def _listed(counts):
    return ", ".join(f"{name} {count:,}" for name, count in sorted(counts.items()))
