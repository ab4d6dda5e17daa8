// A game's review: its lessons, each shown on the board, and stepping through its moves.

import { call } from "../common/api.js";
import { $, element, setText } from "../common/dom.js";
import { hasMember } from "../common/roster.js";
import { drawGraph } from "./graph.js";
import { SIDE_NAMES, positionAfter, sideAt } from "./rules.js";

const SEVERITIES = { mistake: "a mistake", blunder: "a blunder", inaccuracy: "an inaccuracy", doubt: "probably a mistake" };
const ROLES = {
  turning: { badge: "decided the game", sentence: "This move decided the game: it was the last to change the result." },
  hastening: { badge: "made the loss quicker", sentence: "This move didn't change the result, but made the loss quicker." },
};

let listed = null; // The review whose lessons are in the panel.

export class Review {
  #rules;
  #onStep;
  #moves = null;
  #isOwn;

  /** It begins after the `opening` moves, which nobody here chose. */
  constructor(rules, line, opening, isOwn, onStep) {
    this.#rules = rules;
    this.line = line;
    this.#isOwn = isOwn;
    this.opening = opening;
    this.step = line.length; // The board shows this many moves, and the words are about the last.
    this.#onStep = onStep;
  }

  get loading() {
    return this.#moves === null;
  }

  async load(signal) {
    const analyse = (agent) => call("analysis", { body: { rules: this.#rules, moves: this.line, agent, ...(this.opening && { opening: this.opening }) }, signal });
    const reply = await analyse("perfect").catch((error) => {
      if (!["over_limit", "overloaded"].includes(error.code) || !hasMember(this.#rules)) throw error;
      return analyse("best"); // The solver had no time at all.
    });
    const roles = { [reply.turning_move]: "turning", [reply.hastening_move]: "hastening" };
    const described = (move, ply) => {
      const [number, side, own] = [ply + 1, sideAt(ply), this.#isOwn(ply)];
      return { ...move, number, side, own, role: roles[number], lesson: move.lesson ?? doubtAbout(move) };
    };
    this.#moves = reply.moves.map(described).slice(this.opening);
    const [first] = this.#groups.map(([, moves]) => moves).filter((moves) => moves.length);
    this.step = (first?.find(({ number }) => number === reply.deciding_move) ?? first?.[0])?.number ?? this.step;
  }

  goTo(step) {
    if (this.loading) return;
    this.step = Math.max(this.opening, Math.min(step, this.line.length));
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
    if (!this.#move) return this.opening ? "The position that the game began from." : "The start of the game.";
    const { number, side, own, column, lesson } = this.#move;
    const played = `Move ${number}: ${own ? "you" : SIDE_NAMES[side]} played column ${column}`;
    return `${played}${lesson ? `, ${SEVERITIES[lesson.severity]}` : ""}.`;
  }

  get marks() {
    if (!this.#move?.lesson) return {};
    const { better_column, cells, threats } = this.#move.lesson;
    return { suggested: better_column, cells, threats, ghosts: this.#ghosts, undone: this.#showsInstead };
  }

  draw() {
    if (listed !== this) this.#list();
    listed = this;
    for (const button of $("lessons").querySelectorAll("button")) {
      button.setAttribute("aria-current", Number(button.value) === this.step);
    }
    Object.assign($("step"), { min: this.opening, max: this.line.length, value: this.step, oninput: ({ target }) => this.goTo(Number(target.value)) });
    drawGraph(this.#moves, this.step, (step) => this.goTo(step));
    setText($("lesson"), this.#explanation);
    $("lesson").dataset.severity = this.#move?.lesson?.severity ?? "";
    this.#drawKey();
  }

  /** The moves that weren't proven in time. */
  get #unproven() {
    return this.#moves.filter(({ estimate }) => estimate);
  }

  get #basis() {
    const [unproven, all] = [this.#unproven.length, this.#moves.length];
    const terms = "A mistake changes the outcome; a blunder loses much sooner or misses a short win; an inaccuracy is the worst move of a loser who made neither.";
    if (!unproven) return `All of it is proven. ${terms}`;
    if (!hasMember(this.#rules)) return `The solver had no time for ${unproven} of the ${all} moves, and this board has no member to give an estimate. ${terms}`;
    if (!this.#moves.some((move) => move.outcome_after)) return "The solver had no time for this game, so all of this is only the network's estimate.";
    return `The solver had no time for ${unproven} of the ${all} moves. There the graph's dashed line and “${SEVERITIES.doubt}” are only the network's estimate. ${terms}`;
  }

  get #move() {
    return this.#moves[this.step - 1 - this.opening];
  }

  /** Whether the lesson's line takes the place of the move, and doesn't follow it. */
  get #showsInstead() {
    const { lesson, column } = this.#move;
    return lesson.cells.length > 0 && Number(lesson.line[0]) !== column;
  }

  /** The moves of the lesson's line that aren't on the board, by square. */
  get #ghosts() {
    const { lesson } = this.#move;
    const before = this.line.slice(0, this.step - 1);
    const played = this.#showsInstead ? 0 : 1;
    const line = lesson.cells.length ? lesson.line : ""; // A line that ends in no plain win would only crowd the board.
    const ghost = (_, index) => {
      const { last, toMove } = positionAfter(this.#rules, before + line.slice(0, played + index + 1));
      return [last, { side: 3 - toMove, number: index + 1 }];
    };
    return Object.fromEntries([...line.slice(played)].map(ghost));
  }

  get #explanation() {
    if (!this.#move) return "Step through the game with the buttons or the arrow keys.";
    const { lesson, role, side, outcome_after, value_after } = this.#move;
    if (lesson) return [ROLES[role]?.sentence, lesson.reason].filter(Boolean).join(" ");
    const { over, winner } = positionAfter(this.#rules, this.shown);
    if (over) return winner ? `${SIDE_NAMES[winner]} has ${this.#rules.lineName} in a row.` : "The board is full: a draw.";
    if (!outcome_after) return value_after === null ? "Nothing was proven about it in time." : "By the network's estimate, nothing is wrong with it.";
    if (outcome_after === "draw") return "With best play it is a draw.";
    return `With best play ${SIDE_NAMES[outcome_after === "win" ? side : 3 - side]} wins from here.`;
  }

  /** Titles, each with its moves that have a lesson: first the person's, and then the loser's. */
  get #groups() {
    const titleOf = ({ own, side }) => (own ? "Your moves" : `${SIDE_NAMES[side]}'s moves`);
    const sides = positionAfter(this.#rules, this.line).winner === 1 ? [2, 1] : [1, 2];
    return [{ own: true }, ...sides.map((side) => ({ side }))]
      .map((group) => [titleOf(group), this.#moves.filter((move) => titleOf(move) === titleOf(group))])
      .filter(([, moves]) => moves.length)
      .map(([title, moves]) => [title, moves.filter(({ lesson }) => lesson)]);
  }

  get #summary() {
    const { winner } = positionAfter(this.#rules, this.line);
    const [turning, hastening] = Object.keys(ROLES).map((role) => this.#moves.find((move) => move.role === role));
    const since = this.opening ? "there" : "the start";
    const unchanged = !this.#unproven.length && winner && `No move changed the result: ${SIDE_NAMES[winner]} had a forced win from ${since}.`;
    return [
      this.opening && `The review begins after move ${this.opening}, since the moves until then only set up the position.`,
      turning ? `Move ${turning.number} was the last to change the result.` : unchanged,
      hastening && `Move ${hastening.number} made the loss quicker.`,
    ].filter(Boolean).join(" ");
  }

  /** What each mark on the board means. */
  #drawKey() {
    const { suggested, cells = [], threats = [], ghosts = {}, undone } = this.marks;
    const meanings = {
      better: suggested && "better column",
      "in-four": cells.length && `part of a ${this.#rules.lineName}`,
      threat: threats.length && "completes it",
      numbered: Object.keys(ghosts).length && (undone ? "play in place of the faded disc" : "what can follow"),
    };
    const item = ([kind, meaning]) => element("li", {}, element("span", { class: `key-${kind}`, "aria-hidden": "true" }), meaning);
    $("marks").replaceChildren(...Object.entries(meanings).filter(([, meaning]) => meaning).map(item));
  }

  #list() {
    const item = ({ number, column, lesson, role }) =>
      element(
        "button",
        { type: "button", value: number, "data-severity": lesson.severity, click: () => this.goTo(number) },
        element("strong", {}, `Move ${number}, column ${column}: ${SEVERITIES[lesson.severity]} `),
        role && element("span", { class: "badge" }, `${ROLES[role].badge} `),
        element("small", {}, lesson.reason),
      );
    const groups = this.#groups.flatMap(([title, moves]) => [
      element("h3", {}, title),
      moves.length
        ? element("ul", { "aria-label": title }, ...moves.map((move) => element("li", {}, item(move))))
        : element("p", { class: "quiet" }, this.#unproven.length ? "No mistakes or blunders were found." : "No mistakes or blunders."),
    ]);
    $("lessons").replaceChildren(...groups);
    $("review-summary").textContent = this.#summary;
    $("review-basis").textContent = this.#basis;
  }
}

function doubtAbout({ mistake, best_column }) {
  const reason = `By the network's estimate, column ${best_column} was better.`;
  return mistake ? { severity: "doubt", reason, better_column: best_column, cells: [], threats: [], line: "" } : null;
}
