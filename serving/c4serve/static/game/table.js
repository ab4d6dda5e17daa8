// What every view with a board shares. Each change goes through `update`, which first aborts whatever
// was asked about the position before: a late reply can never land on the wrong board.

import { $, setAction, setText } from "../common/dom.js";
import { record } from "../common/navigation.js";
import { attempt, clearNotice, showNotice } from "../common/notice.js";
import { roster } from "../common/roster.js";
import { newId, recall, remember } from "../common/storage.js";
import { drawBoard } from "./board.js";
import { showEvaluation } from "./evaluation.js";
import { Review } from "./review.js";
import { positionAfter } from "./rules.js";
import { hintFor } from "./verdicts.js";

export const KEPT = "Your game is kept.";

let seated = null; // The view that has the board now.

/**
 * Its state has at least { id, line, ply }: the board shows `ply` moves of `line`, and Redo holds the
 * rest. It may have `opening`, the number of first moves that nobody here chose, which no review judges.
 * A view gives `link`, `status`, `actions` (by button: a function, or false to grey it out), `canDrop`
 * and `play(column)`, and may give `drawPanel()`, `proceed(signal)` and `step(direction)`.
 */
export class Table {
  #asked = new AbortController();
  #aside = null; // { text, busy, marks }, in place of the status until the next change.
  review = null;
  evaluationSetting = { name: "evaluation", usually: false }; // Null where it would give the answer away.

  constructor(state) {
    this.state = state;
  }

  /** When these change, the view is left and given another state. */
  get rules() {
    return roster.rules;
  }

  get moves() {
    return this.state.line.slice(0, this.state.ply);
  }

  /** The moves on the board, which a review steps through without changing the game. */
  get shown() {
    return this.review && !this.review.loading ? this.review.shown : this.moves;
  }

  get opening() {
    return this.state.opening ?? 0;
  }

  /** What the board shows, as a link's fields. */
  get shownFields() {
    const opening = Math.min(this.opening, this.shown.length);
    return { moves: this.shown, ...(opening > 0 && { opening }) };
  }

  get position() {
    return positionAfter(this.rules, this.moves);
  }

  get signal() {
    return this.#asked.signal;
  }

  get busy() {
    return false;
  }

  restore(state) {
    [this.state, this.review] = [state, null];
  }

  enter() {
    seated = this;
    const setting = this.evaluationSetting;
    $("show-evaluation").checked = setting !== null && recall(setting.name, setting.usually);
    this.update();
  }

  leave() {
    seated = null;
    this.#asked.abort();
  }

  /** The person has changed something. */
  change(changes) {
    clearNotice();
    Object.assign(this.state, changes);
    if ("ply" in changes) this.review = null;
    this.update();
  }

  /** A change that drops moves. It gets its own entry in the history, so Back undoes it. */
  branch(changes) {
    const push = this.state.line.length > 1;
    this.restore({ ...this.state, ...changes, id: newId() });
    record({ push });
    this.change({});
  }

  /** The changes that add a move. */
  after(column) {
    const { ply } = this.state;
    return { line: this.moves + column, ply: ply + 1, opening: Math.min(this.opening, ply) };
  }

  update() {
    this.#asked.abort();
    const { signal } = (this.#asked = new AbortController());
    this.#aside = null;
    record();
    this.draw();
    if (!$("evaluation").hidden) showEvaluation(this.rules, this.moves, signal, KEPT);
    if (this.review?.loading) this.#loadReview(signal);
    else if (!this.review) this.proceed?.(signal);
  }

  drop(column) {
    if (this.review) return this.say("Choose “Try again from here” to play, or close the review.");
    if (!this.canDrop) return;
    if (this.position.legal.includes(column)) this.play(column);
    else this.say(`Column ${column} is full. Choose another.`);
  }

  say(text, { busy = false, marks } = {}) {
    this.#aside = { text, busy, marks };
    this.draw();
  }

  async hint() {
    const { rules, moves, signal } = this;
    const show = (hint, busy) => signal.aborted || this.say(hint?.text ?? this.status, { busy, marks: { suggested: hint?.column } });
    show({ text: "Looking for the best move…" }, true);
    show(await attempt(() => hintFor(rules, moves, signal, (hint) => show(hint, true)), signal, KEPT), false);
  }

  /** `isOwn(ply)` says which moves were the person's. The view's `tryAgain(step)` resumes from the move shown. */
  startReview(isOwn = () => false) {
    if (this.state.line.length <= this.opening) return this.say("These moves only set up the position, so there is nothing to review.");
    this.review = new Review(this.rules, this.state.line, this.opening, isOwn, () => {
      this.update();
      revealBoard();
    });
    this.change({});
  }

  /** The last move, and the end of the game if it has come. At the start, an aim that the board doesn't show. */
  tell(lastMover) {
    const { over, winner } = this.position;
    const last = this.state.ply > this.opening ? `${lastMover} played column ${this.moves.at(-1)}. ` : "";
    const { inARow, lineName } = this.rules;
    if (!over) return (this.state.ply < 2 && inARow !== 4 ? `The aim is ${lineName} in a row. ` : "") + last;
    return last + (!winner ? "It's a draw." : lastMover === "You" ? "You win!" : `${lastMover} wins.`);
  }

  draw() {
    if (seated !== this) return;
    const focused = document.activeElement;
    const review = this.review?.loading ? null : this.review;
    const { over, winner, toMove } = positionAfter(this.rules, this.shown);
    drawBoard(this.rules, this.shown, this.canDrop && !this.review ? toMove : null, this.#aside?.marks ?? review?.marks);
    setText($("status"), this.#aside?.text ?? this.review?.status ?? this.status);
    $("turn").classList.toggle("busy", this.#aside?.busy ?? this.review?.loading ?? this.busy);
    $("turn-disc").className = `disc side-${review?.mover ?? winner ?? toMove}`;
    $("turn-disc").hidden = over && !winner && !review;
    $("review").hidden = $("lesson").hidden = $("marks").hidden = !review;
    review?.draw();
    // In a review, verdicts for the next move would seem to contradict the better column for this one.
    $("evaluation").hidden = $("column-values").hidden = !$("show-evaluation").checked || this.review !== null;
    $("show-evaluation").disabled = this.review !== null;
    const actions = this.review ? this.#reviewActions : this.actions;
    for (const button of $("actions").children) {
      button.hidden = !(button.id in actions);
      setAction(button, actions[button.id]);
    }
    this.drawPanel?.();
    if (focused.closest("[hidden]")) $("turn").focus({ preventScroll: true });
  }

  get #reviewActions() {
    const { review } = this;
    const close = { "close-review": () => this.change({ ply: this.state.ply }) };
    if (review.loading) return close;
    return {
      back: review.step > review.opening && (() => review.goTo(review.step - 1)),
      forward: review.step < review.line.length && (() => review.goTo(review.step + 1)),
      "try-again": () => this.tryAgain(review.step),
      ...close,
    };
  }

  async #loadReview(signal) {
    await attempt(() => this.review.load(signal), signal, KEPT);
    if (signal.aborted) return;
    if (this.review.loading) this.review = null; // The service refused, and the banner says why.
    this.update();
  }
}

/** On a phone, the panel's controls are a screen below the board that they change. */
export function revealBoard() {
  const [top, bottom] = [$("turn").getBoundingClientRect().top, $("actions").getBoundingClientRect().bottom];
  if (top < 0) scrollTo(0, Math.max(0, scrollY + Math.min(top, bottom - innerHeight)));
}

function onKey(event) {
  const { key, target, ctrlKey, metaKey, altKey, repeat } = event;
  if (!seated || ctrlKey || metaKey || altKey || target.matches("textarea, [type=search]")) return;
  const direction = { ArrowLeft: -1, ArrowRight: 1 }[key];
  const inList = target.matches("select:not(#rules)"); // The chooser keeps the focus, and a digit mustn't pick another board.
  if (/^[1-9]$/.test(key) && !inList) {
    event.preventDefault();
    if (repeat || !seated.rules.columns.includes(Number(key))) return;
    seated.drop(Number(key));
    revealBoard();
  } else if (direction && (seated.review || (seated.step && !inList && !target.matches("[type=radio]")))) {
    event.preventDefault(); // Up and Down still move among a group's choices.
    if (seated.review) seated.review.goTo(seated.review.step + direction);
    else seated.step(direction);
  }
}

async function copyLink() {
  try {
    await navigator.clipboard.writeText(location.href);
    showNotice("The link is copied.");
  } catch {
    showNotice(`Copy this link: ${location.href}`); // Only HTTPS and loopback have a clipboard.
  }
}

document.addEventListener("keydown", onKey);
$("board").addEventListener("click", ({ target }) => {
  const column = target.closest(".column");
  if (column) seated?.drop(Number(column.value));
});
$("copy-link").addEventListener("click", copyLink);
$("show-evaluation").addEventListener("change", ({ target }) => {
  remember(seated.evaluationSetting.name, target.checked);
  seated.update();
});
