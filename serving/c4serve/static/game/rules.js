// Enough of the rules to drop a disc without waiting for the service. A game is its columns: "4453".

export const COLUMNS = [1, 2, 3, 4, 5, 6, 7];
export const ROWS = 6;
export const SIDE_NAMES = { 1: "Red", 2: "Yellow" };

export const sideAt = (ply) => 1 + (ply % 2);

/** `row` counts from 0, at the bottom. */
export const squareAt = (column, row) => `${"abcdefg"[column - 1]}${row + 1}`;

/** `stacks[column]` holds sides from the bottom up. A square is named as in "d1". */
export function positionAfter(moves) {
  const stacks = Object.fromEntries(COLUMNS.map((column) => [column, []]));
  [...moves].forEach((column, ply) => stacks[column].push(sideAt(ply)));
  const column = Number(moves.at(-1));
  const row = stacks[column]?.length - 1;
  const winning = moves ? linesThrough(stacks, column, row) : [];
  const over = winning.length > 0 || moves.length === ROWS * COLUMNS.length;
  return {
    stacks,
    winning,
    over,
    last: moves ? squareAt(column, row) : null,
    winner: winning.length ? sideAt(moves.length - 1) : null,
    toMove: sideAt(moves.length),
    legal: over ? [] : COLUMNS.filter((each) => stacks[each].length < ROWS),
  };
}

/** The columns or squares before the first that can't be played. None from text with two readings. */
export function legalStart(text) {
  const move = /[a-z]\d?|[^\s,;-]/gi;
  const gaps = new Set(text.split(move).slice(1, -1));
  let moves = "";
  for (const written of gaps.size > 1 ? [] : (text.toLowerCase().match(move) ?? [])) {
    const { legal, stacks } = positionAfter(moves);
    const namesOf = (column, square = squareAt(column, stacks[column].length)) => [`${column}`, square[0], square];
    const column = legal.find((each) => namesOf(each).includes(written));
    if (!column) return moves;
    moves += column;
  }
  return "";
}

function linesThrough(stacks, column, row) {
  const side = stacks[column][row];
  const run = (x, y, dx, dy) =>
    stacks[x]?.[y] === side ? [squareAt(x, y), ...run(x + dx, y + dy, dx, dy)] : [];
  return [[0, 1], [1, 0], [1, 1], [1, -1]]
    .map(([dx, dy]) => [...run(column, row, dx, dy), ...run(column - dx, row - dy, -dx, -dy)])
    .filter((line) => line.length >= 4)
    .flat();
}
