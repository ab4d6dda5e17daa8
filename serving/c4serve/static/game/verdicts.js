// What a position and its columns are worth: proven by the solver where it has time, and otherwise
// estimated by the best member. A verdict is for the side to move, and has a `value` from -1 to 1 and,
// if it is proven, an `outcome` and perhaps `ends_in`.

import { call } from "../common/api.js";
import { signed } from "../common/figures.js";
import { positionAfter } from "./rules.js";

const ESTIMATOR = "best@400";
const [QUICK_SECONDS, SLOW_SECONDS] = [0.5, 3];
const SCORES_FROM_PLY = 8; // Before it, a distant end takes the solver far longer than a person waits.
const VALUES = { win: 1, draw: 0, loss: -1 };

/** Yields { whole, columns, best }: a quick judgement, and then a deeper one if it needs one. */
export async function* judge(moves, signal) {
  const quick = await solve(moves, QUICK_SECONDS, signal);
  const proven = quick.columns.every(({ outcome }) => outcome);
  const estimates = proven ? new Map() : await estimate(moves, signal);
  yield combine(quick, estimates);
  if (proven && (moves.length < SCORES_FROM_PLY || quick.columns.every(({ score }) => score !== null))) return;
  const slow = await solve(moves, SLOW_SECONDS, signal);
  if (factsIn(slow) > factsIn(quick)) yield combine(slow, estimates);
}

export async function hintFor(moves, signal) {
  let best;
  for await (const judgement of judge(moves, signal)) {
    best = judgement.best;
    if (best.outcome && best.outcome === judgement.whole.outcome) break;
  }
  const worth = {
    win: `It ${inWords(best).join(" ").trim()}.`,
    draw: "It draws.",
    loss: `Against perfect play every column loses${best.ends_in ? `, this one in ${best.ends_in}` : ""}.`,
  }[best.outcome];
  return { column: best.column, text: `Hint: column ${best.column}. ${worth ?? "That is only the network's estimate."}` };
}

/** Two short lines, such as "wins" and "in 5". */
export function inWords({ outcome, ends_in, value }) {
  if (!outcome) return [`≈${signed(value, 1)}`, ""];
  return [{ win: "wins", draw: "draws", loss: "loses" }[outcome], ends_in ? `in ${ends_in}` : ""];
}

async function solve(moves, seconds, signal) {
  const reply = await call("solve", { body: { moves, seconds, scores: true }, signal });
  return { ...reply, columns: reply.columns.filter(({ legal }) => legal) };
}

const factsIn = (reply) => [reply, ...reply.columns].flatMap(({ outcome, score }) => [outcome, score]).filter((fact) => fact !== null).length;

/** One search of the position would leave poor columns unvisited, so each gets its own. */
async function estimate(moves, signal) {
  const { legal } = positionAfter(moves);
  const positions = legal.map((column) => ({ moves: moves + column }));
  const { results } = await call("move/batch", { body: { agent: ESTIMATOR, positions }, signal });
  const value = (next, index) => (next.over ? Number(next.winner !== null) : -(results[index].value ?? 0));
  return new Map(legal.map((column, index) => [column, value(positionAfter(moves + column), index)]));
}

function combine(solved, estimates) {
  const columns = solved.columns.map((each) => ({ ...each, value: VALUES[each.outcome] ?? estimates.get(each.column) }));
  // The ends that aren't proven are the distant ones. The solver's own line settles a tie.
  const merits = ({ value, score, column }) => [value, score ?? value / 2, column === Number(solved.line?.[0]), -Math.abs(column - 4)];
  const byMerit = (a, b) => merits(b).map((merit, index) => merit - merits(a)[index]).find(Boolean) ?? 0;
  // A column that is proven to lose is the last resort, whatever the others' estimates.
  const open = solved.outcome === "loss" ? columns : columns.filter(({ outcome }) => outcome !== "loss");
  const [best] = [...(open.length ? open : columns)].sort(byMerit);
  return { whole: { ...solved, value: VALUES[solved.outcome] ?? best.value }, columns, best };
}
