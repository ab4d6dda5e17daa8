// Puzzles: find the only move that wins, and then win against the best defence.

import { ServiceError, call, pause } from "../common/api.js";
import { $ } from "../common/dom.js";
import { goTo } from "../common/navigation.js";
import { attempt } from "../common/notice.js";
import { addOnce, newId, recall, remember } from "../common/storage.js";
import { SIDE_NAMES, positionAfter } from "../game/rules.js";
import { Table, revealBoard } from "../game/table.js";
import { hintFor } from "../game/verdicts.js";
import { Analysis } from "./analysis.js";

const REPLY_AFTER_MS = 550;
const SOLVE_SECONDS = 3;

export class Puzzles extends Table {
  evaluationSetting = null;

  /**
   * `puzzle` is the service's reply, once it has come. `plan` is the whole game with best play from
   * here, and `winsIn` the moves that the person still needs, where those are known. `refuted` says
   * what was wrong with their last try.
   */
  static stateFrom({ seed, difficulty = seed === undefined ? recall("difficulty", 1) : undefined }) {
    return { id: newId(), line: "", ply: 0, seed, difficulty, puzzle: null, plan: "", winsIn: null, refuted: "", clean: true };
  }

  constructor(state) {
    super(state);
    $("difficulties").addEventListener("change", ({ target }) => {
      remember("difficulty", Number(target.value));
      this.#next(Number(target.value));
      revealBoard();
    });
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
    const { puzzle, ply, winsIn, refuted, clean } = this.state;
    if (!puzzle) return "Finding a puzzle…";
    if (this.position.over) return clean ? "Solved!" : "Solved, with help.";
    if (!this.canDrop) return `You played column ${this.moves.at(-1)}…`;
    if (refuted) return `${refuted} Try again.`;
    if (ply === puzzle.moves.length) return `${SIDE_NAMES[puzzle.to_move]} to play and win in ${winsIn}. Only one move does.`;
    return `Right. ${this.tell(SIDE_NAMES[3 - puzzle.to_move])}${winsIn ? `Win in ${winsIn}.` : "Keep the win."}`;
  }

  get actions() {
    const { puzzle, difficulty, ply } = this.state;
    const middle = this.position.over
      ? { analyse: () => goTo("analysis", { ...Analysis.stateFrom({ moves: this.moves }), ply: puzzle.moves.length }) }
      : { reveal: this.canDrop && (() => this.#reveal()) };
    return {
      restart: ply > puzzle?.moves.length && (() => this.change(startOf(puzzle))),
      ...middle,
      "next-puzzle": () => this.#next(difficulty),
    };
  }

  drawPanel() {
    const { puzzle, difficulty } = this.state;
    const { now, best } = recall("streak", { now: 0, best: 0 });
    for (const input of $("difficulties").elements) input.checked = Number(input.value) === difficulty;
    [$("streak").textContent, $("best-streak").textContent] = [now, best];
    $("about-puzzle").textContent = puzzle ? `Puzzle ${puzzle.seed}. Levels from ${puzzle.found_by} up usually find its first move.` : "";
  }

  play(column) {
    if (positionAfter(this.moves + column).winner) this.#settle(true);
    this.change({ ...this.after(column), refuted: "" });
  }

  async proceed(signal) {
    if (!this.busy) return;
    const work = this.state.puzzle ? () => this.#answer(signal) : () => this.#fetch(signal);
    const changes = await attempt(work, signal);
    if (signal.aborted) return;
    if (!changes) return this.say("There is no puzzle to show.");
    Object.assign(this.state, changes);
    if (changes.refuted) this.#settle(false);
    this.update();
  }

  async #fetch(signal) {
    const { view, ...wanted } = this.link;
    const puzzle = await call(`puzzle?${new URLSearchParams(wanted)}`, { signal });
    return { puzzle, seed: puzzle.seed, difficulty: puzzle.difficulty, ...startOf(puzzle) };
  }

  /** The defence's move; or the person's is taken back, if it no longer wins. */
  async #answer(signal) {
    const { moves } = this;
    const [{ outcome, line, ends_in }] = await Promise.all([this.#defence(signal), pause(REPLY_AFTER_MS, signal)]);
    if (outcome === "loss") return { ...this.after(line[0]), plan: moves + line, winsIn: ends_in };
    const refuted = `Column ${moves.at(-1)} ${outcome === "draw" ? "only draws" : "loses"}${line ? `, to column ${line[0]}` : ""}.`;
    return { line: moves.slice(0, -1), ply: moves.length - 1, refuted };
  }

  async #defence(signal) {
    const { moves } = this;
    const { plan, winsIn } = this.state;
    if (plan.length > moves.length && plan.startsWith(moves)) {
      return { outcome: "loss", line: plan.slice(moves.length), ends_in: winsIn && winsIn - 1 };
    }
    const solved = await call("solve", { body: { moves, columns: false, scores: true, seconds: SOLVE_SECONDS }, signal });
    if (!solved.line && [null, "loss"].includes(solved.outcome)) throw new ServiceError("The solver needs more time.", 503);
    return solved.line_is_exact ? solved : { ...solved, line: solved.line?.[0] ?? "" };
  }

  async #reveal() {
    const { moves, signal } = this;
    this.#settle(false);
    this.say("Looking for the move…", { busy: true });
    const column = Number(this.state.plan[moves.length]) || (await attempt(() => hintFor(moves, signal), signal))?.column;
    if (column && !signal.aborted) this.say(`Column ${column} wins.`, { marks: { suggested: column } });
  }

  /** Only the first go at a puzzle changes the streak. */
  #settle(solved) {
    this.state.clean &&= solved;
    if (!addOnce("puzzles", this.state.puzzle.moves)) return;
    const { now, best } = recall("streak", { now: 0, best: 0 });
    remember("streak", solved ? { now: now + 1, best: Math.max(best, now + 1) } : { now: 0, best });
  }

  #next(difficulty) {
    this.branch(Puzzles.stateFrom({ difficulty }));
  }
}

const startOf = ({ moves, line, wins_in }) => ({ line: moves, ply: moves.length, plan: moves + line, winsIn: wins_in, refuted: "" });
