// A game's review: its lessons, each shown on the board, and stepping through its moves.

import { call } from "../common/api.js";
import { $, element, setText } from "../common/dom.js";
import { drawGraph } from "./graph.js";
import { SIDE_NAMES, positionAfter, sideAt } from "./rules.js";

const SEVERITIES = { mistake: "a mistake", blunder: "a blunder", inaccuracy: "an inaccuracy", doubt: "probably a mistake" };

let listed = null; // The review whose lessons are in the panel.

export class Review {
  #onStep;
  #moves = null;
  #decidingMove = null;
  #proven = true;

  /** `ownSide` is the person's, if they had one. The first `opening` moves were random, and aren't judged. */
  constructor(line, { ownSide = null, opening = 0 }, onStep) {
    this.line = line;
    this.ownSide = ownSide;
    this.opening = opening;
    this.step = line.length; // The board shows this many moves, and the words are about the last.
    this.#onStep = onStep;
  }

  get loading() {
    return this.#moves === null;
  }

  async load(signal) {
    const analyse = (agent) => call("analysis", { body: { moves: this.line, agent, ...(this.opening && { opening: this.opening }) }, signal });
    const reply = await analyse("perfect").catch((error) => {
      if (error.status !== 422) throw error;
      return analyse("best"); // The solver ran out of time.
    });
    this.#proven = reply.moves.every((move) => move.outcome_before);
    this.#moves = reply.moves.map((move, ply) => ({ ...move, number: ply + 1, side: sideAt(ply), lesson: move.lesson ?? doubtAbout(move) }));
    this.#decidingMove = reply.deciding_move;
    const [first] = this.#groups.map(([, moves]) => moves).filter((moves) => moves.length);
    this.step = (first?.find(({ number }) => number === this.#decidingMove) ?? first?.[0])?.number ?? this.step;
  }

  goTo(step) {
    if (this.loading) return;
    this.step = Math.max(0, Math.min(step, this.line.length));
    this.#onStep();
  }

  get shown() {
    return this.line.slice(0, this.step);
  }

  get mover() {
    return this.#move?.side;
  }

  get status() {
    if (this.loading) return "Reviewing the game…";
    if (!this.#move) return "The start of the game.";
    const { number, side, column, lesson } = this.#move;
    const played = `Move ${number}: ${side === this.ownSide ? "you" : SIDE_NAMES[side]} played column ${column}`;
    return `${played}${lesson ? `, ${SEVERITIES[lesson.severity]}` : ""}.`;
  }

  get marks() {
    const lesson = this.#move?.lesson;
    return lesson ? { suggested: lesson.better_column, cells: lesson.cells, threats: lesson.threats, ghosts: this.#ghosts } : {};
  }

  draw() {
    if (listed !== this) this.#list();
    listed = this;
    for (const button of $("lessons").querySelectorAll("button")) {
      button.setAttribute("aria-current", Number(button.value) === this.step);
    }
    Object.assign($("step"), { max: this.line.length, value: this.step, oninput: ({ target }) => this.goTo(Number(target.value)) });
    drawGraph(this.#moves, this.step, this.#decidingMove, (step) => this.goTo(step));
    setText($("lesson"), this.#explanation);
    $("lesson").dataset.severity = this.#move?.lesson?.severity ?? "";
  }

  get #move() {
    return this.#moves[this.step - 1];
  }

  /** The moves of the lesson's line that aren't on the board, by square. */
  get #ghosts() {
    const { lesson, column } = this.#move;
    const before = this.line.slice(0, this.step - 1);
    const played = Number(lesson.line[0]) === column ? 1 : 0;
    const line = lesson.cells.length ? lesson.line : ""; // A line that ends in no plain four would only crowd the board.
    const ghost = (_, index) => {
      const { last, toMove } = positionAfter(before + line.slice(0, played + index + 1));
      return [last, { side: 3 - toMove, number: index + 1 }];
    };
    return Object.fromEntries([...line.slice(played)].map(ghost));
  }

  get #explanation() {
    if (!this.#move) return "Step through the game with the buttons or the arrow keys.";
    const { lesson, number, side, outcome_after, column } = this.#move;
    if (lesson) {
      const instead = lesson.line && Number(lesson.line[0]) !== column;
      const decided = number === this.#decidingMove && "This move decided the game.";
      const numbered = Object.keys(this.#ghosts).length > 1 && `The numbers show what ${instead ? "would have followed" : "can follow"}.`;
      return [decided, lesson.reason, numbered].filter(Boolean).join(" ");
    }
    const { over, winner } = positionAfter(this.shown);
    if (over) return winner ? `${SIDE_NAMES[winner]} has four in a row.` : "The board is full: a draw.";
    if (!outcome_after) return "The network sees nothing wrong with it.";
    if (outcome_after === "draw") return "With best play it is a draw.";
    return `With best play ${SIDE_NAMES[outcome_after === "win" ? side : 3 - side]} wins from here.`;
  }

  /** Each side's title and moves with a lesson: first the person's, or else the loser's. */
  get #groups() {
    const first = this.ownSide ?? (positionAfter(this.line).winner === 1 ? 2 : 1);
    return [first, 3 - first].map((side) => [
      side === this.ownSide ? "Your moves" : `${SIDE_NAMES[side]}'s moves`,
      this.#moves.filter((move) => move.side === side && move.lesson),
    ]);
  }

  #list() {
    const item = ({ number, column, lesson }) =>
      element(
        "button",
        { type: "button", value: number, "data-severity": lesson.severity, click: () => this.goTo(number) },
        element("strong", {}, `Move ${number}, column ${column}: ${SEVERITIES[lesson.severity]} `),
        number === this.#decidingMove && element("span", { class: "badge" }, "decided the game "),
        element("small", {}, lesson.reason),
      );
    const groups = this.#groups.flatMap(([title, moves]) => [
      element("h3", {}, title),
      moves.length
        ? element("ul", { "aria-label": title }, ...moves.map((move) => element("li", {}, item(move))))
        : element("p", { class: "quiet" }, "No mistakes or blunders."),
    ]);
    $("lessons").replaceChildren(...groups);
    $("review-basis").textContent = this.#proven
      ? "All of it is proven. A mistake changes the outcome; a blunder loses much sooner or misses a short win."
      : "The solver had no time for this game, so all of this is only the network's estimate.";
  }
}

function doubtAbout({ mistake, best_column }) {
  const reason = `By the network's estimate, column ${best_column} was better.`;
  return mistake ? { severity: "doubt", reason, better_column: best_column, cells: [], threats: [], line: "" } : null;
}
