// The chosen board's matches, a page at a time, kept up to date while it is on screen.

import { call } from "../common/api.js";
import { $, element, setText } from "../common/dom.js";
import { linkTo } from "../common/navigation.js";
import { attempt } from "../common/notice.js";
import { loadRoster, roster } from "../common/roster.js";
import { callWithKey } from "./key.js";
import { PAGE, drawPages } from "./pages.js";
import { resultInWords } from "./ratings.js";

const [BUSY_POLL_MS, IDLE_POLL_MS] = [700, 5000];
const isUnfinished = ({ state }) => state === "queued" || state === "running";

export class Matches {
  #polling = new AbortController();
  #rules = null;
  #offset = 0;
  #finished = null; // The ratings can have changed only if this has.

  async follow(offset = this.#offset) {
    this.stop();
    this.#offset = this.#rules === roster.rules ? offset : 0;
    if (this.#rules !== roster.rules) $("matches").replaceChildren();
    this.#rules = roster.rules;
    const { signal } = (this.#polling = new AbortController());
    while (!signal.aborted) {
      const matches = await attempt(() => this.#refresh(signal), signal);
      await new Promise((done) => setTimeout(done, matches?.some(isUnfinished) ? BUSY_POLL_MS : IDLE_POLL_MS));
    }
  }

  stop() {
    this.#polling.abort();
  }

  async #refresh(signal) {
    const { matches, warnings, total } = await call(`matches?rules=${this.#rules}&limit=${PAGE}&offset=${this.#offset}`, { signal });
    this.#draw(matches, warnings);
    drawPages($("pages"), $("matches-title"), this.#offset, total, (offset) => this.follow(offset));
    const finished = matches.filter(({ state }) => state === "done").map(({ id }) => id).join();
    if (finished !== this.#finished) await loadRoster();
    this.#finished = finished;
    return matches;
  }

  #draw(matches, warnings) {
    // Rows are kept while they can be, so that a Cancel button doesn't vanish under a click.
    const rows = matches.map((match) => $(rowId(match)) ?? this.#newRow(match));
    const list = $("matches");
    for (const row of [...list.children]) if (!rows.includes(row)) row.remove();
    rows.forEach((row, index) => {
      const match = matches[index];
      if (list.children[index] !== row) list.insertBefore(row, list.children[index] ?? null);
      setText(row.querySelector(".state"), [describe(match), ...match.warnings].join(" Warning: "));
      row.querySelector("progress")?.setAttribute("value", match.progress);
    });
    const notes = warnings.map((warning) => `Warning: ${warning}.`);
    setText($("matches-note"), notes.join(" ") || (matches.length ? "" : "None yet."));
  }

  #newRow(match) {
    const { id, a, b, created, state } = match;
    const cancel = async () => {
      const { signal } = this.#polling;
      const request = () => callWithKey(`matches/${id}`, { method: "DELETE" }, "cancel the match");
      if ((await attempt(request, signal)) && !signal.aborted) this.follow();
    };
    const when = new Date(created).toLocaleString("en-GB", { dateStyle: "medium", timeStyle: "short" });
    const games = element("a", { href: `v1/matches/${id}/records`, download: `match-${id}.jsonl` }, "Download its games");
    return element(
      "li",
      { id: rowId(match) },
      element("h3", {}, `${a} against ${b}`),
      element("p", { class: "state" }),
      isUnfinished(match) && element("progress", { "aria-label": "Games played" }),
      element(
        "p",
        { class: "quiet" },
        element("time", { datetime: created }, `Started ${when}`),
        state === "done" && linkTo(this.#rules, "games", { match: id }, "See its games"),
        state === "done" && games,
        isUnfinished(match) && element("button", { type: "button", click: cancel }, "Cancel"),
      ),
    );
  }
}

const rowId = (match) => `match-${match.id}-${isUnfinished(match) ? "unfinished" : "ended"}`;

function describe({ state, games, games_played, result, reason }) {
  if (state === "running") return `Running: ${games_played} of ${games} games.`;
  if (state === "done") return resultInWords(result);
  return { queued: "Queued.", cancelled: "Cancelled.", failed: `Failed: ${reason}.` }[state];
}
