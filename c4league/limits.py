"""The most work that one request or command may ask for."""

from c4league.errors import BadRequest, OverLimit

BODY_BYTES = 8 * 1024 * 1024
POSITIONS = 10_000
AGENTS = 256  # Different names in one batch.
SIMULATIONS_A_MOVE = 100_000
SIMULATIONS_A_REQUEST = 10_000_000
MILLISECONDS_A_MOVE = 10_000
PERFECT_POSITIONS = 1000  # In one request.
SOLVE_SECONDS = 60  # Likewise, for a solve and for `perfect`.
DEPTH = 10
GAMES = 100_000
SIMULATIONS_A_MATCH = 1_000_000_000
NETWORK_BYTES = 256 * 1024 * 1024  # Of an ONNX file and its data.
TRIAL_SECONDS = 60  # For each run of a network that is being imported.
BOT_MOVE_SECONDS = 3600  # And the spare seconds of its game.
SUBMISSION_BYTES = 256 * 1024 * 1024  # Unpacked.
SUBMISSION_FILES = 10_000
# For all of an entrant's processes together.
SANDBOX_MEMORY_BYTES = 2 * 1024**3
SANDBOX_PROCESSES = 64  # Threads count too.
SANDBOX_DISK_BYTES = 128 * 1024 * 1024  # Half in /tmp, and half in /dev/shm.
SANDBOX_FILES = 10_000
SANDBOX_REPLY_BYTES = 128 * 1024


def require_within(amount: int, limit: int, unit: str, field: str | None = None) -> None:
    if amount > limit:
        shown = f"{amount:,}" if amount < 10**18 else "that many"
        raise OverLimit(f"{shown} {unit} is over the limit of {limit:,}", field)


def require_move_time(seconds: float, name: str) -> None:
    if not 0 < seconds <= BOT_MOVE_SECONDS:
        raise BadRequest(f"{name} must be above 0 and at most {BOT_MOVE_SECONDS}, not {seconds:g}")


def require_spare_time(seconds: float, name: str) -> None:
    if not 0 <= seconds <= BOT_MOVE_SECONDS:
        raise BadRequest(f"{name} must be 0 to {BOT_MOVE_SECONDS}, not {seconds:g}")
