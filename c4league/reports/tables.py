"""A report's tables as text, for the terminal and the file. Each begins with its headings."""

from collections.abc import Iterable, Sequence
from typing import TypeAlias

from c4league.arena.schemas import Pairing
from c4league.league.listing import interval
from c4league.reports.schemas import KindOfMistake, RunMember, RunReply

Table: TypeAlias = list[list[str]]


def elo_cells(member: RunMember) -> list[str]:
    if member.elo is None or member.elo_low is None or member.elo_high is None:
        return ["-", "unrated"]
    return [str(round(member.elo)), interval(member.elo_low, member.elo_high, member.elo_bound)]


def members_table(run: RunReply) -> Table:
    counted = any(member.mistake_rate is not None for member in run.members)
    timed = run.axis == "cpu_minutes"
    rows = [
        [
            "member",
            "CPU min" if timed else "trial",
            "Elo",
            "95% interval",
            *["mistakes", "95% interval"] * counted,
        ]
    ]
    for member in run.members:
        marks = ["strongest"] * (member.id == run.strongest) + ["retired"] * member.retired
        marks += filter(None, [member.problem])
        name = member.id + "".join(f" ({mark})" for mark in marks)
        place = f"{member.cpu_minutes:.1f}" if timed else member.trial or "-"
        rows.append([name, place, *elo_cells(member), *_mistake_cells(member) * counted])
    return rows


def scores_of(pairings: Iterable[Pairing]) -> dict[tuple[str, str], tuple[float, int]]:
    """For two names in either order: the first one's score, and their games."""
    scores = {(each.a, each.b): (each.score, each.games) for each in pairings}
    return scores | {(b, a): (1 - score, games) for (a, b), (score, games) in scores.items()}


def matrix_table(names: Sequence[str], pairings: Iterable[Pairing]) -> Table:
    scores = scores_of(pairings)
    return [["score in %", *(str(number) for number in range(1, len(names) + 1))]] + [
        [
            f"{number}. {a}",
            *(f"{100 * scores[a, b][0]:.0f}" if (a, b) in scores else "" for b in names),
        ]
        for number, a in enumerate(names, 1)
    ]


def play_table(run: RunReply) -> Table:
    rows = [["", *(play.id for play in run.play)]]
    for column, shares in enumerate(zip(*(play.first_moves for play in run.play), strict=True), 1):
        rows.append([f"first move in column {column}", *(f"{share:.0%}" for share in shares)])
    rows.append(["moves in a game with itself", *(f"{play.game_length:.1f}" for play in run.play)])
    for _, example in examples(run):
        counts = (sum(k.mistakes for k in p.mistakes if k.kind == example.kind) for p in run.play)
        rows.append([example.label, *map(str, counts)])
    return rows


def examples(run: RunReply) -> list[tuple[str, KindOfMistake]]:
    """For each kind of mistake, the latest member that makes it, with that member's example."""
    found: dict[str, tuple[str, KindOfMistake]] = {}
    for play in reversed(run.play):
        for kind in play.mistakes:
            found.setdefault(kind.kind, (play.id, kind))
    return list(found.values())


def settings_in_words(run: RunReply) -> list[str]:
    return [
        f"{name.replace('_', '-')} {f'{value:g}' if isinstance(value, float) else value}"
        for name, value in run.settings.items()
        if value is not None
    ]


def _mistake_cells(member: RunMember) -> list[str]:
    if member.mistake_rate is None:
        return ["-", "-"]
    ends = f"{member.mistake_rate_low:.1%} to {member.mistake_rate_high:.1%}"
    return [f"{member.mistake_rate:.1%}", ends]
