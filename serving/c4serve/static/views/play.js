// A person's game against an agent.

import { call, pause } from "../common/api.js";
import { $ } from "../common/dom.js";
import { goTo } from "../common/navigation.js";
import { attempt } from "../common/notice.js";
import { nameOf, onRosterChange, refreshRoster, roster } from "../common/roster.js";
import { newId, recall, remember } from "../common/storage.js";
import { SIDE_NAMES, positionAfter, sideAt } from "../game/rules.js";
import { KEPT, Table } from "../game/table.js";
import { Analysis } from "./analysis.js";
import { Opponents, usualOpponent } from "./opponents.js";
import { addResult, isCounted, keyOf, levelEarned, onBoard } from "./score.js";
import { sendGame } from "./sending.js";

const REPLY_AFTER_MS = 450; // Lets the last disc land first.
const PERSON = "(person)"; // No agent has this name.

export class Play extends Table {
  #opponents = new Opponents((agent) => this.#choose(agent));
  #failed = null; // The signal of a request that the agent couldn't answer. Any change aborts it.

  /**
   * `players` says who made each move of the line: the person, an agent, or null for a link's, which
   * were the person's on its `linkSide`. A `ticket` can be counted in the score once. `earned` is the
   * level that the game's end moved them to, for the next game, and `news` says so.
   */
  static stateFrom({ moves = "", opening = 0, agent = usualOpponent(), side: linkSide }) {
    const [players, side] = [[...moves].map(() => null), linkSide ?? sideAt(moves.length)];
    return { id: newId(), ticket: newId(), line: moves, ply: moves.length, opening, players, agent, side, linkSide, earned: null, news: "" };
  }

  constructor(state) {
    super(state);
    $("sides").addEventListener("change", ({ target }) => this.#takeSide(Number(target.value)));
    $("adaptive").checked = recall("adaptive", false);
    $("adaptive").addEventListener("change", ({ target }) => remember("adaptive", target.checked));
    const tellOfKeeping = () => ($("keeping").hidden = !roster.keepsGames);
    onRosterChange(tellOfKeeping);
    tellOfKeeping();
  }

  /** A game from this position, with the person to move, against the present opponent. */
  stateAt(moves) {
    return Play.stateFrom({ moves, opening: moves.length, agent: this.#nextOpponent });
  }

  enter() {
    super.enter();
    refreshRoster();
  }

  get link() {
    return { ...this.shownFields, agent: positionAfter(this.rules, this.shown).over ? this.#nextOpponent : this.state.agent, side: this.state.side };
  }

  get canDrop() {
    return !this.position.over && this.position.toMove === this.state.side;
  }

  get busy() {
    return !this.position.over && !this.canDrop;
  }

  get status() {
    const { players, ply, agent, news } = this.state;
    const player = players[ply - 1];
    const told = this.tell(player === PERSON ? "You" : player ? nameOf(player) : SIDE_NAMES[sideAt(ply - 1)]);
    if (this.position.over) return `${told} ${news}`.trim();
    return told + (this.canDrop ? "Your move." : `${nameOf(agent)} is thinking…`);
  }

  get actions() {
    const { line, ply } = this.state;
    const [undo, redo] = [this.#undoPoint, Math.min(line.length, ply + (this.canDrop ? 2 : 1))];
    const middle = this.position.over
      ? { "start-review": () => this.startReview((ply) => this.#isOwn(ply)) }
      : this.#failed === this.signal
        ? { "ask-again": () => this.change({}) }
        : { hint: this.canDrop && (() => this.hint()) };
    return {
      undo: undo !== null && (() => this.change({ ply: undo })),
      redo: redo > ply && (() => this.change({ ply: redo })),
      ...middle,
      "new-game": () => this.#newGame(),
    };
  }

  drawPanel() {
    const { side, ticket, ply } = this.state;
    this.#opponents.draw(this.position.over ? this.#nextOpponent : this.state.agent);
    for (const input of $("sides").elements) input.checked = Number(input.value) === side;
    const reason = ply > 1 && isCounted(ticket) && !this.position.over ? "only its first ending counts" : this.#whyUncounted;
    $("uncounted").textContent = reason ? `This game won't add to your score: ${reason}.` : "";
    const game = { moves: this.moves, opening: Math.min(this.opening, ply) };
    $("analyse-game").onclick = () => goTo("analysis", { ...Analysis.stateFrom(game), ply: this.shown.length });
  }

  play(column) {
    // From their first move on, it is another game, whatever became of the one that was undone.
    if (this.state.ply < 2) this.state.ticket = newId();
    this.#add(column, PERSON);
    this.change({});
  }

  async proceed(signal) {
    if (!this.busy) return;
    const { agent } = this.state;
    const ask = () =>
      call("move", { body: { rules: this.rules, moves: this.moves, agent }, signal }).catch((error) => {
        if (signal.aborted) throw error;
        if (!error.temporary) this.#failed = signal;
        this.say(`${nameOf(agent)} ${error.temporary ? "hasn't answered." : "couldn't move. Ask again, or choose another opponent."}`);
        throw error;
      });
    const replies = await attempt(() => Promise.all([ask(), pause(REPLY_AFTER_MS, signal)]), signal, KEPT);
    if (!replies || signal.aborted) return;
    this.#add(replies[0].column, agent);
    this.update();
  }

  /** The person's move is taken back. The opponent's stays to be answered, unless it ended the game. */
  tryAgain(step) {
    const side = this.#ownSide;
    const takenBack = sideAt(step - 1) === side ? 1 : positionAfter(this.rules, this.shown).over ? 2 : 0;
    this.branch({ ply: Math.max(this.opening, step - takenBack), side });
  }

  #add(column, player) {
    const { players, ply } = this.state;
    Object.assign(this.state, this.after(column), { players: [...players.slice(0, ply), player], news: "" });
    if (this.position.over && !this.#whyUncounted) this.#count();
  }

  #count() {
    const { winner } = this.position;
    const result = !winner ? "drawn" : winner === this.#ownSide ? "won" : "lost";
    const [{ ticket }, agent] = [this.state, this.#lastOpponent];
    if (!addResult(ticket, agent, result)) return;
    sendGame({ id: ticket, rules: this.rules, moves: this.moves, agent, side: this.#ownSide });
    const level = $("adaptive").checked && levelEarned();
    if (!level) return;
    remember(onBoard("agent"), level.agent);
    this.state.earned = level.agent;
    this.state.news = `Two ${result === "won" ? "wins" : "losses"} in a row: next you play ${level.name}.`;
  }

  /** A game counts if the person played all of one side, and one opponent all of the other. */
  get #whyUncounted() {
    const { players, ply, side, agent } = this.state;
    const played = players.slice(0, ply);
    if (played.includes(null)) return "it began from a given position";
    // Once it is over, the panel's choices are for the next game.
    const [ownSide, opponent] = this.position.over ? [this.#ownSide, this.#lastOpponent] : [side, agent];
    if (played.some((player, index) => (player === PERSON) !== (sideAt(index) === ownSide))) return "you changed sides";
    if (played.slice(1).some((player) => player !== PERSON && keyOf(player) !== keyOf(opponent))) return "you changed opponents";
    return "";
  }

  get #lastOpponent() {
    return this.state.players.findLast((player) => player !== PERSON);
  }

  get #nextOpponent() {
    return this.state.earned ?? this.state.agent;
  }

  #isOwn(ply) {
    const { players, linkSide } = this.state;
    return players[ply] === PERSON || (players[ply] === null && sideAt(ply) === linkSide);
  }

  get #ownSide() {
    const ply = this.state.players.lastIndexOf(PERSON);
    return ply < 0 ? this.state.side : sideAt(ply);
  }

  /** The length of the game before the person's last move, or null if they have had no turn. */
  get #undoPoint() {
    const { ply, side } = this.state;
    const point = ply - (sideAt(ply - 1) === side ? 1 : 2);
    return ply > 0 && point >= 0 ? point : null;
  }

  #newGame(side = this.state.side) {
    this.branch(Play.stateFrom({ agent: this.#nextOpponent, side }));
  }

  #choose(agent) {
    remember(onBoard("agent"), agent);
    this.change({ agent, earned: null, news: "" });
  }

  #takeSide(side) {
    const { line, ply } = this.state;
    if (this.position.over) this.change({ side });
    else if (this.#undoPoint === null) this.#newGame(side);
    else if (ply < line.length) this.branch({ side }); // The agent's reply will replace what Redo holds.
    else this.change({ side });
  }
}
