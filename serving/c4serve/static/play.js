// The game. Every change goes through `update`, which first aborts whatever was asked about the
// position before: a late reply can never land on the wrong board.

import { call } from "./api.js";
import { buildBoard, drawBoard, suggest } from "./board.js";
import { $ } from "./dom.js";
import { showEvaluation } from "./evaluation.js";
import { writeAddress } from "./link.js";
import { attempt, clearNotice, offersRetry } from "./notice.js";
import { Opponents } from "./opponents.js";
import { Review } from "./review.js";
import { SIDE_NAMES, positionAfter, sideAt } from "./rules.js";
import { addResult, recall, remember } from "./storage.js";

const REPLY_AFTER_MS = 450; // Lets the last disc land first.
const KEPT = " Your game is kept.";

export class Play {
  #asked = new AbortController();
  #undone = ""; // The moves that Redo would bring back.
  #review = null;
  #paused = false;

  /** `game` is { moves, agent, side, watching, scored }; `watching` is two agents or null. */
  constructor(game, levels, members) {
    this.game = game;
    this.opponents = new Opponents(levels, members, (agent) => {
      remember("agent", agent);
      // Once a game is over, a choice of opponent is for the next one.
      this.#change({ agent, watching: null, ...(this.#position.over && { moves: "", scored: false }) });
    });
    buildBoard((column) => this.#drop(column));
    this.#listen();
    this.update();
  }

  watch(first, second) {
    this.#newGame({ watching: [first, second] });
  }

  update() {
    this.#asked.abort();
    const { signal } = (this.#asked = new AbortController());
    const shown = this.game.moves.slice(0, this.#review?.step);
    writeAddress(this.game);
    this.#draw(shown);
    if ($("show-evaluation").checked) attempt(() => showEvaluation(shown, signal), KEPT);
    if (!this.#position.over && !this.#humanToMove && !this.#paused) {
      attempt(() => this.#askAgent(signal), KEPT);
    }
  }

  get #position() {
    return positionAfter(this.game.moves);
  }

  get #humanToMove() {
    return !this.#position.over && this.#isHuman(this.#position.toMove);
  }

  #isHuman(side) {
    return !this.game.watching && side === this.game.side;
  }

  #agentOf(side) {
    return this.game.watching?.[side - 1] ?? this.game.agent;
  }

  #change(changes, undone = "", byAgent = false) {
    Object.assign(this.game, changes);
    this.#undone = undone;
    this.#review = null;
    this.#paused &&= this.game.watching !== null;
    // A word about a bad link must outlast the agent's first move.
    if (!byAgent || offersRetry()) clearNotice();
    this.update();
  }

  #newGame(changes = {}) {
    this.#paused = false;
    this.#change({ moves: "", scored: false, ...changes });
  }

  #drop(column) {
    if (!this.#humanToMove) return;
    if (this.#position.legal.includes(column)) this.#advance(column);
    else $("status").textContent = `Column ${column} is full. Your move.`;
  }

  #advance(column) {
    const moves = this.game.moves + column;
    const { over, winner } = positionAfter(moves);
    // Only a game's first ending counts, so that Undo can't be used to win it twice.
    if (over && !this.game.scored && !this.game.watching) {
      addResult(this.game.agent, winner === null ? "drawn" : this.#isHuman(winner) ? "won" : "lost");
    }
    this.#change({ moves, scored: this.game.scored || over }, "", !this.#humanToMove);
  }

  async #askAgent(signal) {
    const { moves, watching } = this.game;
    const body = { moves, agent: this.#agentOf(this.#position.toMove) };
    $("status").textContent = this.#statusText();
    const pause = new Promise((done) => setTimeout(done, REPLY_AFTER_MS * (watching ? 1.5 : 1)));
    const { column } = await call("move", { body, signal }).catch((error) => {
      if (!signal.aborted) $("status").textContent = `${this.#nameOf(this.#position.toMove)} hasn't answered.`;
      throw error;
    });
    await pause;
    signal.throwIfAborted();
    this.#advance(column);
  }

  /** The length of the game before the person's last move, or null if they have made none. */
  get #undoPoint() {
    const { moves, watching } = this.game;
    const ply = moves.length - (watching || this.#isHuman(sideAt(moves.length - 1)) ? 1 : 2);
    return moves && ply >= 0 ? ply : null;
  }

  #rewindTo(ply) {
    const line = this.game.moves + this.#undone;
    this.#paused = this.game.watching !== null;
    this.#change({ moves: line.slice(0, ply) }, line.slice(ply));
  }

  #hint() {
    const { signal } = this.#asked;
    attempt(async () => {
      const { column } = await call("move", { body: { moves: this.game.moves, agent: "best" }, signal });
      suggest(column);
      $("status").textContent = `Hint: column ${column}. Your move.`;
    }, KEPT);
  }

  #startReview() {
    const { signal } = this.#asked;
    attempt(async () => {
      this.#review = await Review.of(this.game.moves, signal);
      this.#review.open((step) => this.#stepTo(step));
      this.update();
      $("step").focus();
    }, KEPT);
  }

  #stepTo(step) {
    this.#review.step = Math.max(0, Math.min(step, this.game.moves.length));
    this.update();
  }

  #listen() {
    const on = (id, handler, event = "click") => $(id).addEventListener(event, handler);
    on("new-game", () => this.#newGame());
    on("undo", () => this.#rewindTo(this.#undoPoint));
    on("redo", () => this.#rewindTo(this.game.moves.length + (this.game.watching ? 1 : 2)));
    on("hint", () => this.#hint());
    on("start-review", () => this.#startReview());
    on("pause", () => {
      this.#paused = !this.#paused;
      this.#change({});
    });
    on("sides", ({ target }) => {
      // Before the person has moved, or after the end, a change of side starts afresh.
      const changes = { side: Number(target.value), watching: null };
      if (this.#position.over || this.#undoPoint === null) this.#newGame(changes);
      else this.#change(changes);
    }, "change");
    $("show-evaluation").checked = recall("evaluation", false);
    on("show-evaluation", ({ target }) => {
      remember("evaluation", target.checked);
      this.update();
    }, "change");
    document.addEventListener("keydown", (event) => this.#onKey(event));
  }

  #onKey({ key, target, ctrlKey, metaKey, altKey, repeat }) {
    if (ctrlKey || metaKey || altKey || $("play").hidden || target.matches("select")) return;
    const direction = { ArrowLeft: -1, ArrowRight: 1 }[key];
    if (/^[1-7]$/.test(key) && !repeat) this.#drop(Number(key));
    else if (direction && this.#review && !target.matches("input")) this.#stepTo(this.#review.step + direction);
  }

  #draw(shown) {
    const { over } = this.#position;
    const { watching, side, agent } = this.game;
    const position = positionAfter(shown);
    drawBoard(shown, this.#humanToMove ? side : null);
    suggest(this.#review?.betterColumn);
    this.#review?.draw();
    this.opponents.draw(watching ? null : agent);
    for (const input of $("sides").elements) input.checked = this.#isHuman(Number(input.value));
    $("status").textContent = this.#statusText();
    $("turn-disc").className = `disc side-${position.winner ?? position.toMove}`;
    $("turn-disc").hidden = position.over && !position.winner;
    $("undo").disabled = this.#undoPoint === null;
    $("redo").disabled = !this.#undone;
    $("hint").disabled = !this.#humanToMove;
    $("hint").hidden = over || watching !== null;
    $("pause").hidden = over || !watching;
    $("pause").textContent = this.#paused ? "Resume" : "Pause";
    $("start-review").hidden = !over;
    $("review").hidden = !this.#review;
    $("evaluation").hidden = !$("show-evaluation").checked;
  }

  #nameOf(side) {
    if (this.#isHuman(side)) return "You";
    const name = this.opponents.nameOf(this.#agentOf(side));
    return this.game.watching ? `${SIDE_NAMES[side]} (${name})` : name;
  }

  #statusText() {
    const { moves } = this.game;
    const { over, winner, toMove } = this.#position;
    if (this.#review?.step < moves.length) return this.#review.describe(this.#review.step);
    const last = moves ? `${this.#nameOf(3 - toMove)} played column ${moves.at(-1)}. ` : "";
    if (winner) return last + (this.#isHuman(winner) ? "You win!" : `${this.#nameOf(winner)} wins.`);
    if (over) return `${last}It's a draw.`;
    if (this.#humanToMove) return `${last}Your move.`;
    return last + (this.#paused ? "Paused." : `${this.#nameOf(toMove)} is thinking…`);
  }
}
