"""Draft questions: what a business user might have said to get a turn's SQL. Offline, from de-identified frames."""

from turnmine.candidates.drafts.draft import Draft, draft_question
from turnmine.candidates.drafts.salvage import salvage_frame
from turnmine.candidates.drafts.vocabulary import Vocabulary

__all__ = ["Draft", "Vocabulary", "draft_question", "salvage_frame"]
