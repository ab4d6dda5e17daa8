"""Networks that come in or go out."""

from pydantic import BaseModel, Field

from c4league.league.schemas import MemberReply, NewBest

RULES_KEY, LAYOUT_KEY = "c4league.rules", "c4league.layout"  # In an ONNX file's metadata.


class Tactics(BaseModel):
    """Positions with one right move, half of them a win at once and half a forced block."""

    positions: int
    solved: int
    wins_taken: int
    threats_blocked: int
    by_chance: int = Field(description="How many a random legal move solves.")
    other_layouts: dict[str, int] = Field(description="How many it solves in each that fits.")
    likelier_layout: str | None = Field(description="One in which it does clearly better.")
    better_layout: str | None = Field(description="One in which it does far better.")


class ImportReply(MemberReply):
    tactics: Tactics
    doubts: list[str] = Field(description="Signs that it is misread, as sentences.")
    new_best: str | None = Field(description="The member that took `best` in its rating games.")


class Skipped(BaseModel):
    path: str = Field(description="From the experiment's folder.")
    cause: str


class RunImportReply(BaseModel):
    run: str
    members: list[MemberReply] = Field(description="The new ones, in order of training.")
    already_in: int = Field(description="How many of its policies the run had before.")
    skipped: list[Skipped]
    doubts: list[str] = Field(description="Signs that its last policy is misread, as sentences.")
    new_best: NewBest


class ExportReply(BaseModel):
    id: str
    rules: str
    format: str
    out: str
    bytes: int
