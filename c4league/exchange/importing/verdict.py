"""Whether a newcomer is read as its maker meant: a refusal, or else any doubts."""

from c4league.errors import BadRequest
from c4league.exchange.importing.probation import Newcomer
from c4league.exchange.importing.probes import TELLING_GAP
from c4league.exchange.importing.tactics import beats_chance, try_tactics
from c4league.exchange.schemas import Tactics
from c4league.nets.compiled import Network
from c4league.nets.encodings import NAMED, read_layout

CONVINCING = 0.75  # The share of the tactics, below which a layout that was found may be wrong.


def checked_layout(newcomer: Newcomer, network: Network, force: bool) -> tuple[Tactics, list[str]]:
    rules, source, probe = newcomer.training.rules, newcomer.training.imported, newcomer.probe
    if not (source and probe):
        return try_tactics(rules, "open-spiel", {"open-spiel": network}), []
    used = source.layout
    if newcomer.by_trial:  # The rest have had their turn.
        others = {name: each for name, each in probe.networks().items() if name in NAMED}
    else:
        others = probe.candidates()
    seen_as = str(read_layout(used).seeing)
    tactics = try_tactics(rules, seen_as, {**others, seen_as: network})
    has_skill, doubts = beats_chance(rules, network), []
    if newcomer.by_trial:
        _require_found(newcomer, network, used, [*others], tactics)
        if tactics.solved < CONVINCING * tactics.positions:
            doubts.append(
                "That layout is only the best of those tried. If the network should do better, "
                "import it again with its own --layout."
            )
    else:
        if not force and (has_skill or tactics.better_layout):
            _require_same(used, probe.with_its_value(tactics.better_layout or used), tactics)
        if likelier := tactics.likelier_layout:
            doubts.append(
                f"It does better with --layout {probe.with_its_value(likelier)} "
                f"({_compared(tactics, likelier)}), so check which it was trained on."
            )
    if has_skill and (gap := probe.value_gap(used)) <= TELLING_GAP:
        fits = probe.value_gap(probe.value_read(used)) > max(gap, TELLING_GAP)
        doubts.append(
            "Its moves show skill, but its value doesn't tell a won game from a lost one "
            f"{'as given' if fits else 'in any reading tried'}. That may mislead a search."
        )
    return tactics, doubts


def _require_found(
    newcomer: Newcomer, network: Network, found: str, named: list[str], tactics: Tactics
) -> None:
    rules, half = newcomer.training.rules, tactics.positions // 2
    worse_kind = min(tactics.wins_taken, tactics.threats_blocked)
    if not beats_chance(rules, network, found):
        fault = (
            "the network does no better than chance on easy tactics in any layout that fits it "
            f"({', '.join([*named, 'the usual arrangements of planes'])})"
        )
    elif not read_layout(found).name and 2 * worse_kind <= tactics.by_chance:
        fault = (  # As when it sees only one side's discs.
            f"no layout that was tried suits the network: in the best, {found}, it takes "
            f"{tactics.wins_taken} of {half} wins in one and makes {tactics.threats_blocked} of "
            f"{half} forced blocks, and random play gets about {tactics.by_chance // 2} of each"
        )
    else:
        return
    raise BadRequest(
        f"{fault}; say which it observes with --layout, or give --rules if it doesn't play "
        f"{rules.line_name} in a row on {rules}"
    )


def _require_same(used: str, better: str, tactics: Tactics) -> None:
    if better == used:
        return
    if tactics.better_layout:
        fault = (
            f"the network plays far better with --layout {better} than as {used} "
            f"({_compared(tactics, tactics.better_layout)})"
        )
    else:
        evidence = "as given, it doesn't tell a won game from a lost one"
        if (own := read_layout(better).range) != read_layout(used).range:
            evidence = f"it runs from {own.replace('..', ' to ')}"
        fault = (
            f"the network's moves suit {used}, but its value needs --layout {better} ({evidence})"
        )
    raise BadRequest(f"{fault}; give that layout, or add --force to keep {used}")


def _compared(tactics: Tactics, other: str) -> str:
    solved = tactics.other_layouts[other]
    return f"it solves {solved} of {tactics.positions} easy tactics, against {tactics.solved}"
