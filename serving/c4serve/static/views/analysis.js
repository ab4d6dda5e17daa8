// The analysis board: the person plays both sides, from the start or from a pasted game.

import { $, element, setAction } from "../common/dom.js";
import { goTo, goToBoard, views } from "../common/navigation.js";
import { attempt, showNotice } from "../common/notice.js";
import { newId } from "../common/storage.js";
import { readPasted } from "../game/pasted.js";
import { SIDE_NAMES, positionAfter } from "../game/rules.js";
import { Table, revealBoard } from "../game/table.js";

export class Analysis extends Table {
  evaluationSetting = { name: "analysis-evaluation", usually: true };

  /** `game` is the one that was loaded, which the person can return to after trying other moves. `about` says whose it is. */
  static stateFrom({ moves = "", opening = 0, about = "" }) {
    return { id: newId(), line: moves, ply: moves.length, game: moves, opening, about };
  }

  constructor(state) {
    super(state);
    $("paste").addEventListener("submit", (event) => {
      event.preventDefault();
      this.#load($("pasted").value);
    });
    $("pasted").addEventListener("keydown", (event) => {
      if (event.key !== "Enter" || event.shiftKey) return;
      event.preventDefault();
      $("load").click();
    });
  }

  get link() {
    return { view: "analysis", ...this.shownFields };
  }

  /** The state's is the loaded game's, and holds only as far as the line follows that. */
  get opening() {
    return Math.min(this.state.opening, this.#parting);
  }

  get canDrop() {
    return !this.position.over;
  }

  get status() {
    const { over, toMove } = this.position;
    return this.tell(SIDE_NAMES[3 - toMove]) + (over ? "" : `${SIDE_NAMES[toMove]} to move.`);
  }

  get actions() {
    const { line, ply } = this.state;
    return {
      undo: ply > 0 && (() => this.step(-1)),
      redo: ply < line.length && (() => this.step(1)),
      hint: this.canDrop && (() => this.hint()),
      "start-review": line !== "" && (() => this.startReview()),
      clear: line !== "" && (() => this.branch(Analysis.stateFrom({}))),
    };
  }

  drawPanel() {
    const { line, game } = this.state;
    const { shown } = this;
    $("about-game").textContent = this.state.about ?? "";
    $("line").replaceChildren(shown || (line ? "" : "None yet"), element("span", {}, line.slice(shown.length)));
    setAction($("back-to-game"), game !== "" && line !== game && (() => this.#show({ line: game, ply: this.#parting })));
    setAction($("play-from-here"), !positionAfter(this.rules, shown).over && (() => goTo("play", views.play.stateAt(shown))));
  }

  play(column) {
    const { line, ply, opening } = this.state;
    this.change(line[ply] === `${column}` ? { ply: ply + 1 } : { ...this.after(column), opening });
  }

  step(direction) {
    this.change({ ply: Math.max(0, Math.min(this.state.ply + direction, this.state.line.length)) });
  }

  tryAgain(step) {
    this.change({ ply: Math.max(this.opening, step - 1) });
  }

  /** The number of moves that the line and the loaded game have in common. */
  get #parting() {
    const { line, game } = this.state;
    const index = [...game].findIndex((column, ply) => column !== line[ply]);
    return index < 0 ? game.length : index;
  }

  #show(changes) {
    this.change(changes);
    revealBoard();
  }

  async #load(text) {
    if (!text.trim()) return showNotice("Paste a game first, such as 4453.");
    this.update(); // Drops a load that is still waiting.
    const pasted = await attempt(() => readPasted(text, this.rules, this.signal), this.signal);
    if (!pasted) return;
    if (pasted.rules === this.rules) this.branch(Analysis.stateFrom(pasted));
    else await goToBoard(pasted.rules, "analysis", Analysis.stateFrom(pasted));
    if (pasted.notice) showNotice(pasted.notice);
    revealBoard();
  }
}
