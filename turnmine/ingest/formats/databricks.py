"""Databricks' `system.query.history`, and the messages of Genie conversations."""

import polars as pl

from turnmine.ingest.formats.format import Format, copied, folded, inside, numbered_user
from turnmine.ingest.rows import TOOL


def _came_from(*keys: str) -> pl.Expr:
    return pl.any_horizontal(inside("query_source", f"$..{key}").is_not_null() for key in keys)


QUERY_HISTORY = Format(
    "databricks",
    required=("statement_id", "statement_text", "executed_by", "start_time"),
    fields={
        **copied(query_id="statement_id", account="executed_by", started_at="start_time", sql="statement_text"),
        **copied(status="execution_status", error="error_message", rows="produced_rows", tag="query_tags"),
        # A service principal has an application id where a person has an address.
        "service": pl.col("executed_by").str.contains(r"^[0-9a-fA-F-]{36}$"),
    },
    rules=[
        (_came_from("job_id", "pipeline_id", "alert_id"), "automated", "a job or an alert"),
        (folded("client_application").str.contains(r"\b(?:dbt|airflow|fivetran)\b"), "automated", "from a pipeline"),
        (_came_from("dashboard_id", "legacy_dashboard_id"), "automated", "a dashboard"),
    ],
    dialect="databricks",
    timezone="UTC",
    unredact="Export it as an account admin, or as a member of the account group databricks_pii_access.",
)

_generated = inside("attachments", "$[*].query.query")
_genie_user = numbered_user("databricks", pl.col("user_id"))

GENIE = Format(
    "genie",
    required=("conversation_id", "content", "created_timestamp", "user_id"),
    fields={
        **copied("conversation_id", "status", started_at="created_timestamp", utterance="content"),
        "query_id": pl.coalesce("message_id", "id"),
        "account": _genie_user,
        "person": _genie_user,
        "sql": _generated,
        "binds": inside("attachments", "$[*].query.parameters"),
        "rows": inside("attachments", "$[*].query.query_result_metadata.row_count"),
        "error": pl.coalesce(inside("error", "$.error"), "error"),
        "clarification": pl.when(_generated.is_null()).then(
            pl.coalesce(
                inside("attachments", "$[?(@.text.purpose == 'FOLLOW_UP_QUESTION')].text.content"),
                inside("attachments", "$[*].text.content"),
            )
        ),
        "role": pl.lit(TOOL),
        "link": inside("attachments", "$[*].query.statement_id"),
    },
    kind="bi",
    dialect="databricks",
)
