// Picking two agents, to watch one game or to start a match.

import { $ } from "../common/dom.js";
import { goTo, views } from "../common/navigation.js";
import { attempt, clearNotice } from "../common/notice.js";
import { memberOptions, optionGroup } from "../common/picker.js";
import { agentOf, fillSearches, memberOf, roster } from "../common/roster.js";
import { newId } from "../common/storage.js";
import { callWithKey } from "./key.js";

const BASELINES = ["random", "negamax-2", "negamax-4", "negamax-8", "mcts-100", "mcts-1000"];
const DOUBLE_CLICK_MS = 1500;

export class Arena {
  #waiting = new AbortController();
  #last = null; // The last request: { wanted, seed, key, started }.

  constructor(onStarted) {
    for (const seat of ["a", "b"]) fillSearches($(`search-${seat}`), 0);
    $("arena").addEventListener("change", allowSearches);
    $("arena-filter").addEventListener("input", () => this.offerAgents());
    $("arena-filter").addEventListener("keydown", (event) => event.key === "Enter" && event.preventDefault()); // It would start a match.
    $("watch").addEventListener("click", () => goTo("watch", views.watch.nextGame(agentIn("a"), agentIn("b"))));
    $("arena").addEventListener("submit", async (event) => {
      event.preventDefault();
      if (await this.#start()) onStarted();
    });
  }

  offerAgents() {
    [$("agent-a"), $("agent-b")].forEach((select, index) => {
      const chosen = select.value;
      select.replaceChildren(
        ...memberOptions($("arena-filter"), chosen),
        optionGroup("Levels", roster.levels.map(({ name, agent }) => [name, agent])),
        optionGroup("Baselines", BASELINES.map((name) => [name, name])),
      );
      select.value = chosen;
      if (select.selectedIndex < 0) select.selectedIndex = index;
    });
    allowSearches();
  }

  /** A match that is waiting for a busy service is given up. */
  stopWaiting() {
    this.#waiting.abort();
  }

  /** The same request, sent again by a retry or a double click, has the same key and starts nothing. */
  async #start() {
    const body = { rules: roster.rules, a: agentIn("a"), b: agentIn("b"), games: Number($("games").value) };
    const wanted = JSON.stringify(body);
    if (wanted !== this.#last?.wanted || Date.now() - this.#last.started > DOUBLE_CLICK_MS) {
      this.#last = { wanted, key: newId(), seed: Math.floor(Math.random() * 2 ** 31), started: Infinity };
    }
    const last = this.#last;
    clearNotice();
    this.stopWaiting();
    this.#waiting = new AbortController();
    const request = { body: { ...body, seed: last.seed }, headers: { "Idempotency-Key": last.key } };
    const match = await attempt(() => callWithKey("matches", request, "start the match"), this.#waiting.signal);
    if (match) last.started = Date.now();
    return match;
  }
}

function allowSearches() {
  for (const seat of ["a", "b"]) {
    const member = memberOf($(`agent-${seat}`).value);
    $(`search-${seat}`).disabled = !member || Boolean(member.entrant);
  }
}

function agentIn(seat) {
  const { value } = $(`agent-${seat}`);
  return memberOf(value) ? agentOf(memberOf(value), $(`search-${seat}`).value) : value;
}
