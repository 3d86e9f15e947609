"""Settings for a supplier's live systems. Secrets are never among them: they come from the environment."""

from msgspec import Struct


class Snowflake(Struct, frozen=True, forbid_unknown_fields=True, omit_defaults=True):
    """`[suppliers.NAME.snowflake]`: the account whose history is pulled."""

    start: str | None = None  # the first day to pull


class Replay(Struct, frozen=True, forbid_unknown_fields=True, omit_defaults=True):
    """`[suppliers.NAME.replay]`: the database on which queries are run again for previews."""

    database: str
