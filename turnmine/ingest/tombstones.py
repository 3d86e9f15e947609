"""What has been forgotten, as keyed hashes: enough to recognise it in a later log, and no way to read it back."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

import msgspec
import polars as pl

from turnmine.core.errors import UserError
from turnmine.core.files import write_atomically
from turnmine.core.hashing import digest, keyed_id
from turnmine.core.run import Run
from turnmine.ingest.markers import with_markers
from turnmine.ingest.rows import TEXTS

FORMAT_VERSION = 1
SEARCHED = (*TEXTS, "tag", "database", "schema", "conversation_id", "link", "account", "person")
# In scripts that are written without spaces, each character counts as a word.
UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}"
WORD = rf"[{UNSPACED}]|[\p{{L}}\p{{N}}--[{UNSPACED}]]+"


class _Value(msgspec.Struct, frozen=True, order=True):
    phrase: str
    words: int
    anchor: str  # its longest word, which finds the few rows that are worth a closer look
    anchor_length: int


class _Stored(msgspec.Struct, frozen=True):
    people: frozenset[str] = frozenset()
    values: frozenset[_Value] = frozenset()
    format_version: int = FORMAT_VERSION


@dataclass(frozen=True)
class Tombstones:
    key: bytes
    stored: _Stored

    @classmethod
    def load(cls, run: Run) -> "Tombstones":
        try:
            return cls(run.key, msgspec.json.decode(_path(run).read_bytes(), type=_Stored))
        except FileNotFoundError:
            return cls(run.key, _Stored())
        except (msgspec.DecodeError, UnicodeDecodeError):
            raise UserError(
                f"{_path(run)} is damaged. Restore it from a backup: it keeps out what was forgotten."
            ) from None

    def save(self, run: Run) -> None:
        write_atomically(_path(run), msgspec.json.encode(self.stored))

    @property
    def version(self) -> str:
        return digest(sorted(self.stored.people), sorted(self.stored.values))

    def adding(self, people: Iterable[str], values: Iterable[str]) -> "Tombstones":
        added = set()
        for words in pl.select(_words(pl.lit(pl.Series(list(values), dtype=pl.String)))).to_series().to_list():
            if not words:
                raise UserError("A value to forget needs a letter or a digit.")
            anchor = max(words, key=len)
            added.add(_Value(self._hash(" ".join(words)), len(words), self._hash(anchor), len(anchor)))
        hashed = {self._hash(person.strip().lower()) for person in people}
        return Tombstones(self.key, _Stored(self.stored.people | hashed, self.stored.values | added))

    def mentioned_in(self, texts: pl.Series) -> pl.Series:
        """For each text, whether it holds a forgotten value as whole words, in any case, spacing or quoting."""
        values = self.stored.values
        anchors, phrases = {value.anchor for value in values}, {value.phrase for value in values}
        distinct = texts.drop_nulls().unique().to_frame("text").with_columns(words=_words(pl.col("text")))
        words = distinct["words"].explode().unique()
        words = words.filter(words.str.len_chars().is_in([value.anchor_length for value in values]))
        found = {word for word in words if self._hash(word) in anchors}
        if not found:
            return pl.repeat(False, len(texts), eager=True)
        close = distinct.filter(pl.col("words").list.eval(pl.element().is_in(found)).list.any())
        hits = [
            text
            for text, words in close.iter_rows()
            if any(
                self._hash(" ".join(words[start : start + size])) in phrases
                for at, word in enumerate(words)
                if word in found
                for size in {value.words for value in values}
                for start in range(max(0, at - size + 1), at + 1)
            )
        ]
        return texts.is_in(pl.Series(hits, dtype=pl.String).implode()).fill_null(False)

    def erase(self, rows: pl.DataFrame) -> pl.DataFrame:
        """Blank the log rows of forgotten people and those that hold a forgotten value. Each keeps its place."""
        if not self.stored.people and not self.stored.values:
            return rows
        named = with_markers(rows).select(pl.coalesce("person", "named").str.to_lowercase()).to_series()
        own = self._are_people(rows["account"]) | self.mentioned_in(rows["account"])
        hit = own | self._are_people(named)
        if self.stored.values:
            for name in SEARCHED:
                hit |= self.mentioned_in(_decoded(rows[name]) if name in ("preview", "binds", "tag") else rows[name])
        hit &= rows["outcome"].ne_missing("forgotten") | own
        if not hit.any():
            return rows
        # An account must still show that it was shared, or what it ran unmarked would pass for one person's.
        stand_ins = {
            name: re.sub(r"^([a-z]+:)?(?s:.*)", rf"\g<1>{self._hash(name)}", name, count=1)
            for name in named.filter(hit).drop_nulls().unique()
        }
        stand_in = pl.lit(named.replace_strict(stand_ins, default=None, return_dtype=pl.String))
        blank = pl.lit(hit)
        return rows.with_columns(
            pl.when(~blank).then(pl.col(SEARCHED).exclude("account", "person")),
            account=pl.when(~pl.lit(own)).then("account"),
            person=pl.when(~blank).then("person").when(~pl.lit(own)).then(stand_in),
            outcome=pl.when(blank).then(pl.lit("forgotten")).otherwise("outcome"),
            reason=pl.when(blank).then(pl.lit("erased on request")).otherwise("reason"),
        )

    def _are_people(self, names: pl.Series) -> pl.Series:
        forgotten = [name for name in names.drop_nulls().unique() if self._hash(name.lower()) in self.stored.people]
        return names.is_in(pl.Series(forgotten, dtype=pl.String).implode()).fill_null(False)

    def _hash(self, text: str) -> str:
        return keyed_id(self.key, "gone", text)


def _words(text: pl.Expr) -> pl.Expr:
    unescaped = text.str.replace_all(r"\\[nrt]", " ")
    return unescaped.str.normalize("NFKD").str.replace_all(r"\p{M}", "").str.to_lowercase().str.extract_all(WORD)


def _decoded(texts: pl.Series) -> pl.Series:
    """JSON written out again, with its \\u escapes as characters."""
    return texts.str.json_path_match("$").fill_null(texts)


def _path(run: Run) -> Path:
    return run.private / "tombstones.json"
