// Ratings in words. After sweeps alone the games fix one end of an interval, or neither, and the
// estimate itself is a guess, so only that end is shown.

import { percent, rounded, signed } from "../common/figures.js";

/** A member's `field`, which is "elo" or "elo_from_best", as [the figure, its 95% interval]. */
export function distance(member, field) {
  if (member[field] === null) return ["unrated", ""];
  const write = field === "elo" ? rounded : signed;
  const [elo, low, high] = ["", "_low", "_high"].map((end) => write(member[field + end]));
  const bounded = { lower: `at least ${low}`, upper: `at most ${high}`, neither: "unknown" }[member[`${field}_bound`]];
  return bounded ? [bounded, ""] : [elo, `${low} to ${high}`];
}

/** A member's share of mistakes, in the same form. */
export function mistakeRate({ mistake_rate: rate, mistake_rate_low: low, mistake_rate_high: high }) {
  return rate === null ? ["not counted", ""] : [percent(rate, 1), `${percent(low, 1)} to ${percent(high, 1)}`];
}

export const inFull = ([value, interval]) => (interval ? `${value} (${interval})` : value);

export const recordInWords = ({ wins, draws, losses }) => `${wins} won, ${draws} drawn, ${losses} lost`;

/** Whose result it is, and what it says about the two. */
export function resultInWords({ a, b, wins, draws, losses, elo, elo_low, elo_high, bound }) {
  const [first, second] = a === b ? ["The first", "The second"] : [a, b];
  const tally = `${first} won ${wins}, drew ${draws} and lost ${losses}.`;
  if (elo_low <= 0 && elo_high >= 0) {
    if (bound) return `${tally} That is too few games to tell which is stronger.`;
    const range = `from ${rounded(-elo_low)} Elo weaker to ${rounded(elo_high)} stronger`;
    return `${tally} That doesn't tell which is stronger: it may be anything ${range}.`;
  }
  const [least, most] = [elo_low, elo_high].map((end) => rounded(Math.abs(end))).sort((x, y) => x - y);
  const margin = bound ? `at least ${least} Elo` : `${rounded(Math.abs(elo))} Elo (95% interval: ${least} to ${most})`;
  return `${tally} ${elo_low > 0 ? first : second} is stronger, by ${margin}.`;
}
