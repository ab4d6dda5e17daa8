// One game between two agents. It moves only while it is on screen.

import { call, pause } from "../common/api.js";
import { $ } from "../common/dom.js";
import { goTo } from "../common/navigation.js";
import { attempt } from "../common/notice.js";
import { memberOf, nameOf } from "../common/roster.js";
import { newId } from "../common/storage.js";
import { SIDE_NAMES } from "../game/rules.js";
import { KEPT, Table } from "../game/table.js";
import { Analysis } from "./analysis.js";

const MOVE_AFTER_MS = 700;

export class Watch extends Table {
  canDrop = false;

  /** The first `given` moves aren't these agents': they are a link's, or a `random` opening. */
  static stateFrom({ moves = "", opening = 0, first, second, random = false }) {
    return { id: newId(), line: moves, ply: moves.length, opening, agents: [first, second], given: moves.length, random, paused: false };
  }

  /** Most agents always play the same move, so a rematch opens at random, and not as the last game did. */
  nextGame(first, second) {
    const { agents, line } = this.state;
    const mustSeeAll = [first, second].some((agent) => memberOf(agent)?.entrant?.empty_board); // It keeps its own board.
    if (first !== agents[0] || second !== agents[1] || mustSeeAll) return Watch.stateFrom({ first, second });
    const { columns } = this.rules;
    const openings = columns.flatMap((red) => columns.map((yellow) => `${red}${yellow}`)).filter((each) => !line.startsWith(each));
    return Watch.stateFrom({ moves: openings[Math.floor(Math.random() * openings.length)], opening: 2, first, second, random: true });
  }

  get link() {
    const [first, second] = this.state.agents;
    return { ...this.shownFields, first, second };
  }

  get busy() {
    return !this.position.over && !this.state.paused;
  }

  get status() {
    const { ply, given, random, paused } = this.state;
    const { over, toMove } = this.position;
    const opening = ply && random ? "A random opening. " : this.tell(SIDE_NAMES[3 - toMove]);
    const told = ply > given ? this.tell(this.#nameOf(3 - toMove)) : opening;
    return over ? told : told + (paused ? "Paused." : `${this.#nameOf(toMove)} is thinking…`);
  }

  get actions() {
    const { line, ply, paused, agents } = this.state;
    const middle = this.position.over
      ? { "start-review": () => this.startReview() }
      : { pause: () => this.change({ paused: !paused }) };
    return {
      undo: ply > 0 && (() => this.step(-1)),
      redo: ply < line.length && (() => this.step(1)),
      ...middle,
      stop: () => {
        this.change({ paused: true });
        goTo("league");
      },
      "new-game": () => this.branch(this.nextGame(...agents)),
    };
  }

  drawPanel() {
    $("pause").textContent = this.state.paused ? "Resume" : "Pause";
    for (const side of [1, 2]) $(`watched-${side}`).textContent = this.#nameOf(side);
  }

  step(direction) {
    const { line, ply } = this.state;
    this.change({ ply: Math.max(0, Math.min(ply + direction, line.length)), paused: true });
  }

  async proceed(signal) {
    if (!this.busy) return;
    const { agents, given, ply } = this.state;
    const body = { rules: this.rules, moves: this.moves, agent: agents[this.position.toMove - 1] };
    const replies = await attempt(() => Promise.all([call("move", { body, signal }), pause(MOVE_AFTER_MS, signal)]), signal, KEPT);
    if (signal.aborted) return;
    Object.assign(this.state, replies ? { ...this.after(replies[0].column), given: Math.min(given, ply) } : { paused: true });
    this.update();
  }

  tryAgain(step) {
    const { opening } = this;
    goTo("analysis", { ...Analysis.stateFrom({ moves: this.state.line, opening }), ply: Math.max(opening, step - 1) });
  }

  #nameOf(side) {
    return `${SIDE_NAMES[side]} (${nameOf(this.state.agents[side - 1])})`;
  }
}
