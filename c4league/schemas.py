"""The replies that the command line, the service and the Python interface share."""

from typing import Annotated, Literal, Self

from pydantic import BaseModel, Field

from c4league.errors import LeagueError

Status = Literal["playing", "first_wins", "second_wins", "draw"]
EloBound = Annotated[
    Literal["lower", "upper", "neither"] | None,
    Field(description="Where only sweeps link the two agents: the end that the games fix."),
]
Outcome = Literal["win", "draw", "loss"]  # Under perfect play, for the player about to move.
OUTCOMES: dict[int, Outcome] = {1: "win", 0: "draw", -1: "loss"}
Warnings = Annotated[
    list[str], Field(description="How else the text that was sent may have been meant.")
]


class ErrorDetail(BaseModel):
    code: str
    message: str
    field: str | None


class ErrorReply(BaseModel):
    error: ErrorDetail

    @classmethod
    def of(cls, error: LeagueError) -> Self:
        return cls(error=ErrorDetail(code=error.code, message=error.message, field=error.field))


class ColumnReply(BaseModel):
    column: int
    legal: bool
    probability: float
    value: float | None = Field(description="For the player to move; null where no search went.")
    visits: int = Field(0, description="The simulations that began with this move.")


class MoveReply(BaseModel):
    agent: str = Field(description="The agent that answered, resolved.")
    column: int = Field(description="1 to 7, from the left.")
    action: int = Field(description="The same move, 0 to 6.")
    value: float | None = Field(description="-1 to 1, for the player to move in the position sent.")
    columns: list[ColumnReply]
    moves: str | None = Field(description="The game after this move; null if a board was sent.")
    status: Status
    winning_cells: list[str]
    simulations: int = Field(0, description="How many ran. A search stops once it has a proof.")
    line: str = Field("", description="The expected play from here, beginning with this move.")
    proven: Outcome | None = Field(None, description="The outcome of the position sent, if proven.")
    warnings: Warnings = []


class BatchReply(BaseModel):
    results: list[MoveReply | ErrorReply]


class PositionReply(BaseModel):
    board: list[list[int]] = Field(description="Top row first: 0 empty, 1 first player, 2 second.")
    moves: str | None
    to_move: int
    legal_columns: list[int]
    status: Status
    winning_cells: list[str]
    warnings: Warnings = []


Severity = Literal["mistake", "blunder", "inaccuracy"]
LessonKind = Literal[
    "missed_four",  # Four in a row was there to be played.
    "missed_block",  # The opponent had three, and the fourth cell was left open.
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
        "misses a short win. An inaccuracy is the worst move of a loser who made neither."
    )
    reason: str = Field(description="Whole sentences. The first player is Red, the second Yellow.")
    better_column: int = Field(description="It has a better outcome, wins sooner or loses later.")
    cells: list[str] = Field(
        description="Squares to mark, such as d1: the rest of each four that the reason is about. "
        "They are on the board before the move, except those that `line` fills."
    )
    threats: list[str] = Field(description="The empty squares that would complete those fours.")
    line: str = Field(
        description="The play that shows it, in digits, from the position before the move. It "
        "begins with the better column for a missed win, and otherwise with the move played."
    )


class AnalysedMove(BaseModel):
    column: int
    value: float | None = Field(description="Before the move, for the player who made it.")
    best_column: int
    mistake: bool
    value_after: float | None = Field(description="After the move, for that same player.")
    # The rest are null unless the agent is `perfect`. Outcomes are for the player who moved.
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
    moves: list[AnalysedMove]
    status: Status
    deciding_move: int | None = Field(
        default=None,
        description="With `perfect`: the number, from 1, of the move that decided a finished game. "
        "It has a lesson, and is the loser's; in a draw, it is the last to give up a win.",
    )
    opening: int = Field(default=0, description="How many of the first moves were not judged.")
    warnings: Warnings = []


class Verdict(BaseModel):
    """For the player to move. What wasn't asked for, or wasn't proven in time, is null."""

    outcome: Outcome | None = None
    score: int | None = Field(
        default=None, description="22 less the winner's discs; negative for a loss."
    )
    ends_in: int | None = Field(
        default=None, description="With a score: the moves that the winner needs."
    )


class SolvedColumn(Verdict):
    column: int
    legal: bool


class SolveReply(Verdict):
    moves: str | None = Field(description="The position that was sent; null for a board.")
    line: str | None = Field(default=None, description="Best play from here, in digits.")
    line_is_exact: bool = Field(
        default=False, description="Whether it keeps the score at each move too."
    )
    columns: list[SolvedColumn] | None = None
    cpu_seconds: float = Field(
        default=0, description="For the outcomes and scores, without the line."
    )
    warnings: Warnings = []


class SolvedFile(BaseModel):
    results: list[SolveReply]


class MemberReply(BaseModel):
    id: str
    elo: float | None = Field(
        None, description="At @0, with random at 0; null if not linked to it."
    )
    elo_low: float | None = None
    elo_high: float | None = None
    elo_bound: EloBound = None
    elo_from_best: float | None = Field(
        None, description="Its Elo less that of best; null if not linked to it."
    )
    elo_from_best_low: float | None = None
    elo_from_best_high: float | None = None
    elo_from_best_bound: EloBound = None
    rated_games: int = 0
    best: bool
    retired: bool
    algorithm: str
    framework: str
    network: dict[str, int]
    run: str
    parent: str | None
    games: int = Field(description="Games of training.")
    cpu_seconds: float
    seed: int
    settings: dict[str, bool | int | float | str | None] = Field({}, description="Its learner's.")
    imported: dict[str, str] | None = Field(description="Its framework and layout before import.")
    exploits: str | None = Field(description="The one agent that an exploiter was trained to beat.")
    published: str
    observation: str
    format: int
    versions: dict[str, str]
    files: dict[str, str]


class Tactics(BaseModel):
    """Positions with one right move, half of them a win at once and half a forced block."""

    positions: int
    solved: int
    wins_taken: int
    threats_blocked: int
    by_chance: int = Field(description="How many a random legal move solves.")
    other_layouts: dict[str, int] = Field(description="How many it solves in each that fits.")
    better_layout: str | None = Field(description="One in which it does far better.")


class ImportReply(MemberReply):
    tactics: Tactics


class ExportReply(BaseModel):
    id: str
    format: str
    out: str
    bytes: int


class MembersReply(BaseModel):
    members: list[MemberReply]


class Level(BaseModel):
    name: str
    agent: str
    elo: float
    elo_low: float | None = Field(default=None, description="The lower end of its 95% interval.")
    elo_high: float | None = Field(default=None, description="The upper end.")
    description: str = Field(default="", description="How it plays, in a sentence.")


class LevelsReply(BaseModel):
    levels: list[Level]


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

    a: str
    b: str
    seed: int
    games: int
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


class GameRecord(BaseModel):
    first: str
    second: str
    moves: str
    status: Status
    forfeit: str | None = None  # Why the loser lost: "illegal_move", "timeout" or "error".
    forfeit_message: str | None = None
    forfeit_traceback: str | None = None
    opening: int | None = None  # How many of the moves were random, and nobody's choice.


class Standing(BaseModel):
    agent: str
    elo: float
    elo_low: float
    elo_high: float
    elo_bound: EloBound = None
    games: int
    group: int = Field(description="0 is random's. Ratings of different groups don't compare.")
    alpha_rank: float | None = Field(description="Null unless everyone has met everyone.")


class Pairing(BaseModel):
    a: str
    b: str
    games: int
    score: float = Field(description="A's, over all their stored games.")


class TournamentReply(BaseModel):
    ratings: list[Standing]
    pairings: list[Pairing]
    cycles: list[list[str]] = Field(description="Each clearly beats the next; the last, the first.")
    unconnected: list[list[str]] = Field(description="Groups that no games link to random.")
    games_played: int = Field(description="New games; the rest were already stored.")
    forfeits: dict[str, int] = Field(default={}, description="By agent, for those that had any.")


class MistakeRate(BaseModel):
    positions: int
    mistakes: int
    rate: float
    rate_low: float = Field(0, description="The lower end of its 95% interval.")
    rate_high: float = 1


class AccuracySet(MistakeRate):
    name: str


class AccuracyReply(MistakeRate):
    agent: str
    sets: list[AccuracySet]
    stages: list[AccuracySet] = Field([], description="By discs: under 14, under 28, and the rest.")
    forfeits: int = Field(0, description="Positions in which a bot gave no legal move in time.")


class Mistake(BaseModel):
    moves: str
    played: int | None  # None for a forfeit.
    right: list[int]
    outcome: Outcome
    outcome_after: Outcome
    set: str
