// What a position and its columns are worth: proven by the solver where it has time, and otherwise
// estimated by the best member. A verdict is for the side to move, and has a `value` from -1 to 1 and,
// if it is proven, an `outcome` and perhaps `ends_in`. With neither a proof nor a member, its value is null.

import { call, pause } from "../common/api.js";
import { signed } from "../common/figures.js";
import { hasMember } from "../common/roster.js";
import { positionAfter } from "./rules.js";

export const NOTHING_KNOWN = "Nothing was proven in time, and this board has no member to give an estimate.";

const ESTIMATOR = "best@400";
const [QUICK_SECONDS, SLOW_SECONDS] = [0.5, 3];
const LATE_MS = 1000; // A quick solve that takes longer is in a queue, or is being compiled for new rules.
const SLOW_FROM_EMPTY_CELLS = 42; // With more, a few seconds seldom prove what half of one didn't.
const SCORES_FROM_EMPTY_CELLS = 34; // With more, a distant end takes the solver far longer than a person waits.
const VALUES = { win: 1, draw: 0, loss: -1 };
const UNPROVEN = { outcome: null, score: null };

/** Yields { whole, columns, best }: a quick judgement, and then any deeper ones. */
export async function* judge(rules, moves, signal) {
  const empty = rules.cells - moves.length;
  let estimates = null;
  const judged = async (solved) => {
    if (!isProven(solved)) estimates ??= await estimate(rules, moves, signal);
    return combine(rules, solved, estimates);
  };
  const asked = solve(rules, moves, QUICK_SECONDS, signal);
  const isLate = await Promise.race([asked.then(() => false), pause(LATE_MS, signal).then(() => true)]);
  if (isLate && hasMember(rules)) yield judged(unsolved(rules, moves));
  const quick = await asked;
  yield judged(quick);
  if (empty > SLOW_FROM_EMPTY_CELLS) return;
  if (isProven(quick) && (empty > SCORES_FROM_EMPTY_CELLS || quick.columns.every(({ score }) => score !== null))) return;
  const slow = await solve(rules, moves, SLOW_SECONDS, signal);
  if (factsIn(slow) > factsIn(quick)) yield judged(slow);
}

/** Gives the last hint, { column, text, proven }. Those that a proof may yet replace go to `meanwhile`. */
export async function hintFor(rules, moves, signal, meanwhile) {
  let hint;
  for await (const { whole, best } of judge(rules, moves, signal)) {
    hint = best.value === null ? { text: NOTHING_KNOWN } : { column: best.column, text: `Hint: column ${best.column}. ${worthOf(best)}` };
    if (best.outcome && best.outcome === whole.outcome) return { ...hint, proven: true };
    if (hint.column) meanwhile?.(hint);
  }
  return hint;
}

function worthOf(best) {
  if (!best.outcome) return "That is only the network's estimate.";
  return {
    win: `It ${inWords(best).join(" ").trim()}.`,
    draw: "It draws.",
    loss: `Against perfect play every column loses${best.ends_in ? `, this one in ${best.ends_in}` : ""}.`,
  }[best.outcome];
}

/** Two short lines, such as "wins" and "in 5". */
export function inWords({ outcome, ends_in, value }) {
  if (!outcome) return [value === null ? "?" : `≈${signed(value, 1)}`, ""];
  return [{ win: "wins", draw: "draws", loss: "loses" }[outcome], ends_in ? `in ${ends_in}` : ""];
}

/** A busy solver is no reason to go without an estimate. */
async function solve(rules, moves, seconds, signal) {
  try {
    const reply = await call("solve", { body: { rules, moves, seconds, scores: true }, signal });
    return { ...reply, columns: reply.columns.filter(({ legal }) => legal) };
  } catch (error) {
    if (error.code !== "overloaded" || !hasMember(rules)) throw error;
    return unsolved(rules, moves);
  }
}

const unsolved = (rules, moves) => ({ ...UNPROVEN, columns: positionAfter(rules, moves).legal.map((column) => ({ ...UNPROVEN, column })) });

const isProven = (reply) => reply.columns.every(({ outcome }) => outcome);

const factsIn = (reply) => [reply, ...reply.columns].flatMap(({ outcome, score }) => [outcome, score]).filter((fact) => fact !== null).length;

/** One search of the position would leave poor columns unvisited, so each gets its own. */
async function estimate(rules, moves, signal) {
  if (!hasMember(rules)) return null;
  const { legal } = positionAfter(rules, moves);
  const positions = legal.map((column) => ({ moves: moves + column }));
  const { results } = await call("move/batch", { body: { rules, agent: ESTIMATOR, positions }, signal });
  const value = (next, index) => (next.over ? Number(next.winner !== null) : -(results[index].value ?? 0));
  return new Map(legal.map((column, index) => [column, value(positionAfter(rules, moves + column), index)]));
}

function combine(rules, solved, estimates) {
  const columns = solved.columns.map((each) => ({ ...each, value: VALUES[each.outcome] ?? estimates?.get(each.column) ?? null }));
  const centre = (rules.columns.length + 1) / 2;
  // The ends that aren't proven are the distant ones. The solver's own line settles a tie.
  const merits = ({ value, score, column }) => [value, score ?? value / 2, column === Number(solved.line?.[0]), -Math.abs(column - centre)];
  const byMerit = (a, b) => merits(b).map((merit, index) => merit - merits(a)[index]).find(Boolean) ?? 0;
  // A column that is proven to lose is the last resort, whatever the others' estimates.
  const open = solved.outcome === "loss" ? columns : columns.filter(({ outcome }) => outcome !== "loss");
  const [best] = [...(open.length ? open : columns)].sort(byMerit);
  return { whole: { ...solved, value: VALUES[solved.outcome] ?? (estimates && best.value) }, columns, best };
}
