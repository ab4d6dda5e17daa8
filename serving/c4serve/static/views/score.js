// The person's score against each opponent on the chosen board, and the level that their recent results call for.

import { levelOf, roster } from "../common/roster.js";
import { addOnce, forget, recall, remember, storedNames } from "../common/storage.js";
import { USUAL } from "../game/rules.js";

const FORMAT = 2;
const RUN_TO_MOVE = 2;
// Format 1 kept a level's score under the agent that played it.
const FORMER_LEVELS = {
  "ppo-v1@0~1": "level:beginner",
  "ppo-tf2-v3@0~0.5": "level:novice",
  "starter-v1@0~0.5": "level:casual",
  "starter-v3@0~0.5": "level:club",
  "starter-v82@0~0.5": "level:strong",
  "starter-v98@0~0.5": "level:expert",
  "starter-v98@30~0.3": "level:master",
  "starter-v98@1000~0.2": "level:champion",
};

/** Where the chosen board keeps this. 7x6 has the names from before there were others. */
export const onBoard = (name) => (roster.rules === USUAL ? name : `${roster.rules}:${name}`);

const placeOf = (key) => onBoard(`score:${key}`);

/** One name for an opponent, however a link spells it. */
export const keyOf = (agent) => (levelOf(agent) ? `level:${levelOf(agent).name.toLowerCase()}` : agent);

const scoreAgainst = (agent) => ({ won: 0, drawn: 0, lost: 0, ...recall(placeOf(keyOf(agent)), {}) });

export const scoredAgents = () => storedNames().flatMap((name) => (name.startsWith(placeOf("")) ? [name.slice(placeOf("").length)] : []));

export function scoreText(agent) {
  const counts = Object.entries(scoreAgainst(agent)).filter(([, count]) => count > 0);
  return counts.map(([result, count]) => `${count} ${result}`).join(", ");
}

/** False if the game with this ticket has been counted before, in any tab. */
export function addResult(ticket, agent, result) {
  if (!addOnce("counted", ticket)) return false;
  const [key, score, run] = [keyOf(agent), scoreAgainst(agent), recall(onBoard("run"), {})];
  remember(placeOf(key), { ...score, [result]: score[result] + 1 });
  remember(onBoard("run"), { key, result, length: run.key === key && run.result === result ? run.length + 1 : 1 });
  return true;
}

export const isCounted = (ticket) => recall("counted", []).includes(ticket);

/** The level above after two wins in a row, or the one below after two losses. */
export function levelEarned() {
  const { key, result, length } = recall(onBoard("run"), {});
  const [rung, direction] = [roster.levels.indexOf(levelOf(key)), { won: 1, lost: -1 }[result]];
  return rung >= 0 && direction && length >= RUN_TO_MOVE ? roster.levels[rung + direction] : undefined;
}

export function resetScores() {
  for (const agent of scoredAgents()) forget(placeOf(agent));
  forget(onBoard("run"));
}

export function upgradeScores() {
  if (recall("format", 1) >= FORMAT || roster.rules !== USUAL || !roster.levels.length) return;
  const renamed = (agent) => (levelOf(FORMER_LEVELS[agent] ?? "") ? FORMER_LEVELS[agent] : keyOf(agent));
  for (const agent of scoredAgents().filter((each) => renamed(each) !== each)) {
    const sum = scoreAgainst(renamed(agent));
    for (const [result, count] of Object.entries(recall(placeOf(agent), {}))) sum[result] += count;
    remember(placeOf(renamed(agent)), sum);
    forget(placeOf(agent));
  }
  remember("agent", renamed(String(recall("agent", ""))));
  remember("format", FORMAT);
}
