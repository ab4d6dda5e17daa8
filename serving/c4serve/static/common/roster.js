// The levels and the members, which change while the page is open.

import { call } from "./api.js";
import { counted } from "./figures.js";

const REFRESH_MS = 15_000;

export const roster = { levels: [], members: [] };
const listeners = [];

export const onRosterChange = (listener) => listeners.push(listener);

export async function loadRoster() {
  const [{ levels }, { members }] = await Promise.all([call("levels"), call("members")]);
  if (JSON.stringify({ levels, members }) === JSON.stringify(roster)) return;
  Object.assign(roster, { levels, members });
  for (const listener of listeners) listener();
}

/** Nobody is waiting for this, so a failure isn't worth a banner. */
export function refreshRoster() {
  if (!document.hidden) loadRoster().catch(() => {});
}

export function keepRosterFresh() {
  setInterval(refreshRoster, REFRESH_MS);
  document.addEventListener("visibilitychange", refreshRoster);
}

export function levelOf(agent) {
  const name = agent.trim().toLowerCase();
  if (roster.members.some(({ id }) => id === name)) return undefined; // A member wins the name.
  return roster.levels.find((level) => level.agent === name || level.name.toLowerCase() === name.replace(/^level:/, ""));
}

export const nameOf = (agent) => levelOf(agent)?.name ?? agent;

export function fillSearches(select, chosen) {
  const label = (count) => (count ? counted(count, "simulation") : "None");
  const counts = [...new Set([0, 10, 100, 1000, 10000, chosen])].sort((a, b) => a - b);
  select.replaceChildren(...counts.map((count) => new Option(label(count), count, false, count === chosen)));
}
