// Reading and writing the address. docs/playing.md lists its fields.

import { legalStart } from "../game/rules.js";
import { call } from "./api.js";

const FIELDS = {
  play: ["moves", "opening", "agent", "side"],
  watch: ["moves", "opening", "first", "second"],
  analysis: ["moves", "opening"],
  puzzle: ["seed", "difficulty"],
};
const VIEWS = ["play", "puzzle", "analysis", "league"];
const ADDED_BY_OTHER_SITES = /^(utm_.*|.*clid|ref|igshid)$/;

export const addressOf = (fields) => `?${new URLSearchParams(fields)}`.replaceAll("%40", "@").replaceAll("%7E", "~");

/**
 * The `view` to show, the view that the `fields` are `about`, and a `notice` for the person.
 * Whatever is wrong with the link is reported and left out; the rest is kept.
 */
export async function readLink() {
  const query = new URLSearchParams(location.search);
  const [problems, fields] = [[], {}];
  const asked = query.get("view") ?? "play";
  if (!VIEWS.includes(asked)) problems.push(`There is no view “${asked}”; there are ${VIEWS.join(", ")}.`);
  let about = query.has("first") || query.has("second") ? "watch" : "play";
  if (asked === "analysis" || asked === "puzzle") about = asked;

  for (const name of new Set(query.keys())) {
    if (name === "view" || ADDED_BY_OTHER_SITES.test(name)) continue;
    if (!FIELDS[about].includes(name)) {
      problems.push(`“${name}=${query.get(name)}” was left out: the fields here are ${FIELDS[about].join(", ")}.`);
      continue;
    }
    if (query.getAll(name).length > 1) problems.push(`It gives ${name} twice, and the first was used.`);
    try {
      fields[name] = await READERS[name](query.get(name));
    } catch (error) {
      if (error.temporary) throw error;
      problems.push(error.message);
      const start = name === "moves" && legalStart(query.get(name));
      if (!start) continue;
      fields.moves = start;
      problems.push(`The game is kept up to move ${start.length}.`);
    }
  }
  if (fields.opening) fields.opening = Math.min(fields.opening, fields.moves?.length ?? 0);
  if (about === "watch" && !(fields.first && fields.second)) {
    if (!query.has("first") || !query.has("second")) problems.push("It needs both first and second.");
    about = "play";
  }
  const notice = problems.length ? ["This link has a problem.", ...problems].join(" ") : "";
  return { view: asked === "league" ? asked : about, about, fields, notice };
}

const readMoves = async (moves) => (await call("position", { body: { moves } })).moves;

async function readAgent(agent) {
  await call("move/batch", { body: { agent, positions: [] } }).catch((error) => {
    if (!error.temporary) throw error; // Otherwise its first move will say what is wrong.
  });
  return agent;
}

const numberLike = (pattern, otherwise) => (text) => {
  if (!pattern.test(text.trim())) throw new Error(otherwise);
  return Number(text);
};

const READERS = {
  moves: readMoves,
  opening: numberLike(/^\d{1,2}$/, "The opening must be a number of moves."),
  agent: readAgent,
  first: readAgent,
  second: readAgent,
  side: numberLike(/^[12]$/, "The side must be 1 or 2."),
  seed: numberLike(/^-?\d{1,15}$/, "The seed must be a whole number of at most 15 digits."),
  difficulty: numberLike(/^[1-5]$/, "The difficulty must be 1 to 5."),
};
