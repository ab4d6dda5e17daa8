"""`match` and `tournament`."""

import contextlib
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from cyclopts import Parameter

from c4league.commands.options import (
    DEFAULT_LEAGUE,
    Address,
    Json,
    LeagueOptions,
    MoveTime,
    RulesFlag,
)
from c4league.commands.output import (
    mention_slow_proofs,
    print_table,
    progress_bar,
    say,
    say_new_best,
)
from c4league.commands.saving import failures_last, require_output
from c4league.runtime.files import write_atomically
from c4league.runtime.printable import as_json

if TYPE_CHECKING:
    from c4league.arena.schemas import MatchReply, TournamentReply

TOURNAMENT_AGENTS = (
    "As in a match, or a pattern such as mine-v*. By default, every member, and random."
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
    records: Path | None = None,
    move_time: MoveTime = None,
    address: Address = None,
    json: Json = False,
    options: LeagueOptions = DEFAULT_LEAGUE,
) -> None:
    """Play A against B, and report the Elo difference with its 95% interval.

    Parameters
    ----------
    a
        An agent: ID@N, ID@200ms, best, perfect, random, negamax-D, mcts-N, a member's folder, a
        Kaggle bot's FILE.py or FILE.py:FUNCTION, or the http:// address of a ConnectX agent.
    b
        Its opponent.
    games
        200 by default. With --sprt, the most to play.
    seed
        The same seed gives the same games on the same kind of processor.
    sprt
        Stop as soon as the games tell whether A is stronger by LO or by HI Elo.
    records
        Write every game to this file, as JSON Lines.
    """
    from c4league.arena import match as matches
    from c4league.arena.ladder import keep_match
    from c4league.arena.spread import runner_for
    from c4league.arena.statistics import Sprt

    league = options.open_for_writing()
    test = Sprt(*sprt) if sprt else None
    wanted = options.implied_rules([a, b], rules)
    sides = options.resolve(a, move_time, wanted), options.resolve(b, move_time, wanted)
    plan = matches.plan_match(*sides, games, seed, test)
    if records:
        require_output(records, "--records", filter(Path.is_dir, league.entries()), sides)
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
    games: int | None = None,
    seed: int = 0,
    report: Path | None = None,
    move_time: MoveTime = None,
    address: Address = None,
    json: Json = False,
    options: LeagueOptions = DEFAULT_LEAGUE,
) -> None:
    """Play everyone against everyone, and rate them. Stored matches aren't played again.

    Parameters
    ----------
    games
        For each two agents; 200 by default.
    seed
        Another seed gives other games, which add to the stored ones.
    report
        Write one self-contained HTML page to this file.
    """
    from c4league.arena.spread import runner_for
    from c4league.arena.tournament import Tournament
    from c4league.game.rules import rules_if_given
    from c4league.names.patterns import expanded

    league = options.open_for_writing()
    names = expanded(agents, league, rules_if_given(rules))
    wanted = options.implied_rules(names, rules)
    entrants = [options.resolve(name, move_time, wanted) for name in names]
    event = Tournament(league, wanted, entrants, games, seed)
    if report:
        require_output(report, "--report", filter(Path.is_dir, league.entries()), entrants)
    _mention_rounding(games)
    mention_slow_proofs(entrants)
    total = sum(plan.games for plan in event.remaining)
    with failures_last() as saving:
        try:
            with runner_for(event.remaining, address) as run, progress_bar("games", total) as bar:
                reply = event.play(run, bar, saving)
        except BaseException:
            with contextlib.redirect_stdout(sys.stderr):
                say_new_best(event.new_best)
            raise
        if report:
            from c4league.reports.pages import tournament_page

            with saving():
                write_atomically(report, tournament_page(reply, event.agents))
        if json:
            print(as_json(reply))
        else:
            _print_tournament(reply)
            say_new_best(reply.new_best)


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
    for name, count in ((reply.a, reply.forfeits.a), (reply.b, reply.forfeits.b)):
        if count:
            say(f"{name} forfeited {count:,} of these games; --records gives the causes.")
    if test := reply.sprt:
        meaning = {
            "H1": f"H1 accepted, the difference is nearer {test.elo1:g} Elo or above",
            "H0": f"H0 accepted, the difference is nearer {test.elo0:g} Elo or below",
            "undecided": "undecided when the games ran out",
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
    say(f"{reply.games_played:,} new games played." + ("" if reply.cycles else " No cycles."))
