// The address holds the game: ?moves=4453&agent=ID@N&side=1, or &first=A&second=B to watch two agents.

import { call } from "./api.js";
import { showNotice } from "./notice.js";
import { sideAt } from "./rules.js";

/** Whatever is wrong with the link is reported and left out; the rest is kept. */
export async function gameFromAddress(defaultAgent) {
  const query = new URLSearchParams(location.search);
  const problems = [];
  const checked = async (name, check, fallback) => {
    try {
      return query.has(name) ? await check(query.get(name)) : fallback;
    } catch (error) {
      if (error.temporary) throw error;
      problems.push(error.message);
      return fallback;
    }
  };
  const knownAgent = async (agent) => {
    await call("move/batch", { body: { agent, positions: [] } }).catch((error) => {
      if (!error.temporary) throw error; // Otherwise its first move will say what is wrong.
    });
    return agent;
  };
  const knownSide = (text) => {
    if (text !== "1" && text !== "2") throw new Error("The side must be 1 or 2.");
    return Number(text);
  };

  const moves = await checked("moves", async (moves) => (await call("position", { body: { moves } })).moves, "");
  const agent = await checked("agent", knownAgent, defaultAgent);
  const side = await checked("side", knownSide, sideAt(moves.length));
  const pair = [await checked("first", knownAgent), await checked("second", knownAgent)];
  const watching = pair.every(Boolean) ? pair : null;
  if (!problems.length && !watching && pair.some(Boolean)) problems.push("It needs both first and second.");
  if (problems.length) showNotice(`This link has a problem. ${problems.join(" ")}`);
  return { moves, agent, side, watching, scored: history.state?.scored ?? false };
}

export function writeAddress({ moves, agent, side, watching, scored }) {
  const players = watching ? { first: watching[0], second: watching[1] } : { agent, side };
  const query = new URLSearchParams({ moves, ...players });
  if (currentView() === "league") query.set("view", "league");
  history.replaceState({ scored }, "", readable(query));
}

export const currentView = () => (new URLSearchParams(location.search).get("view") === "league" ? "league" : "play");

export function writeView(view) {
  const query = new URLSearchParams(location.search);
  if (view === "league") query.set("view", view);
  else query.delete("view");
  if (view !== currentView()) history.pushState(history.state, "", readable(query));
}

const readable = (query) => `?${query}`.replaceAll("%40", "@").replaceAll("%7E", "~");
