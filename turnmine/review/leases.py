"""Who is working on which session."""

import sqlite3
import time
from collections.abc import Iterable


def holders(db: sqlite3.Connection) -> dict[str, str]:
    """The reviewer of each session under a lease that has not expired."""
    held = "SELECT session, reviewer FROM leases CROSS JOIN turns ON turns.id = turn_id WHERE expires > ?"
    return dict(db.execute(held, (time.time(),)))


def hold(db: sqlite3.Connection, turn_ids: Iterable[str], reviewer: str, seconds: float) -> None:
    """Take or renew the lease on these turns. Another reviewer's lease stays theirs."""
    now = time.time()
    db.execute("DELETE FROM leases WHERE expires <= ?", (now,))
    db.executemany(
        """INSERT INTO leases VALUES (?, ?, ?)
           ON CONFLICT DO UPDATE SET expires = excluded.expires WHERE reviewer = excluded.reviewer""",
        [(turn_id, reviewer, now + seconds) for turn_id in turn_ids],
    )


def release(db: sqlite3.Connection, turn_ids: Iterable[str], reviewer: str) -> None:
    db.executemany("DELETE FROM leases WHERE turn_id = ? AND reviewer = ?", [(i, reviewer) for i in turn_ids])
