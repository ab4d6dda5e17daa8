"""Matches and tournaments."""

from typing import Literal

from pydantic import BaseModel, Field

from c4league.game.rules import USUAL
from c4league.game.schemas import Status
from c4league.league.schemas import EloBound, MemberReply, NewBest


class Tally(BaseModel):
    wins: int
    draws: int
    losses: int


class Forfeits(BaseModel):
    a: int = 0
    b: int = 0


class SprtReply(BaseModel):
    elo0: float
    elo1: float
    llr: float
    lower_bound: float
    upper_bound: float
    verdict: Literal["H0", "H1", "undecided"]


class MatchReply(BaseModel):
    """Every count and rating is A's."""

    rules: str = USUAL.name
    a: str
    b: str
    seed: int
    openings: Literal["random", "none", "file"] = Field(
        default="random", description="None is the empty board, for a bot that keeps its own."
    )
    games: int
    out_of_openings: bool = Field(
        False, description="Whether a small board had too few for all the games asked for."
    )
    wins: int
    draws: int
    losses: int
    as_first: Tally
    as_second: Tally
    pairs: list[int] = Field(description="How many pairs of games scored 0, ½, 1, 1½ and 2.")
    distinct_games: int
    forfeits: Forfeits = Field(Forfeits(), description="Lost by a crash, a time-out or a bad move.")
    score: float
    elo: float
    elo_low: float
    elo_high: float
    bound: Literal["lower", "upper"] | None = Field(description="Set after a sweep.")
    sprt: SprtReply | None = None
    new_best: NewBest = None


class GameRecord(BaseModel):
    first: str
    second: str
    moves: str
    status: Status
    forfeit: str | None = None  # Why the loser lost: "illegal_move", "timeout" or "error".
    forfeit_message: str | None = None
    forfeit_traceback: str | None = None
    opening: int | None = None  # How many of the moves were random, and nobody's choice.
    rules: str = USUAL.name

    def as_line(self) -> str:
        return self.model_dump_json(exclude_none=True) + "\n"


class GamesWritten(BaseModel):
    rules: str
    games: int
    out: str


class Standing(BaseModel):
    agent: str
    elo: float
    elo_low: float
    elo_high: float
    elo_bound: EloBound = None
    games: int
    group: int = Field(description="0 is random's. Ratings of different groups don't compare.")
    alpha_rank: float | None = Field(description="From clear wins. Null unless all have met.")


class Pairing(BaseModel):
    a: str
    b: str
    games: int
    score: float = Field(description="A's, over all their stored games.")


class Lead(BaseModel):
    """Of the top-rated agent over the second."""

    agent: str
    over: str
    elo: float
    elo_low: float
    elo_high: float
    elo_bound: EloBound = None


class TournamentReply(BaseModel):
    rules: str
    ratings: list[Standing]
    lead: Lead | None = None
    pairings: list[Pairing]
    cycles: list[list[str]] = Field(description="Each clearly beats the next; the last, the first.")
    unconnected: list[list[str]] = Field(description="Groups that no games link to random.")
    games_played: int = Field(description="New games; the rest were already stored.")
    forfeits: dict[str, int] = Field(default={}, description="By agent, for those that had any.")
    left_out: dict[str, str] = Field(default={}, description="Each bot that didn't load, with why.")
    empty_board: list[str] = Field(default=[], description="Bots whose games had to start there.")
    new_best: NewBest = None


class Refusal(BaseModel):
    path: str
    cause: str


class EnterReply(BaseModel):
    rules: str
    entered: list[str] = Field(description="The new entrants' ids.")
    unchanged: list[str] = Field(description="The ids of those whose code was there already.")
    refused: list[Refusal]
    skipped: list[str] = Field(description="Files that are no bots.")
    entrants: list[MemberReply] = Field(description="The entered and the unchanged, with ratings.")
    new_best: NewBest = None
