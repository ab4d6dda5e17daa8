// The puzzles that the person has tried, and how many they have solved in a row.

import { addOnce, recall, remember } from "../common/storage.js";

const MOST_PASSED_OVER = 20; // Beyond that, nearly every puzzle of the difficulty has been tried.

export const streak = () => recall("streak", { now: 0, best: 0 });

export const isTried = ({ moves }) => recall("puzzles", []).includes(moves);

/** Only the first go at a puzzle changes the streak. False for any other. */
export function settle({ moves }, solved) {
  if (!addOnce("puzzles", moves)) return false;
  const { now, best } = streak();
  remember("streak", solved ? { now: now + 1, best: Math.max(best, now + 1) } : { now: 0, best });
  return true;
}

/** Seeds in a row, from a random one, give every puzzle of a difficulty before any comes again. */
export async function freshPuzzle(difficulty, ask) {
  const name = `last-puzzle:${difficulty}`;
  for (let passed = 0; ; passed++) {
    const last = recall(name, null);
    const puzzle = await ask({ difficulty, ...(last !== null && { seed: last + 1 }) });
    remember(name, puzzle.seed);
    if (!isTried(puzzle) || passed === MOST_PASSED_OVER) return puzzle;
  }
}
