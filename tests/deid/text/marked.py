"""Reads files of texts in which «this» must be replaced and all else must stay. One text to a line."""

import re
from pathlib import Path


def read_cases(name):
    lines = (Path(__file__).parent / "cases" / name).read_text(encoding="utf-8").splitlines()
    return [line.replace("\\n", "\n") for line in lines if line and not line.startswith("# ")]


def unmarked(case):
    return re.sub("[«»]", "", case)


def marked(text, scrubbed):
    for replacement in reversed(scrubbed.replacements):
        text = f"{text[: replacement.start]}«{replacement.raw}»{text[replacement.end :]}"
    return text
