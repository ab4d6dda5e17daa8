// How people fare against each level and member, where the service keeps their games.

import { call } from "../common/api.js";
import { $, redraw, setText, table } from "../common/dom.js";
import { levelOf, nameOf, roster } from "../common/roster.js";
import { keepUp } from "./screen.js";

const POLL_MS = 15_000;

let drawn = null; // The rules that the table is for.

export function followPeople(signal) {
  if (drawn !== roster.rules) $("people").hidden = true;
  keepUp(() => refresh(signal), () => POLL_MS, signal);
}

async function refresh(signal) {
  const noLonger = (error) => (error.code === "not_found" ? null : Promise.reject(error));
  const summary = roster.keepsGames && (await call(`games/summary?rules=${roster.rules}`, { signal }).catch(noLonger));
  $("people").hidden = !summary;
  if (!summary) return;
  const rung = ({ agent }) => (levelOf(agent) ? roster.levels.indexOf(levelOf(agent)) : roster.levels.length);
  const agents = summary.agents.sort((a, b) => rung(a) - rung(b) || b.games - a.games);
  const rows = agents.map(({ agent, games, wins, draws, losses }) => [nameOf(agent), ...[games, wins, draws, losses].map((count) => count.toLocaleString("en"))]);
  redraw($("people-table"), rows.length > 0 && table(["Against", "Games", "Won", "Drawn", "Lost"], rows));
  $("people-table").hidden = !rows.length;
  setText($("people-note"), rows.length ? "" : "Nobody has finished a game yet.");
  drawn = roster.rules;
}
