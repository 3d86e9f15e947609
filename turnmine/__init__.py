"""Turnmine mines query history into de-identified, labelled, multi-turn text-to-SQL sessions."""

import os

# These libraries call out by default and read their switch at import, so it is set before any of them can load.
os.environ.update(
    DAGSTER_DISABLE_TELEMETRY="1",
    HF_HUB_DISABLE_TELEMETRY="1",
    ORT_DISABLE_TELEMETRY="1",
    SNOWFLAKE_DISABLE_PLATFORM_DETECTION="true",
    TLDEXTRACT_PUBLIC_SUFFIX_LIST_URLS="",
)
