"""Reviews of games, and puzzles."""

from typing import Literal

from pydantic import BaseModel, Field

from c4league.game.schemas import Outcome, Status, Warnings

Severity = Literal["mistake", "blunder", "inaccuracy"]

LessonKind = Literal[
    "missed_four",  # A whole line, of whatever length, was there to be played.
    "missed_block",  # The opponent lacked one cell of a line, and it was left open.
    "played_under",  # The opponent can now win on top of this disc.
    "allowed_double_threat",  # The opponent's reply makes two threats at once.
    "missed_double_threat",  # Another column made two threats at once.
    "missed_win",  # Another column forced a win in a few moves.
    "allowed_win",  # The opponent can now force a win in a few moves.
    "gave_up_win",  # A won game is now drawn or lost, for a deeper reason.
    "gave_up_draw",  # A drawn game is now lost, for a deeper reason.
    "weaker_defence",  # The game was lost, but another column holds out longer.
]


class Lesson(BaseModel):
    """What was wrong with a move. All of it is proven."""

    kind: LessonKind = Field(description="The plainest thing that is wrong with the move.")
    severity: Severity = Field(
        description="A mistake changes the outcome. A blunder keeps it, but loses much sooner or "
        "misses a short win; on a move that is an estimate, it may have changed the outcome too. "
        "An inaccuracy is the worst move of a loser who made neither."
    )
    reason: str = Field(description="Whole sentences. The first player is Red, the second Yellow.")
    better_column: int = Field(description="It has a better outcome, wins sooner or loses later.")
    cells: list[str] = Field(
        description="Squares to mark, such as d1: the rest of each line that the reason is about. "
        "They are on the board before the move, except those that `line` fills."
    )
    threats: list[str] = Field(description="The empty squares that would complete those lines.")
    line: str = Field(
        description="The play that shows it, in digits, from the position before the move. It "
        "begins with the better column for a missed win, and otherwise with the move played."
    )


class AnalysedMove(BaseModel):
    column: int
    value: float | None = Field(description="Before the move, for the player who made it.")
    best_column: int | None = Field(description="Null if nothing is proven or estimated.")
    mistake: bool
    value_after: float | None = Field(description="After the move, for that same player.")
    estimate: bool = Field(
        default=True,
        description="False only if `perfect` proved both outcomes. Otherwise `mistake`, and each "
        "value whose outcome is null, are a guess.",
    )
    # The rest are what `perfect` has proven, or else null. Outcomes are for the player who moved.
    outcome_before: Outcome | None = None
    outcome_after: Outcome | None = None
    keeping_columns: list[int] | None = Field(
        default=None, description="Those that keep the outcome."
    )
    ends_in_before: int | None = Field(
        default=None,
        description="The moves that the winner needed before this one, counting it if it is the "
        "winner's. Null for a draw, and for a distant end early in the game.",
    )
    ends_in_after: int | None = Field(
        default=None, description="The same, given that this move is played."
    )
    lesson: Lesson | None = Field(default=None, description="Null if there is nothing to learn.")


class AnalysisReply(BaseModel):
    agent: str
    rules: str
    moves: list[AnalysedMove]
    status: Status
    # These three need `perfect` and a finished game. Each is a move with a lesson, counted from 1.
    turning_move: int | None = Field(
        default=None,
        description="The number of the last move to change the result under perfect play: the "
        "loser's, or in a draw the last to give up a win. Null if no move changed it, or if it may "
        "be among the estimates.",
    )
    hastening_move: int | None = Field(
        default=None,
        description="The number of a move by which the loser, already lost, made the end come "
        "sooner. Null if none is proven to have.",
    )
    deciding_move: int | None = Field(
        default=None,
        description="The number of the lesson to read first: the loser's last before the end was "
        "within seven moves, or else their last. In a draw, the turning move.",
    )
    opening: int = Field(default=0, description="How many of the first moves were not judged.")
    estimates: int = Field(
        default=0, description="With `perfect`: how many moves weren't proven in time."
    )
    estimated_by: str | None = Field(
        default=None,
        description="The agent that judged those. Null if there are none, or if the board has no "
        "member: they then have no values, and none is called a mistake.",
    )
    warnings: Warnings = []


class PuzzleReply(BaseModel):
    """A position in which exactly one column wins."""

    seed: int = Field(description="Sent back, alone or with this difficulty, it gives this puzzle.")
    difficulty: int = Field(description="1 to 5.")
    moves: str = Field(description="The game so far, in digits.")
    to_move: int = Field(description="Who is to find the win: 1 or 2.")
    column: int = Field(description="The only move that wins, 1 to 7.")
    action: int = Field(description="The same move, 0 to 6.")
    wins_in: int = Field(description="The winner's moves against the best defence, with this one.")
    line: str = Field(description="The quickest win against the longest defence, in digits.")
    found_by: str = Field(description="The lowest level from which all usually find the move.")
