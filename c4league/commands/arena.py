"""`match` and `tournament`."""

import contextlib
import sys
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from cyclopts import Parameter

from c4league.commands.options import (
    DEFAULT_LEAGUE,
    Address,
    Json,
    LeagueOptions,
    MoveTime,
    OpeningsFlag,
    RulesFlag,
    SpareTime,
    Switch,
    require_clock,
)
from c4league.commands.output import (
    mention_slow_proofs,
    print_table,
    progress_bar,
    say,
    say_new_best,
)
from c4league.commands.saving import failures_last, require_output
from c4league.errors import BadRequest
from c4league.runtime.files import absolute, is_stream, write_atomically
from c4league.runtime.printable import as_json

if TYPE_CHECKING:
    from c4league.agents.kinds import AgentSpec
    from c4league.arena.schemas import MatchReply, TournamentReply
    from c4league.league.matches import Match
    from c4league.league.store import League

TOURNAMENT_AGENTS = (
    "As in a match, or a pattern such as mine-v*. By default every member, each name's latest "
    "entrant, and random."
)


def match(
    a: str,
    b: str,
    /,
    *,
    rules: RulesFlag = None,
    games: int | None = None,
    seed: int = 0,
    sprt: Annotated[tuple[float, float] | None, Parameter(metavar="LO HI", negative=())] = None,
    openings: OpeningsFlag = None,
    records: Path | None = None,
    move_time: MoveTime = None,
    spare_time: SpareTime = None,
    address: Address = None,
    json: Json = False,
    options: LeagueOptions = DEFAULT_LEAGUE,
) -> None:
    """Play A against B, and report the Elo difference with its 95% interval.

    Parameters
    ----------
    a
        An agent: ID@N, ID@200ms, best, perfect, random, negamax-D, mcts-N, a member's folder, an
        entrant, a Kaggle bot's file, folder or archive, perhaps with :FUNCTION, or the http://
        address of a ConnectX agent.
    b
        Its opponent.
    games
        200 by default, or two for each of a short file's openings. With --sprt, the most to play.
    seed
        The same seed gives the same games on the same kind of processor.
    sprt
        Stop as soon as the games tell whether A is stronger by LO or by HI Elo.
    records
        Write every game to this file, as JSON Lines.
    """
    from c4league.accuracy.starts import read_openings
    from c4league.arena import match as matches
    from c4league.arena.ladder import keep_match
    from c4league.arena.spread import runner_for
    from c4league.arena.statistics import Sprt

    league = options.open_for_writing()
    test = Sprt(*sprt) if sprt else None
    wanted = options.implied_rules([a, b], rules)
    sides = [options.resolve(side, move_time, wanted, spare_time) for side in (a, b)]
    starts = read_openings(openings, wanted)
    _require_outputs({"--records": records}, league, sides, openings)
    matches.plan_match(sides[0], sides[1], games, seed, test, "random")  # Before any bot is run.
    for side in sides:
        side.require_ready()
    plan = matches.plan_match(sides[0], sides[1], games, seed, test, starts)
    _mention_empty_board(sides, openings)
    _mention_rounding(games)
    mention_slow_proofs(sides)
    with runner_for([plan], address) as runner, progress_bar("games", plan.games) as advance:
        played = matches.play_match(plan, runner=runner, advance=advance)
    with failures_last() as saving:
        reply = matches.summarise(played, test)
        with saving():
            reply.new_best = keep_match(league, plan, played)
        if records:
            with saving():
                write_atomically(records, matches.records_as_lines(played))
        if json:
            print(as_json(reply))
        else:
            _print_match(reply)
            say_new_best(reply.new_best)


def tournament(
    *agents: Annotated[str, Parameter(help=TOURNAMENT_AGENTS)],
    rules: RulesFlag = None,
    entrants: Switch = False,
    games: int | None = None,
    seed: int = 0,
    openings: OpeningsFlag = None,
    report: Path | None = None,
    records: Path | None = None,
    move_time: MoveTime = None,
    spare_time: SpareTime = None,
    address: Address = None,
    json: Json = False,
    options: LeagueOptions = DEFAULT_LEAGUE,
) -> None:
    """Play everyone against everyone, and rate them. Stored matches aren't played again.

    Parameters
    ----------
    entrants
        Each name's latest entrant and random, with any agents that are named, and no other member.
    games
        For each two agents; 200 by default.
    seed
        Another seed gives other games, which add to the stored ones.
    report
        Write one self-contained HTML page to this file.
    records
        Write each of its games to this file, as JSON Lines, the stored ones too.
    """
    from c4league.accuracy.starts import read_openings
    from c4league.arena.match import records_as_lines
    from c4league.arena.spread import runner_for
    from c4league.arena.tournament import Tournament, everyone
    from c4league.game.rules import rules_if_given
    from c4league.names.given import on_clock
    from c4league.names.patterns import expanded

    require_clock(move_time, spare_time)
    league = options.open_for_writing()
    names = expanded(agents, league, rules_if_given(rules))
    wanted = options.implied_rules(names, rules)
    field = [options.resolve(name, rules=wanted) for name in names]
    if entrants and not league.entrants(wanted):
        raise BadRequest(f"the league has no entrants for {wanted}; c4league enter adds them")
    if entrants or not field:
        field += everyone(league, wanted, with_members=not entrants)
    field = [on_clock(agent, move_time, spare_time) for agent in field]
    _require_outputs({"--report": report, "--records": records}, league, field, openings)
    event = Tournament(league, wanted, field, games, seed, read_openings(openings, wanted))
    _mention_empty_board(event.agents, openings)
    _mention_rounding(games)
    mention_slow_proofs(field)
    remaining, lines = event.remaining, dict[tuple[str, str], bytes]()
    total, has_bots = sum(plan.games for plan in remaining), any(p.has_bot for p in remaining)

    def note(played: "Match") -> None:
        lines[played.a.name, played.b.name] = records_as_lines(played).encode()

    with failures_last() as saving:
        try:
            with (
                runner_for(remaining, address) as run,
                progress_bar("games", total, has_bots) as bar,
            ):
                reply = event.play(run, bar, saving, note if records else None)
        except BaseException as error:
            with contextlib.redirect_stdout(sys.stderr):
                say_new_best(event.new_best)
                if isinstance(error, KeyboardInterrupt) and any(p.storable for p in remaining):
                    say("Stopped. The same command goes on from the matches that are stored.")
            raise
        if records:
            with saving():
                write_atomically(records, (lines[names] for names in sorted(lines)))
        if report:
            from c4league.reports.pages import tournament_page

            with saving():
                write_atomically(report, tournament_page(reply, event.agents))
        if json:
            print(as_json(reply))
        else:
            _print_tournament(reply)
            say_new_best(reply.new_best)


def _require_outputs(
    outputs: dict[str, Path | None],
    league: "League",
    agents: "list[AgentSpec]",
    openings: str | None,
) -> None:
    inputs = [*filter(Path.is_dir, league.entries())]
    inputs += [absolute(openings)] if openings not in (None, "random", "none") and openings else []
    given = {flag: path for flag, path in outputs.items() if path}
    for flag, path in given.items():
        require_output(path, flag, inputs, agents)
    files = [absolute(path) for path in given.values() if not is_stream(path)]
    if len(set(files)) < len(files):
        raise BadRequest(f"{' and '.join(given)} name the same file")


def _mention_empty_board(agents: Iterable["AgentSpec"], openings: str | None) -> None:
    """With `--openings`, no bot is tried: only an entrant is known to need the empty board."""
    from c4league.bots.memory import KEEPS_ITS_GAME

    known = (each for each in agents if openings is None or each.storable)
    for name in dict.fromkeys(each.name for each in known if each.needs_empty_board):
        if openings is None:
            then = "its games start from the empty board, as on Kaggle"
        elif openings.lower() != "none":
            then = "it may go wrong after an opening, and these games of its aren't stored"
        else:
            continue
        print(f"{name} {KEEPS_ITS_GAME}, so {then}.", file=sys.stderr)


def _mention_rounding(games: int | None) -> None:
    if games and games % 2:
        note = f"Rounded {games} games up to {games + 1}: each opening is played from both seats."
        print(note, file=sys.stderr)


def _print_match(reply: "MatchReply") -> None:
    from c4league.league.listing import interval

    say(f"{reply.a} against {reply.b}: {reply.games:,} games, {reply.distinct_games:,} distinct")
    seats = {"moving first": reply.as_first, "moving second": reply.as_second, "all": reply}
    print_table(
        [reply.a, "wins", "draws", "losses"],
        (
            [seat, *(str(getattr(t, n)) for n in ("wins", "draws", "losses"))]
            for seat, t in seats.items()
        ),
    )
    elo = {
        None: f"{round(reply.elo):+} (95%: {interval(reply.elo_low, reply.elo_high)})",
        "lower": f"at least {round(reply.elo_low):+} (a sweep gives only a bound)",
        "upper": f"at most {round(reply.elo_high):+} (a sweep gives only a bound)",
    }[reply.bound]
    say(f"Score {reply.score:.1%}, Elo {elo}")
    if reply.openings != "random" and reply.distinct_games < reply.games:
        say("A game that repeats counts once toward that interval.")
    for name, count in ((reply.a, reply.forfeits.a), (reply.b, reply.forfeits.b)):
        if count:
            say(f"{name} forfeited {count:,} of these games; --records gives the causes.")
    if test := reply.sprt:
        meaning = {
            "H1": f"H1 accepted, the difference is nearer {test.elo1:g} Elo or above",
            "H0": f"H0 accepted, the difference is nearer {test.elo0:g} Elo or below",
            "undecided": "undecided when the games ran out, or kept repeating",
        }[test.verdict]
        say(f"SPRT: {meaning} (LLR {test.llr:.2f}, bounds ±{test.upper_bound:.2f})")


def _print_tournament(reply: "TournamentReply") -> None:
    from c4league.arena.cycles import cycle_in_words
    from c4league.arena.tournament import lead_in_words
    from c4league.league.listing import interval

    for group in sorted({standing.group for standing in reply.ratings}):
        if group:
            say("No games link this group to random. Its Elo counts from its own mean.")
        print_table(
            ["agent", "Elo", "95% interval", "games", "alpha-rank"],
            (
                [
                    standing.agent,
                    str(round(standing.elo)),
                    interval(standing.elo_low, standing.elo_high, standing.elo_bound),
                    f"{standing.games:,}",
                    "-" if standing.alpha_rank is None else f"{standing.alpha_rank:.2f}",
                ]
                for standing in reply.ratings
                if standing.group == group
            ),
        )
    if reply.lead:
        say(lead_in_words(reply.lead))
    for cycle in reply.cycles:
        say(f"Cycle: {cycle_in_words(cycle)}")
    for name, count in reply.forfeits.items():
        say(f"{name} forfeited {count:,} of its games.")
    if reply.left_out:
        say(f"Left out, for not loading: {', '.join(reply.left_out)}.")
    say(f"{reply.games_played:,} new games played." + ("" if reply.cycles else " No cycles."))
