"""A game against an agent in the terminal."""

import io
import sys

from c4league.agents.player import Player
from c4league.coach.estimates import Estimator
from c4league.coach.review import prospect
from c4league.commands.drawing import DISCS, print_board
from c4league.commands.output import say
from c4league.errors import Forfeit, LeagueError, quoted
from c4league.game.position import Position
from c4league.names.levels import has_perfect
from c4league.runtime.stopping import OutOfTime, within
from c4league.solver.lending import borrowed_solver
from c4league.solver.proofs import Question

HINT_SECONDS = 3  # For a proof, on a board where one may never end.
_COMMANDS = {"u": "undo", "h": "hint", "q": "quit", "exit": "quit"}


class TerminalGame:
    def __init__(self, opponent: Player, side: int, estimator: Estimator) -> None:
        self._opponent, self._side, self._estimator = opponent, side, estimator
        self._position = Position(rules := opponent.rules)
        self._choices = f"a column from 1 to {rules.columns}, u to undo, h for a hint, or q to quit"

    def play(self) -> None:
        if isinstance(sys.stdin, io.TextIOWrapper):
            sys.stdin.reconfigure(errors="replace")  # A stray byte is one more wrong entry.
        say(f"You are {DISCS[self._side][0]}, against {self._opponent.name}. Type {self._choices}.")
        if (rules := self._position.rules).in_a_row != 4:  # The drawing shows the rest.
            say(f"It takes {rules.line_name} in a row to win.")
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
        elif len(entry) != 1 or entry not in "123456789"[: self._position.rules.columns]:
            answer = f"{quoted(entry)} isn't a move. Type {self._choices}."
        elif int(entry) - 1 not in self._position.legal_actions:
            answer = f"Column {entry} is full."
        else:
            self._position = self._position.after(entry)
            return True
        say(answer)
        return False

    def _hint(self) -> str:
        try:
            try:
                return self._proven_hint()
            except OutOfTime:
                return self._estimated_hint()
        except LeagueError as error:
            return f"No hint: {error.message}."

    def _proven_hint(self) -> str:
        rules = self._position.rules
        with borrowed_solver(rules) as solver, within(None if has_perfect(rules) else HINT_SECONDS):
            question = Question(solver, self._position)
            column = question.hardest_move() + 1
            ends_in = prospect(question, outcome := question.outcome()).ends_in
        soon = f" in {ends_in}" if ends_in else ""
        verdicts = {1: f"It wins{soon}", 0: "It draws", -1: f"With best play you lose{soon}"}
        return f"Hint: column {column}. {verdicts[outcome]}."

    def _estimated_hint(self) -> str:
        if (helper := self._estimator()) is None:
            return "No hint: nothing was proven in time, and this board has no member to ask."
        (reply,) = helper.answer([self._position])
        return f"Hint: column {reply.column}. That is {helper.name}'s estimate, and no proof."
