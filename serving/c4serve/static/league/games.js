// Stored games, a page at a time: an agent's, those between two, or a match's. Each opens on the analysis board.

import { call } from "../common/api.js";
import { $, element, redraw, setText } from "../common/dom.js";
import { counted } from "../common/figures.js";
import { linkTo, record } from "../common/navigation.js";
import { attempt } from "../common/notice.js";
import { newId } from "../common/storage.js";
import { SIDE_NAMES, rulesNamed } from "../game/rules.js";
import { PAGE, drawPages } from "./pages.js";
import { Screen } from "./screen.js";

const WINNERS = { first_wins: 1, second_wins: 2 };
const FORFEITS = { illegal_move: "an illegal move", timeout: "running out of time", error: "an error" };

export class Games extends Screen {
  #drawn = null; // The id of the state whose games are listed.
  #match = null; // The last that was read: { id, games }. A finished match never changes.

  static stateFrom({ of = "", against = "", match = "", result = "", page = 1 }) {
    return { id: newId(), of, against, match, result, page };
  }

  constructor(state) {
    super(state, "games-title");
    $("games-result").addEventListener("change", ({ target }) => this.#change({ result: target.value, page: 1 }));
  }

  get link() {
    const { of, against, match, result, page } = this.state;
    const fields = { view: "games", ...(match ? { match } : { of, against, result }), page: page > 1 && page };
    return Object.fromEntries(Object.entries(fields).filter(([, value]) => value));
  }

  start(signal) {
    const { id, of, against, match, result } = this.state;
    setText($("games-title"), match ? "A match's games" : `Games of ${of}${against ? ` against ${against}` : ""}`);
    $("games-result").value = result;
    $("games-choices").hidden = Boolean(match);
    if (this.#drawn !== id) this.#draw([], 0, "Loading…");
    this.#drawn = id;
    attempt(() => this.#load(signal), signal);
  }

  #change(changes) {
    Object.assign(this.state, changes);
    record();
    this.restart();
  }

  async #load(signal) {
    try {
      const { games, total } = await this.#fetch(signal);
      const lastPage = Math.max(1, Math.ceil(total / PAGE));
      if (this.state.page > lastPage) this.#change({ page: lastPage });
      else this.#draw(games, total, total ? `${counted(total, "game")}. Choose one to see it on the board, and to review it.` : "There are no such games.");
    } catch (error) {
      if (error.temporary !== false) throw error;
      this.#draw([], 0, error.message);
    }
  }

  async #fetch(signal) {
    const { of, against, match, result, page } = this.state;
    const offset = (page - 1) * PAGE;
    if (!match) {
      const query = { agent: of, ...(against && { opponent: against }), ...(result && { result }), rules: this.rules, limit: PAGE, offset };
      return call(`records?${new URLSearchParams(query)}`, { signal });
    }
    if (this.#match?.id !== match) this.#match = { id: match, games: await call(`matches/${encodeURIComponent(match)}/records`, { signal, lines: true }) };
    return { games: this.#match.games.slice(offset, offset + PAGE), total: this.#match.games.length };
  }

  #draw(games, total, note) {
    const offset = total ? (this.state.page - 1) * PAGE : 0;
    setText($("games-note"), note);
    redraw($("games-list"), ...games.map((game, index) => item(game, `stored-${offset + index}`)));
    drawPages($("games-pages"), $("games-title"), offset, total, (to) => this.#change({ page: to / PAGE + 1 }));
  }
}

function item({ first, second, moves, status, opening, rules, forfeit, forfeit_message, forfeit_traceback }, id) {
  const winner = WINNERS[status];
  const named = (side) => `${SIDE_NAMES[side]} (${[first, second][side - 1]})`;
  const how = forfeit ? `forfeited by ${FORFEITS[forfeit] ?? forfeit}, after` : "won in";
  const ending = `${winner ? `${named(forfeit ? 3 - winner : winner)} ${how}` : "A draw in"} ${counted(moves.length, "move")}`;
  const about = `${named(1)} against ${named(2)}. ${ending}${forfeit_message ? `: ${forfeit_message}` : "."}`;
  const player = (side, name) => element("span", { class: "seat" }, element("span", { class: `disc side-${side}`, role: "img", "aria-label": SIDE_NAMES[side] }), name);
  return element(
    "li",
    { id },
    linkTo(rulesNamed(rules ?? "7x6"), "analysis", { moves, opening: opening ?? 0, about }, player(1, first), " against ", player(2, second), element("small", {}, ` ${ending}.`)),
    forfeit_message && element("p", { class: "problem" }, forfeit_message),
    forfeit_traceback && element("details", { id: `${id}-traceback` }, element("summary", {}, "Traceback"), element("pre", {}, forfeit_traceback)),
  );
}
