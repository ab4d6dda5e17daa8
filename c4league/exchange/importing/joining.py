"""From a path to rated members: one network, another league's member, or a whole experiment."""

import contextlib
import signal
from collections.abc import Callable, Iterator
from pathlib import Path

from c4league.arena.ladder import rate_newcomer
from c4league.errors import BadRequest, MemberUnloadable
from c4league.exchange.importing import probation
from c4league.exchange.importing.probation import Newcomer
from c4league.exchange.importing.verdict import checked_layout
from c4league.exchange.schemas import ImportReply, RunImportReply, Skipped
from c4league.game.rules import Rules, one_set
from c4league.league.card import Card, Member, require_name
from c4league.league.checkpoint import read_network, using_rllib
from c4league.league.listing import describe_member, list_members
from c4league.league.store import League
from c4league.league.titles import best_id
from c4league.nets.compiled import Network

LONGEST_RUN_NAME = 56  # An id has room for its number too.
Guard = Callable[[], contextlib.AbstractContextManager[None]]  # Around a write that may fail.


def from_another_league(folder: Path, rules: Rules | None) -> Newcomer:
    """Its run and its parent are names in that league, and may mean others here."""
    member = Member.read(folder)
    one_set({member.id: member.rules, "--rules": rules})
    read_network(member)
    settings = member.card.settings | {"copy_of": member.id}
    theirs = dict.fromkeys(("run_id", "parent", "source_weights"))
    return Newcomer.copy_of(member).with_card(settings=settings, **theirs)


def import_one(
    league: League, newcomer: Newcomer, member_id: str, force: bool, saving: Guard
) -> ImportReply:
    """It is a run of its own."""
    run = member_id
    while _cards_of(league, run):
        run += "-import"
    with probation.stand_in_for(league) as stand_in:
        member, network = probation.enter(newcomer.with_card(run=run), member_id, stand_in, league)
        tactics, doubts = checked_layout(newcomer, network, force)
        new_best = _rate_and_admit(member, stand_in, league, saving)
    described = dict(describe_member(league, member_id))
    return ImportReply(**described, tactics=tactics, doubts=doubts, new_best=new_best)


def import_all(
    league: League,
    folder: Path,
    run: str,
    *,
    rules: Rules | None,
    layout: str | None,
    policy: str | None,
    force: bool,
    saving: Guard,
    progress: Callable[[str, int], contextlib.AbstractContextManager[Callable[[int], None]]],
) -> RunImportReply:
    """Each member joins once it is rated, so a repeat goes on from where this was stopped."""
    from c4league.exchange.importing.convert import convert
    from c4league.exchange.importing.experiment import Saved, saved_in

    require_name(run, LONGEST_RUN_NAME)
    cards = _cards_of(league, run)
    if any(card.source_weights is None for card in cards):
        raise BadRequest(f"the league already has a run named {run}; choose another --id")
    with using_rllib():
        found, skipped = saved_in(folder, policy)
    known = {card.source_weights for card in cards}
    waiting = [each for each in found if each.weights not in known]
    if cards:
        same_trial = {x.settings["trial"] for x in found} & {x.settings.get("trial") for x in cards}
        if waiting and waiting == found and not same_trial:
            raise BadRequest(f"the run {run} came from other trials; choose another --id")
        rules = one_set({f"the run {run}": cards[-1].rules, "--rules": rules})
        if source := cards[-1].imported:
            layout = layout or source.layout
    already_in, added = len(found) - len(waiting), list[str]()

    @contextlib.contextmanager
    def skipping(saved: Saved) -> Iterator[None]:
        try:
            yield
        except (BadRequest, MemberUnloadable) as error:
            skipped.append(Skipped(path=saved.place, cause=error.message))
            waiting.remove(saved)

    with probation.stand_in_for(league) as stand_in:

        def entered(saved: Saved) -> tuple[Newcomer, Member, Network]:
            newcomer = convert(rules, saved.file, layout)
            earlier = (x for x in _cards_of(league, run)[::-1] if _same_trial(x, saved.settings))
            newcomer = newcomer.with_card(
                run=run,
                parent=next((card.id for card in earlier), None),
                seed=saved.seed or newcomer.training.seed,
                settings=saved.settings,
                source_weights=saved.weights,
            )
            return newcomer, *probation.enter(newcomer, None, stand_in, league)

        # Only a trained network shows a wrong layout, so the last one speaks for them all.
        last, doubts = None, list[str]()
        while waiting and not last and not cards:
            with skipping(waiting[-1]):
                last = entered(waiting[-1])
        if last:
            doubts = checked_layout(last[0], last[2], force)[1]
            rules = last[1].rules
        if not (waiting or cards):
            first = min(skipped, key=lambda each: each.cause.endswith("no weights"))
            raise BadRequest(f"nothing in {folder} can be imported; {first.path}: {first.cause}")
        assert rules
        before = best_id(league, rules)
        with progress("policies", len(waiting)) as advance:
            for saved in waiting.copy():
                with skipping(saved):
                    _rate_and_admit(member := entered(saved)[1], stand_in, league, saving)
                    added.append(member.id)
                advance(1)
    listed = {each.id: each for each in list_members(league, rules).members}
    best = best_id(league, rules)
    return RunImportReply(
        run=run,
        members=[listed[member_id] for member_id in added],
        already_in=already_in,
        skipped=sorted(skipped, key=lambda each: each.path),
        doubts=doubts,
        new_best=best if best != before else None,
    )


def _same_trial(card: Card, settings: dict[str, object]) -> bool:
    return card.settings.get("trial") == settings["trial"]


def _cards_of(league: League, run: str) -> list[Card]:
    """Oldest first."""
    cards = (card for card in league.all_cards() if card.run == run)
    return sorted(cards, key=lambda card: card.published)


def _rate_and_admit(member: Member, stand_in: League, league: League, saving: Guard) -> str | None:
    """Returns `best`, if it moved."""
    new_best = rate_newcomer(stand_in, member)
    handler = signal.signal(signal.SIGINT, signal.SIG_IGN)  # Or it would leave half an import.
    try:
        probation.admit(member, league)
        with saving():
            probation.copy_results(stand_in, league)
    finally:
        signal.signal(signal.SIGINT, handler)
    return new_best
