// The chosen board, its levels and its members, and the boards to choose from. All change while the page is open.

import { USUAL } from "../game/rules.js";
import { call } from "./api.js";
import { counted } from "./figures.js";

const REFRESH_MS = 15_000;

export const roster = { rules: USUAL, boards: [], keepsGames: false, levels: [], members: [] };
const listeners = [];

export const onRosterChange = (listener) => listeners.push(listener);

/** The names of the `boards` that have a member, and whether the service `keepsGames` that people finish. */
export async function fetchService(signal) {
  const { rules, keeps_games } = await call("rules", { signal });
  return { boards: rules.map(({ name }) => name), keepsGames: Boolean(keeps_games) };
}

/** One that can give an estimate. The service also lists a board that has only entrants. */
export const hasMember = (rules) => (rules === roster.rules ? roster.members.some(({ best }) => best) : roster.boards.includes(rules.name));

export async function fetchRoster(rules, signal) {
  const listed = async (route) => (await call(`${route}?rules=${rules}`, { signal }))[route];
  const noLevels = (error) => (error.code === "unknown_agent" ? [] : Promise.reject(error)); // For want of a member.
  const [service, levels, members] = await Promise.all([fetchService(signal), listed("levels").catch(noLevels), listed("members")]);
  return { rules, ...service, levels, members };
}

export function setRoster(fetched) {
  if (JSON.stringify(fetched) === JSON.stringify(roster)) return;
  Object.assign(roster, fetched);
  for (const listener of listeners) listener();
}

export async function loadRoster() {
  const fetched = await fetchRoster(roster.rules);
  if (fetched.rules === roster.rules) setRoster(fetched);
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

export const memberOf = (id) => roster.members.find((member) => member.id === id);

/** An entrant has no search. */
export const agentOf = ({ id, entrant }, simulations) => (entrant ? id : `${id}@${simulations}`);

export const nameOf = (agent) => levelOf(agent)?.name ?? agent;

export function fillSearches(select, chosen) {
  const label = (count) => (count ? counted(count, "simulation") : "None");
  const counts = [...new Set([0, 10, 100, 1000, 10000, chosen])].sort((a, b) => a - b);
  select.replaceChildren(...counts.map((count) => new Option(label(count), count, false, count === chosen)));
}
