// A game as someone pastes it: its moves, a link to it or to a puzzle, a line of a match's records, or a board.

import { ServiceError, call } from "../common/api.js";
import { rulesImpliedBy } from "../common/link.js";
import { USUAL, positionAfter, rulesNamed, sideAt } from "./rules.js";

const MADE_UP = "A board doesn't say in what order it was played, so these moves are only one way to reach it, and a review leaves them out.";
const MOST_TRIED = 50_000; // About a second. A large board has up to a billion positions on the way to it.

/**
 * Gives { rules, moves, opening, notice }, or rejects with a ServiceError that says what is wrong.
 * A link or a record has its own rules, and anything else is for those `chosen`.
 */
export async function readPasted(text, chosen, signal) {
  const fields = unwrap(text) ?? { rules: chosen, moves: text };
  fields.rules ??= await rulesImpliedBy(fields);
  const read = (body) => call("position", { body: { rules: fields.rules, ...body }, signal });
  if (fields.view === "puzzle" && fields.seed) {
    const { seed, difficulty } = fields;
    const { moves } = await call(`puzzle?${new URLSearchParams({ seed, ...(difficulty && { difficulty }) })}`, { signal });
    return { rules: USUAL, moves, opening: moves.length };
  }
  if (fields.moves === undefined) throw new ServiceError("That holds no moves.", 422);
  const position = await read({ moves: fields.moves }).catch((error) => {
    if (error.belongsIn !== "board") throw error;
    return read({ board: fields.moves });
  });
  const rules = rulesNamed(position.rules);
  if (position.moves !== null) {
    return { rules, moves: position.moves, opening: Math.max(0, Math.min(parseInt(fields.opening) || 0, position.moves.length)) };
  }
  const moves = movesReaching(rules, position.board);
  if (moves === null) throw new ServiceError("No order of moves reaches this board.", 422);
  return { rules, moves, opening: moves.length, notice: MADE_UP };
}

/** The fields of a link or of a record, if it is one. Its `moves` are for the service to read, which knows other sites' links too. */
function unwrap(text) {
  const [, query] = text.trim().match(/^[^\s{?]*\?(\w+=[^\s#>]*)\S*$/) ?? [];
  if (query) return { ...Object.fromEntries(new URLSearchParams(query)), moves: text };
  try {
    return text.trim().startsWith("{") ? JSON.parse(text) : null;
  } catch {
    return null;
  }
}

function movesReaching(rules, rows) {
  const discs = rows.flat().filter(Boolean).length;
  const heightOf = (column) => rows.filter((row) => row[column - 1]).length;
  const heights = Object.fromEntries(rules.columns.map((column) => [column, heightOf(column)]));
  const tried = new Set();
  const extend = (moves) => {
    if (moves.length === discs) return moves;
    const filled = [...moves].sort().join(""); // The board fixes the colours, so the heights say it all.
    if (tried.has(filled)) return null;
    tried.add(filled);
    if (tried.size > MOST_TRIED) throw new ServiceError("No order of moves that reaches this board was found in time.", 422);
    const { stacks, legal } = positionAfter(rules, moves);
    const left = (column) => heights[column] - stacks[column].length;
    // A column that is left for last would have to alternate all the way up.
    for (const column of legal.sort((a, b) => left(b) - left(a))) {
      const found = rows[rules.rows - 1 - stacks[column].length]?.[column - 1] === sideAt(moves.length) && extend(moves + column);
      if (found) return found;
    }
    return null;
  };
  return extend("");
}
