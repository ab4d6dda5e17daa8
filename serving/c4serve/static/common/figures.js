// Figures as the terminal writes them.

/** As in Python, an exact tie goes to the even digit. `toFixed` and `Math.round` send it up. */
export function rounded(value, digits = 0) {
  const size = Math.abs(value);
  const isTie = (size * 2 ** (digits + 1)) % 2 === 1; // No other tie can be held in binary.
  const text = (isTie ? (2 * Math.round((size * 10 ** digits) / 2)) / 10 ** digits : size).toFixed(digits);
  return value < 0 && Number(text) ? `−${text}` : text;
}

export function signed(value, digits = 0) {
  const text = rounded(value, digits);
  return Number(text) > 0 ? `+${text}` : text;
}

export const counted = (count, noun) => `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;

export const percent = (share, digits = 0) => `${rounded(100 * share, digits)}%`;
