// A game as someone pastes it: its moves, a link to it, a line of a match's records, or a board.

import { ServiceError, call, sentence } from "../common/api.js";
import { COLUMNS, ROWS, positionAfter, sideAt } from "./rules.js";

/** Gives { moves, opening, warnings }, or rejects with a ServiceError that says what is wrong. */
export async function readPasted(text, signal) {
  const read = (body) => call("position", { body, signal });
  const { moves: written, opening } = unwrap(text.trim());
  const position = await read({ moves: written ?? text }).catch((error) => {
    if (!error.message.includes("belongs in board")) throw error;
    return read({ board: text });
  });
  const warnings = position.warnings.map(sentence);
  if (position.moves !== null) return { moves: position.moves, opening: opening ?? 0, warnings };
  const moves = movesReaching(position.board);
  if (moves === null) throw new ServiceError("No order of moves reaches this board.", 422);
  return { moves, warnings: [...warnings, "A board doesn't say in what order it was played, so these moves are only one way to reach it."] };
}

function unwrap(text) {
  try {
    return text.startsWith("{") ? JSON.parse(text) : { moves: new URL(text).searchParams.get("moves") };
  } catch {
    return {};
  }
}

function movesReaching(rows) {
  const discs = rows.flat().filter(Boolean).length;
  const tried = new Set();
  const extend = (moves) => {
    if (moves.length === discs) return moves;
    const filled = [...moves].sort().join(""); // The board fixes the colours, so the heights say it all.
    if (tried.has(filled)) return null;
    tried.add(filled);
    const { stacks, over } = positionAfter(moves);
    for (const column of over ? [] : COLUMNS) {
      const found = rows[ROWS - 1 - stacks[column].length]?.[column - 1] === sideAt(moves.length) && extend(moves + column);
      if (found) return found;
    }
    return null;
  };
  return extend("");
}
