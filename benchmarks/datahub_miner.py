"""Prints the CPU seconds that DataHub's miner takes on a log. It runs in an environment of its own: see peer.py.

DataHub has every advantage: repeats are folded first, it only counts usage, and its start-up is free.
"""

import json
import logging
import os
import sys
import time
from datetime import datetime
from pathlib import Path

SAMPLE = 2000  # its time is linear in the distinct queries, and all of them would take a quarter of an hour


def main(log: str) -> None:
    os.environ["DATAHUB_TELEMETRY_ENABLED"] = "false"
    logging.disable()
    from datahub.ingestion.source.usage.usage_common import BaseUsageConfig
    from datahub.metadata.urns import CorpUserUrn
    from datahub.sql_parsing import sql_parsing_aggregator as mining
    from datahub.sql_parsing.sqlglot_utils import get_query_fingerprint

    only_usage = {"generate_lineage": False, "generate_queries": False, "generate_usage_statistics": True}
    aggregator = mining.SqlParsingAggregator(platform="snowflake", usage_config=BaseUsageConfig(), **only_usage)
    records = [json.loads(line) for line in Path(log).read_text(encoding="utf-8").splitlines()]

    started, by_shape = time.process_time(), {}
    for record in records:
        by_shape[get_query_fingerprint(record["sql"], "snowflake", fast=True)] = record
    folded = time.process_time()

    sample = [by_shape[fingerprint] for fingerprint in sorted(by_shape)[:SAMPLE]]  # hashes, so in no order
    for record in sample:
        when, who = datetime.fromisoformat(record["started_at"]), CorpUserUrn(record["user"])
        aggregator.add_observed_query(mining.ObservedQuery(record["sql"], timestamp=when, user=who, default_db="corp"))
    sum(1 for _ in aggregator.gen_metadata())
    print(folded - started + (time.process_time() - folded) / len(sample) * len(by_shape))


if __name__ == "__main__":
    main(sys.argv[1])
