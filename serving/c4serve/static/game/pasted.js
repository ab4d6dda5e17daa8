// A game as someone pastes it: its moves, a link to it or to a puzzle, a line of a match's records, or a board.

import { ServiceError, call } from "../common/api.js";
import { COLUMNS, ROWS, positionAfter, sideAt } from "./rules.js";

const MADE_UP = "A board doesn't say in what order it was played, so these moves are only one way to reach it, and a review leaves them out.";

/** Gives { moves, opening, notice }, or rejects with a ServiceError that says what is wrong. */
export async function readPasted(text, signal) {
  const read = (body) => call("position", { body, signal });
  const fields = unwrap(text);
  if (fields.view === "puzzle" && fields.seed) {
    const { seed, difficulty } = fields;
    const { moves } = await call(`puzzle?${new URLSearchParams({ seed, ...(difficulty && { difficulty }) })}`, { signal });
    return { moves, opening: moves.length };
  }
  if (fields.moves === undefined) throw new ServiceError("That holds no moves.", 422);
  const position = await read({ moves: fields.moves }).catch((error) => {
    if (error.belongsIn !== "board") throw error;
    return read({ board: fields.moves });
  });
  if (position.moves !== null) {
    return { moves: position.moves, opening: Math.max(0, Math.min(parseInt(fields.opening) || 0, position.moves.length)) };
  }
  const moves = movesReaching(position.board);
  if (moves === null) throw new ServiceError("No order of moves reaches this board.", 422);
  return { moves, opening: moves.length, notice: MADE_UP };
}

/** The fields of a link or of a record. Its `moves` are for the service to read, which knows other sites' links too. */
function unwrap(text) {
  const [, query] = text.trim().match(/^[^\s{?]*\?(\w+=[^\s#>]*)\S*$/) ?? [];
  if (query) return { ...Object.fromEntries(new URLSearchParams(query)), moves: text };
  try {
    return text.trim().startsWith("{") ? JSON.parse(text) : { moves: text };
  } catch {
    return { moves: text };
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
