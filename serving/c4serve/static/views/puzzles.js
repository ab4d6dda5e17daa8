// Puzzles: find the only move that wins, and then win against the best defence.

import { ServiceError, call, pause } from "../common/api.js";
import { $ } from "../common/dom.js";
import { goToBoard, record } from "../common/navigation.js";
import { attempt } from "../common/notice.js";
import { roster } from "../common/roster.js";
import { newId, recall, remember } from "../common/storage.js";
import { SIDE_NAMES, USUAL, positionAfter } from "../game/rules.js";
import { Table, revealBoard } from "../game/table.js";
import { hintFor } from "../game/verdicts.js";
import { Analysis } from "./analysis.js";
import { freshPuzzle, isTried, settle, streak } from "./streak.js";

const REPLY_AFTER_MS = 550;
const SOLVE_SECONDS = 3;

export class Puzzles extends Table {
  evaluationSetting = null;
  #verdicts = Promise.resolve(); // Settled once every move so far has been judged.

  /**
   * `puzzle` is the service's reply, once it has come. `plan` is the whole game with best play from
   * here, and `winsIn` the moves that the person still needs, where those are known. `refuted` says
   * what was wrong with their last try, and `counted` that this go has changed the streak.
   */
  static stateFrom({ seed, difficulty = seed === undefined ? recall("difficulty", 1) : undefined }) {
    return { id: newId(), line: "", ply: 0, seed, difficulty, puzzle: null, plan: "", winsIn: null, refuted: "", clean: true, counted: false };
  }

  constructor(state) {
    super(state);
    $("difficulties").addEventListener("change", ({ target }) => {
      remember("difficulty", Number(target.value));
      this.#next(Number(target.value));
      revealBoard();
    });
  }

  /** Whichever board is chosen for the other views. */
  get rules() {
    return USUAL;
  }

  get link() {
    const { seed, difficulty } = this.state;
    return { view: "puzzle", ...(seed !== undefined && { seed }), ...(difficulty && { difficulty }) };
  }

  get canDrop() {
    return !this.position.over && this.position.toMove === this.state.puzzle?.to_move;
  }

  get busy() {
    return !this.position.over && !this.canDrop;
  }

  get status() {
    const { puzzle, ply, winsIn, refuted, clean, counted } = this.state;
    if (!puzzle) return "Finding a puzzle…";
    const repeat = isTried(puzzle) && !counted ? " You have tried this one before, so it doesn't count." : "";
    if (this.position.over) return (clean ? "Solved!" : "Solved, with help.") + repeat;
    if (!this.canDrop) return `You played column ${this.moves.at(-1)}…`;
    if (refuted) return `${refuted} Try again.`;
    if (ply === puzzle.moves.length) return `${SIDE_NAMES[puzzle.to_move]} to play and win in ${winsIn}. Only one move does.${repeat}`;
    return `Right. ${this.tell(SIDE_NAMES[3 - puzzle.to_move])}${winsIn ? `Win in ${winsIn}.` : "Keep the win."}`;
  }

  get actions() {
    const { puzzle, difficulty, ply } = this.state;
    const middle = this.position.over
      ? { analyse: () => goToBoard(USUAL, "analysis", { ...Analysis.stateFrom({ moves: this.moves, opening: puzzle.moves.length }), ply: puzzle.moves.length }) }
      : { reveal: this.canDrop && (() => this.#reveal()) };
    return {
      restart: ply > puzzle?.moves.length && (() => this.change({ ...startOf(puzzle), ...(this.position.over && { counted: false }) })),
      ...middle,
      "next-puzzle": () => this.#next(difficulty),
    };
  }

  drawPanel() {
    const { puzzle, difficulty } = this.state;
    const { now, best } = streak();
    for (const input of $("difficulties").elements) input.checked = Number(input.value) === difficulty;
    [$("streak").textContent, $("best-streak").textContent] = [now, best];
    $("puzzle-board").textContent = roster.rules === USUAL ? "" : `There are puzzles only for ${USUAL}. The other views are still on ${roster.rules}.`;
    $("about-puzzle").textContent = puzzle ? `Puzzle ${puzzle.seed}. Levels from ${puzzle.found_by} up usually find its first move.` : "";
  }

  play(column) {
    const { state } = this;
    if (positionAfter(USUAL, this.moves + column).winner) this.#verdicts.then(() => this.#settle(state, true));
    this.change({ ...this.after(column), refuted: "" });
  }

  async proceed(signal) {
    if (!this.busy) return;
    const changes = await (this.state.puzzle ? this.#answer(signal) : attempt(() => this.#fetch(signal), signal));
    if (signal.aborted) return;
    if (!changes) return this.say("There is no puzzle to show.");
    Object.assign(this.state, changes);
    this.update();
  }

  async #fetch(signal) {
    const { view, ...wanted } = this.link;
    const ask = (fields) => call(`puzzle?${new URLSearchParams(fields)}`, { signal });
    const puzzle = await ("seed" in wanted ? ask(wanted) : freshPuzzle(wanted.difficulty, ask));
    return { puzzle, seed: puzzle.seed, difficulty: puzzle.difficulty, ...startOf(puzzle) };
  }

  /** The defence's move; or the person's is taken back, if it no longer wins. */
  async #answer(signal) {
    const { moves } = this;
    const verdict = this.#judge(this.state, moves);
    this.#verdicts = Promise.allSettled([this.#verdicts, verdict]);
    const [defence] = await Promise.all([verdict, attempt(() => pause(REPLY_AFTER_MS, signal), signal)]);
    if (!defence) return undefined;
    const { outcome, line, ends_in } = defence;
    if (outcome === "loss") return { ...this.after(line[0]), plan: moves + line, winsIn: ends_in };
    const other = SIDE_NAMES[positionAfter(USUAL, moves).toMove];
    const answer = line ? `: ${other} answers in column ${line[0]}` : "";
    const refuted = `Column ${moves.at(-1)} ${outcome === "draw" ? "only draws" : "loses"}${answer}.`;
    return { line: moves.slice(0, -1), ply: moves.length - 1, refuted };
  }

  /** Nothing aborts this, or Restart and "Next puzzle" would hide a wrong move from the streak. */
  async #judge(state, moves) {
    const { plan, winsIn } = state;
    if (plan.length > moves.length && plan.startsWith(moves)) {
      return { outcome: "loss", line: plan.slice(moves.length), ends_in: winsIn && winsIn - 1 };
    }
    const defence = await attempt(() => defenceAfter(moves));
    if (defence && defence.outcome !== "loss") this.#settle(state, false);
    return defence;
  }

  async #reveal() {
    const { moves, signal } = this;
    this.#settle(this.state, false);
    this.say("Looking for the move…", { busy: true });
    const planned = Number(this.state.plan[moves.length]);
    const hint = planned ? { column: planned, proven: true } : await attempt(() => hintFor(USUAL, moves, signal), signal);
    if (hint && !signal.aborted) this.say(hint.proven ? `Column ${hint.column} wins.` : hint.text, { marks: { suggested: hint.column } });
  }

  /** The person may have gone on to another puzzle, so `state` needn't be the present one. */
  #settle(state, solved) {
    state.clean &&= solved;
    if (settle(state.puzzle, solved)) state.counted = true;
    record();
    this.draw();
  }

  #next(difficulty) {
    this.branch(Puzzles.stateFrom({ difficulty }));
  }
}

async function defenceAfter(moves) {
  const solved = await call("solve", { body: { rules: USUAL, moves, columns: false, scores: true, seconds: SOLVE_SECONDS } });
  if (!solved.line && [null, "loss"].includes(solved.outcome)) throw new ServiceError("The solver needs more time.", 503);
  return solved.line_is_exact ? solved : { ...solved, line: solved.line?.[0] ?? "" };
}

const startOf = ({ moves, line, wins_in }) => ({ line: moves, ply: moves.length, plan: moves + line, winsIn: wins_in, refuted: "" });
