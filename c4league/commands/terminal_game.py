"""A game against an agent in the terminal."""

import io
import sys

from c4league.agents.kinds import PerfectSpec
from c4league.agents.player import Player, load_player
from c4league.coach.review import prospect
from c4league.commands.drawing import DISCS, print_board
from c4league.commands.output import say
from c4league.errors import Forfeit, LeagueError, quoted
from c4league.game.position import Position
from c4league.solver.lending import borrowed_solver
from c4league.solver.proofs import Question

CHOICES = "a column from 1 to 7, u to undo, h for a hint, or q to quit"
_COMMANDS = {"u": "undo", "h": "hint", "q": "quit", "exit": "quit"}


class TerminalGame:
    def __init__(self, opponent: Player, side: int) -> None:
        self._opponent, self._side = opponent, side
        self._position = Position()

    def play(self) -> None:
        if isinstance(sys.stdin, io.TextIOWrapper):
            sys.stdin.reconfigure(errors="replace")  # A stray byte is one more wrong entry.
        say(f"You are {DISCS[self._side][0]}, against {self._opponent.name}. Type {CHOICES}.")
        try:
            while self._position.status == "playing":
                if self._position.to_move == self._side:
                    print_board(self._position)
                    while not self._take_entry():
                        pass
                else:
                    (reply,) = self._opponent.answer([self._position])
                    self._position = self._position.play(reply.action)
                    say(f"{self._opponent.name} plays column {reply.column}.")
        except Forfeit as forfeit:
            for line in forfeit.in_full.split("\n"):
                say(line)
            say("It forfeits the game. You win!")
        except (EOFError, KeyboardInterrupt):
            say("")
            say("The game is unfinished.")
        else:
            print_board(self._position)
            lost = self._position.to_move == self._side
            result = f"{self._opponent.name} wins." if lost else "You win!"
            say("It's a draw." if self._position.status == "draw" else result)
        say(f"Moves: {self._position.moves or 'none'}")

    def _take_entry(self) -> bool:
        """Whether it changed the position."""
        entry = input("Your move: ").strip().lower()
        command = _COMMANDS.get(entry, entry)
        if command == "quit":
            raise EOFError
        if command == "undo" and self._position.ply >= 2:
            self._position = self._position.so_far()[-3]  # Before the reply and the move.
            return True
        if command == "undo":
            answer = "There is nothing to undo."
        elif command == "hint":
            answer = self._hint()
        elif len(entry) != 1 or entry not in "1234567":
            answer = f"{quoted(entry)} isn't a move. Type {CHOICES}."
        elif int(entry) - 1 not in self._position.legal_actions:
            answer = f"Column {entry} is full."
        else:
            self._position = self._position.after(entry)
            return True
        say(answer)
        return False

    def _hint(self) -> str:
        try:
            (reply,) = load_player(PerfectSpec()).answer([self._position])
        except LeagueError as error:
            return f"No hint: {error.message}."
        with borrowed_solver() as solver:
            question = Question(solver, self._position)
            outcome, ends_in = prospect(question, question.outcome())
        soon = f" in {ends_in}" if ends_in else ""
        verdicts = {1: f"It wins{soon}", 0: "It draws", -1: f"With best play you lose{soon}"}
        return f"Hint: column {reply.column}. {verdicts[outcome]}."
