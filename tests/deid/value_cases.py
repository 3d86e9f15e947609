"""Reads the cases in values/, and sends them through the real de-identification.

A case starts with `dialect> SQL`, and may go on with `question>`, `error>` and `preview>` (headings, then rows).
`[-text-]` must be gone from all that is published, and `{+text+}` must still be there.
"""

import json
import re
from dataclasses import dataclass, field
from pathlib import Path

from turnmine.core.statements import Preview, Statement

FOLDER = Path(__file__).with_name("values")
SECRET = re.compile(r"\[-(.+?)-\]")
USEFUL = re.compile(r"\{\+(.+?)\+\}")


@dataclass
class Case:
    name: str
    dialect: str
    parts: dict = field(default_factory=dict)
    secrets: list = field(default_factory=list)
    useful: list = field(default_factory=list)

    def add(self, part, text):
        self.secrets += SECRET.findall(text)
        self.useful += USEFUL.findall(text)
        self.parts[part] = USEFUL.sub(r"\1", SECRET.sub(r"\1", text))

    @property
    def statement(self):
        columns, *rows = json.loads(self.parts.get("preview", "[null]"))
        return Statement(
            self.name,
            self.parts["sql"],
            self.dialect,
            status="error" if "error" in self.parts else "success",
            error=self.parts.get("error"),
            utterance=self.parts.get("question"),
            preview=columns and Preview(columns, rows),
        )


def read_cases(pattern="*"):
    cases = []
    for path in sorted(FOLDER.glob(f"{pattern}.cases")):
        for number, line in enumerate(path.read_text(encoding="utf-8").splitlines(), 1):
            if line and not line.startswith("#"):
                part, _, text = line.partition("> ")
                if part not in ("question", "error", "preview"):
                    cases.append(Case(f"{path.stem}:{number}", part))
                    part = "sql"
                cases[-1].add(part, text)
    return cases


def shown(scrubbed):
    """All the text of a scrubbed turn."""
    preview = scrubbed.preview and json.dumps([scrubbed.preview.columns, scrubbed.preview.rows], ensure_ascii=False)
    return "\n".join(filter(None, (scrubbed.sql, scrubbed.utterance, scrubbed.error, preview)))


def holds(text, needle):
    """As a whole word or number, in any letter case."""
    start, end = (r"(?<![^\W_])" * needle[0].isalnum()), (r"(?![^\W_])" * needle[-1].isalnum())
    return bool(re.search(start + re.escape(needle) + end, text, re.IGNORECASE))
