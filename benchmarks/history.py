"""Invented query histories to time runs on. They are seeded, and say nothing about accuracy."""

import json
import random
from collections.abc import Iterable, Iterator
from datetime import UTC, datetime, timedelta
from itertools import count, islice
from pathlib import Path

FIRST_DAY = datetime(2025, 1, 6, tzinfo=UTC)
DAY = 86_400
JOBS = 300

TOPICS = ["loan", "policy", "flight", "lesson", "repair", "delivery", "stay", "match", "meter", "permit"]
KINDS = ["events", "payments", "requests", "snapshots", "items", "changes"]
DIMENSIONS = {
    "country": ["FR", "JP", "BR", "CA"],
    "stage": ["new", "approved", "rejected"],
    "device_type": ["phone", "tablet", "desktop"],
    "priority": ["low", "normal", "urgent"],
    "plan": ["free", "basic", "premium"],
}
AMOUNTS = ["fee", "cost", "score", "distance_km", "wait_minutes", "units", "balance"]

Row = dict[str, object]


def invented_name(chance: random.Random) -> str:
    def word() -> str:
        return "".join(chance.choice("bdgklmnrstvz") + chance.choice("aeiou") for _ in range(3)).title()

    return f"{word()} {word()}"


def condition(chance: random.Random) -> str:
    match chance.randrange(6):
        case 0 | 1:
            column = chance.choice(list(DIMENSIONS))
            return f"e.{column} = '{chance.choice(DIMENSIONS[column])}'"
        case 2:
            return f"e.happened_on >= '2024-{chance.randint(1, 12):02}-{chance.randint(1, 28):02}'"
        case 3:
            return f"e.{chance.choice(AMOUNTS)} < {chance.randrange(10, 9000)}"
        case 4:
            return f"c.client_name = '{invented_name(chance)}'"
        case _:
            return f"e.client_id IN ({', '.join(str(chance.randrange(10**6, 10**7)) for _ in range(3))})"


def queries(chance: random.Random) -> Iterator[str]:
    """One person's edits of one query. One in six is a report of several steps, about 900 characters long."""
    table, is_report = f"mart.{chance.choice(TOPICS)}_{chance.choice(KINDS)}", chance.random() < 1 / 6
    filters, keys, amount = [condition(chance)], chance.sample(list(DIMENSIONS), 1), chance.choice(AMOUNTS)
    while True:
        source = f"{table} e\nJOIN mart.clients c ON c.client_id = e.client_id\nWHERE {' AND '.join(filters)}"
        grain = ", ".join(keys)
        if is_report:
            yield _REPORT.format(source=source, grain=grain, amount=amount, shown=", ".join(f"e.{k}" for k in keys))
        else:
            yield f"SELECT {grain}, COUNT(*) AS n, AVG(e.{amount}) AS mean_{amount}\nFROM {source}\nGROUP BY {grain}"
        if chance.random() < 0.6:
            filters = [*filters[-4:], condition(chance)]
        else:
            keys = chance.sample(list(DIMENSIONS), chance.randint(1, 2))


_REPORT = """WITH chosen AS (
  SELECT {shown}, e.client_id, DATE_TRUNC('month', e.happened_on) AS month, COALESCE(e.{amount}, 0) AS amount
  FROM {source}
), monthly AS (
  SELECT {grain}, month, SUM(amount) AS total, COUNT(DISTINCT client_id) AS clients,
    SUM(CASE WHEN amount > 100 THEN 1 ELSE 0 END) AS large
  FROM chosen GROUP BY {grain}, month
), ranked AS (
  SELECT {grain}, month, total, clients, large, RANK() OVER (PARTITION BY month ORDER BY total DESC) AS place
  FROM monthly
)
SELECT {grain}, month, ROUND(total / NULLIF(clients, 0), 2) AS per_client, large, place
FROM ranked WHERE place <= 5 ORDER BY month, place"""


def record(user: str, seconds: float, sql: str, **more: object) -> Row:
    started_at = (FIRST_DAY + timedelta(seconds=seconds)).isoformat()
    return {"user": user, "started_at": started_at, "sql": sql, "dialect": "snowflake", **more}


def history(days: Iterable[int], rows_a_day: int, human_share: float) -> Iterator[Row]:
    """People at work, dbt with its marker, and a scheduler that only its rhythm gives away."""
    jobs = [next(queries(random.Random(job))) for job in range(JOBS)]
    by_people = round(rows_a_day * human_share)
    for day in days:
        chance = random.Random(f"day {day}")
        rows = list(islice(_people(chance, day, by_people), by_people))
        for n in range(by_machines := rows_a_day - by_people):
            job, sql = n % JOBS, f"SELECT *, {day * rows_a_day + n} AS load_id FROM ({jobs[n % JOBS]})"
            marker = f' /* {{"app": "dbt", "node_id": "model.mart.m{job}"}} */' if job % 2 else ""
            rows.append(record("TRANSFORM" if marker else "NIGHTWATCH", (day + n / by_machines) * DAY, sql + marker))
        rows.sort(key=lambda row: str(row["started_at"]))
        yield from (row | {"query_id": f"{day:04x}-{n:08x}"} for n, row in enumerate(rows))


def _people(chance: random.Random, day: int, rows: int) -> Iterator[Row]:
    for _ in count():
        user, clock = f"user{chance.randrange(max(10, rows // 15))}", (day + chance.random()) * DAY
        for sql in islice(queries(chance), chance.randint(2, 7)):
            clock += chance.uniform(15, 200)
            yield record(user, clock, sql)


def write_log(path: Path, rows: Iterable[Row]) -> Path:
    with path.open("w", encoding="utf-8") as log:
        log.writelines(json.dumps(row) + "\n" for row in rows)
    return path
