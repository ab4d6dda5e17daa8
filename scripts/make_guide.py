"""Copy a member's weights into the solver, whose opening moves they order.

python scripts/make_guide.py checkpoints/starter-v98
"""

from pathlib import Path

import cyclopts

from c4league.league.card import Member
from c4league.league.checkpoint import read_weights
from c4league.solver import guide


def main(member: Path) -> None:
    """`member` is the folder of a member with the residual network."""
    guide.write(guide.PATH, read_weights(Member.read(member)))
    print(f"Wrote {guide.PATH}: {guide.PATH.stat().st_size:,} bytes")


if __name__ == "__main__":
    cyclopts.run(main)
