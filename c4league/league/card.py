"""A member's card, `member.json`, and the checks that hold its folder to it."""

import hashlib
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Literal, Self

from pydantic import AwareDatetime, BaseModel, Field, FiniteFloat, ValidationError

from c4league.errors import BadRequest, MemberUnloadable, quoted
from c4league.game.rules import USUAL, Rules
from c4league.runtime.files import read_json

CARD_FILE = "member.json"
STATE_FILE = "policy_state.msgpck"
MODULE_WEIGHTS = "module_weights.npz"  # Beside an own network's graph, for a run to start from.
_MEMBER_FILES = {STATE_FILE, "rllib_checkpoint.json", MODULE_WEIGHTS}
ID = re.compile(r"[a-z0-9][a-z0-9_-]{0,63}")
RESERVED = re.compile(r"best|random|(negamax|mcts)(-[0-9]+)?")
MEMBER_PREFIX = "member:"
# The solver's and the levels'. Earlier releases let a member have one as its id.
LEVEL_NAMES = frozenset(
    "beginner novice casual club strong expert master champion perfect".split()  # noqa: SIM905
)
# Whatever RLlib could take for part of a checkpoint. Other stray files are never read.
_CHECKPOINT_FILE = re.compile(
    r".*\.(pkl|pickle|msgpck|msgpack|tune_metadata)|rllib_checkpoint\.json|checkpoint-\d.*|policies",
    re.IGNORECASE | re.DOTALL,
)

Framework = Literal["torch", "tf2"]


class Source(BaseModel, frozen=True):
    """What an imported member was before it was converted."""

    framework: Framework | Literal["onnx"]
    layout: str


class Training(BaseModel, frozen=True):
    """Where a member's weights came from."""

    run: str
    rules: Rules = USUAL
    run_id: str | None = None  # Tells apart two runs of one name.
    parent: str | None = None
    algorithm: str
    framework: Framework
    network: dict[str, int]  # A residual network's width and blocks; empty for any other.
    games: int
    cpu_seconds: FiniteFloat
    seed: int
    settings: dict[str, bool | int | float | str | None] = {}  # Its learner's, by their flags.
    imported: Source | None = None
    source_weights: str | None = None  # A digest, by which `import --all` knows what it has.
    exploits: str | None = None  # The one agent that it was trained to beat.


class Card(Training, frozen=True):
    format: Literal[1, 2] = 1  # 2 has `rules`, which older readers would ignore.
    id: str = Field(pattern=f"^{ID.pattern}$")
    published: AwareDatetime
    observation: Literal["open_spiel"] = "open_spiel"
    versions: dict[str, str]
    files: dict[str, str]  # Name -> SHA-256.

    @property
    def fingerprint(self) -> str:
        """Tells apart two members that had the same id, so that results stay with the weights."""
        return hashlib.sha256(str(sorted(self.files.items())).encode()).hexdigest()[:16]


@dataclass(frozen=True)
class Member:
    folder: Path
    card: Card

    @classmethod
    def read(cls, folder: Path) -> Self:
        try:
            return cls(folder, Card.model_validate(read_json(folder / CARD_FILE)))
        except OSError as error:
            cause = "is missing" if isinstance(error, FileNotFoundError) else "can't be read"
        except ValidationError as error:
            problem = error.errors()[0]
            cause = f"is not a valid card ({'.'.join(map(str, problem['loc']))} {problem['msg']})"
            if any(each["loc"] == ("format",) for each in error.errors()):
                cause = "has a format that this release doesn't know; upgrade connect4-league"
        except ValueError:
            cause = "is not a valid card (it is not JSON)"
        raise unloadable(folder.name, f"{CARD_FILE} {cause}")

    def __hash__(self) -> int:
        return hash((self.folder, self.card.published))

    @property
    def id(self) -> str:
        return self.card.id

    @property
    def rules(self) -> Rules:
        return self.card.rules

    @property
    def name(self) -> str:
        """What it answers to as an agent."""
        return MEMBER_PREFIX * (self.id in LEVEL_NAMES) + self.id

    def verify(self) -> None:
        """Refuse a checkpoint that isn't exactly the one published."""
        for name in sorted(self.card.files.keys() - _MEMBER_FILES):
            raise unloadable(self.id, f"its card lists {quoted(name)}, which no member may hold")
        try:
            present = {path.name for path in self.folder.iterdir()}
            for name in sorted({STATE_FILE, *self.card.files}):
                if name not in present or not (self.folder / name).is_file():
                    raise unloadable(self.id, f"{name} is missing")
                if sha256_of(self.folder / name) != self.card.files.get(name):
                    raise unloadable(self.id, f"{name} has been altered since it was published")
        except OSError as error:
            raise unloadable(self.id, f"its files can't be read ({error.strerror})") from error
        for name in sorted(present - set(self.card.files)):
            if _CHECKPOINT_FILE.fullmatch(name) and not name.startswith("."):
                raise unloadable(self.id, f"{name} is not listed on its card")


def present_name(stored: str) -> str:
    """An agent's name from a stored file, where "club@0" is a member, since no level takes @."""
    member_id, searches, _ = stored.partition("@")
    return MEMBER_PREFIX * bool(searches and member_id in LEVEL_NAMES) + stored


def unloadable(member_id: str, cause: str) -> MemberUnloadable:
    return MemberUnloadable(f"member {member_id} can't be loaded: {cause}", "agent")


def summary_of(error: BaseException) -> str:
    return f"{type(error).__name__}: {str(error).strip().partition(chr(10))[0][:200]}"


def sha256_of(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def require_name(name: str, longest: int = 64) -> None:
    if not ID.fullmatch(name) or len(name) > longest:
        raise BadRequest(
            f"the name {quoted(name)} won't do: use up to {longest} lower-case letters, digits, "
            "- and _, beginning with a letter or a digit"
        )
    if RESERVED.fullmatch(name):
        raise BadRequest(f"the name {name} is reserved for an agent")
