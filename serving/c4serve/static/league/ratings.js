// Ratings in words. After sweeps alone the games fix one end of an interval, or neither, and the
// estimate itself is a guess, so only that end is shown.

import { signed } from "../common/dom.js";

/** A member's `field`, which is "elo" or "elo_from_best", as [the figure, its 95% interval]. */
export function distance(member, field) {
  if (member[field] === null) return ["unrated", ""];
  const write = (value) => (field === "elo" ? signed(value, 0).replace("+", "") : signed(value, 0));
  const [elo, low, high] = ["", "_low", "_high"].map((end) => write(member[field + end]));
  const bounded = { lower: `at least ${low}`, upper: `at most ${high}`, neither: "unknown" }[member[`${field}_bound`]];
  return bounded ? [bounded, ""] : [elo, `${low} to ${high}`];
}

/** Whose result it is, and what it says about the two. */
export function resultInWords({ a, b, wins, draws, losses, elo, elo_low, elo_high, bound }) {
  const [first, second] = a === b ? ["The first", "The second"] : [a, b];
  const tally = `${first} won ${wins}, drew ${draws} and lost ${losses}.`;
  if (elo_low <= 0 && elo_high >= 0) {
    if (bound) return `${tally} That is too few games to tell which is stronger.`;
    const range = `from ${Math.round(-elo_low)} Elo weaker to ${Math.round(elo_high)} stronger`;
    return `${tally} That doesn't tell which is stronger: it may be anything ${range}.`;
  }
  const [least, most] = [elo_low, elo_high].map((end) => Math.round(Math.abs(end))).sort((x, y) => x - y);
  const margin = bound ? `at least ${least} Elo` : `${Math.round(Math.abs(elo))} Elo (95% interval: ${least} to ${most})`;
  return `${tally} ${elo_low > 0 ? first : second} is stronger, by ${margin}.`;
}
