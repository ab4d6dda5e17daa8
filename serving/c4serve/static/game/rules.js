// Enough of the rules to drop a disc without waiting for the service. A game is its columns: "4453".

export const SIDE_NAMES = { 1: "Red", 2: "Yellow" };

const known = new Map();

/** From a name as the service writes it, such as "9x6x5". There is one object for each, which text and JSON show as that name. */
export function rulesNamed(name) {
  if (!known.has(name)) {
    const [width, rows, inARow = 4] = name.split("x").map(Number);
    const columns = Array.from({ length: width }, (_, index) => index + 1);
    const lineName = ["three", "four", "five", "six"][inARow - 3];
    known.set(name, { name, columns, rows, inARow, lineName, cells: width * rows, toString: () => name, toJSON: () => name });
  }
  return known.get(name);
}

/** The puzzles' board, and that of any link or stored score that names none. */
export const USUAL = rulesNamed("7x6");

export const describeRules = ({ columns, rows, lineName }) => `${columns.length} columns, ${rows} rows, ${lineName} in a row`;

export const sideAt = (ply) => 1 + (ply % 2);

/** `row` counts from 0, at the bottom. */
export const squareAt = (column, row) => `${"abcdefghi"[column - 1]}${row + 1}`;

/** `stacks[column]` holds sides from the bottom up. A square is named as in "d1". */
export function positionAfter(rules, moves) {
  const stacks = Object.fromEntries(rules.columns.map((column) => [column, []]));
  [...moves].forEach((column, ply) => stacks[column].push(sideAt(ply)));
  const column = Number(moves.at(-1));
  const row = stacks[column]?.length - 1;
  const winning = moves ? linesThrough(stacks, column, row, rules.inARow) : [];
  const over = winning.length > 0 || moves.length === rules.cells;
  return {
    stacks,
    winning,
    over,
    last: moves ? squareAt(column, row) : null,
    winner: winning.length ? sideAt(moves.length - 1) : null,
    toMove: sideAt(moves.length),
    legal: over ? [] : rules.columns.filter((each) => stacks[each].length < rules.rows),
  };
}

/** The columns or squares before the first that can't be played. None from text with two readings. */
export function legalStart(rules, text) {
  const move = /[a-z]\d?|[^\s,;-]/gi;
  const gaps = new Set(text.split(move).slice(1, -1));
  let moves = "";
  for (const written of gaps.size > 1 ? [] : (text.toLowerCase().match(move) ?? [])) {
    const { legal, stacks } = positionAfter(rules, moves);
    const namesOf = (column, square = squareAt(column, stacks[column].length)) => [`${column}`, square[0], square];
    const column = legal.find((each) => namesOf(each).includes(written));
    if (!column) return moves;
    moves += column;
  }
  return "";
}

function linesThrough(stacks, column, row, inARow) {
  const side = stacks[column][row];
  const run = (x, y, dx, dy) =>
    stacks[x]?.[y] === side ? [squareAt(x, y), ...run(x + dx, y + dy, dx, dy)] : [];
  return [[0, 1], [1, 0], [1, 1], [1, -1]]
    .map(([dx, dy]) => [...run(column, row, dx, dy), ...run(column - dx, row - dy, -dx, -dy)])
    .filter((line) => line.length >= inARow)
    .flat();
}
