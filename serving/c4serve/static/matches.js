// Two agents: watching one game, or starting a match and following it.

import { call } from "./api.js";
import { $, element, signed } from "./dom.js";
import { attempt, clearNotice, showNotice } from "./notice.js";
import { fillSearches } from "./opponents.js";

const BASELINES = ["random", "negamax-2", "negamax-4", "negamax-8", "mcts-100", "mcts-1000"];
const POLL_MS = 700;
const MOST_SHOWN = 20;
const isUnfinished = ({ state }) => state === "queued" || state === "running";
let poll;

export function buildArena(onWatch) {
  for (const seat of ["a", "b"]) fillSearches($(`search-${seat}`), 0);
  $("arena").addEventListener("change", allowSearches);
  $("watch").addEventListener("click", () => $("agent-a").reportValidity() && onWatch(agentIn("a"), agentIn("b")));
  $("arena").addEventListener("submit", (event) => {
    event.preventDefault();
    const seed = Math.floor(Math.random() * 2 ** 31); // A second match should bring new games.
    withKey("matches", { body: { a: agentIn("a"), b: agentIn("b"), games: Number($("games").value), seed } });
  });
}

export function offerAgents(members) {
  const names = [...members.map(({ id }) => id), ...BASELINES];
  [$("agent-a"), $("agent-b")].forEach((select, index) => {
    const chosen = names.includes(select.value) ? select.value : names[index];
    select.replaceChildren(...names.map((name) => new Option(name, name, false, name === chosen)));
  });
  allowSearches();
}

export async function refreshMatches() {
  const listed = await call("matches");
  const matches = listed.matches.filter((match, index) => index < MOST_SHOWN || isUnfinished(match));
  // Rows are kept while their state holds, so that a Cancel button doesn't vanish under a click.
  const rows = matches.map((match) => $(`match-${match.id}-${match.state}`) ?? newRow(match));
  rows.push(...listed.warnings.map((warning) => element("li", { class: "quiet" }, `Warning: ${warning}`)));
  if (!rows.length) rows.push(element("li", { class: "quiet" }, "None yet."));
  const list = $("matches");
  if (rows.length !== list.children.length || rows.some((row, index) => row !== list.children[index])) {
    list.replaceChildren(...rows);
  }
  matches.forEach((match, index) => {
    rows[index].querySelector(".quiet").textContent = [describe(match), ...match.warnings].join(". Warning: ");
    rows[index].querySelector("progress")?.setAttribute("value", match.progress);
  });
  clearTimeout(poll);
  if (matches.some(isUnfinished) && !$("league").hidden) poll = setTimeout(() => attempt(refreshMatches), POLL_MS);
}

function allowSearches() {
  for (const seat of ["a", "b"]) $(`search-${seat}`).disabled = BASELINES.includes($(`agent-${seat}`).value);
}

function agentIn(seat) {
  const [agent, search] = [$(`agent-${seat}`), $(`search-${seat}`)];
  return search.disabled ? agent.value : `${agent.value}@${search.value}`;
}

function withKey(route, request) {
  clearNotice();
  attempt(async () => {
    try {
      await call(route, { ...request, key: $("key").value.trim() });
    } catch (error) {
      if (error.temporary) throw error;
      if (error.status !== 401) return showNotice(error.message);
      showNotice($("key").value ? "That key is wrong." : "This service wants an API key for that. Enter it and try again.");
      $("key-field").hidden = false;
      return $("key").focus();
    }
    attempt(refreshMatches);
  });
}

function newRow(match) {
  const cancel = () => withKey(`matches/${match.id}`, { method: "DELETE" });
  return element(
    "li",
    { id: `match-${match.id}-${match.state}` },
    element("p", {}, `${match.a} against ${match.b}`),
    element("p", { class: "quiet" }),
    isUnfinished(match) && element("progress", { "aria-label": "Games played" }),
    isUnfinished(match) && element("button", { type: "button", click: cancel }, "Cancel"),
  );
}

function describe({ state, games, games_played, result, reason }) {
  if (state === "running") return `Running: ${games_played} of ${games} games`;
  if (state !== "done") return { queued: "Queued", cancelled: "Cancelled", failed: `Failed: ${reason}` }[state];
  const [elo, low, high] = [result.elo, result.elo_low, result.elo_high].map((value) => signed(value, 0));
  const rating = { lower: `at least ${low}`, upper: `at most ${high}` }[result.bound] ?? `${elo} (${low} to ${high})`;
  return `${result.wins} won, ${result.draws} drawn, ${result.losses} lost. Elo ${rating}`;
}
