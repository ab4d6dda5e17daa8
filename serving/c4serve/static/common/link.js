// Reading and writing the address. docs/playing.md lists its fields.

import { USUAL, legalStart, rulesNamed } from "../game/rules.js";
import { call } from "./api.js";
import { fetchService } from "./roster.js";
import { recall } from "./storage.js";

const FIELDS = {
  play: ["moves", "opening", "agent", "side"],
  watch: ["moves", "opening", "first", "second"],
  analysis: ["moves", "opening"],
  puzzle: ["seed", "difficulty"],
  run: ["run"],
  games: ["of", "against", "result", "match", "page"],
};
const VIEWS = ["play", "puzzle", "analysis", "league", "run", "games"];
const ADDED_BY_OTHER_SITES = /^(utm_.*|.*clid|ref|igshid)$/;

export function addressOf(rules, fields) {
  const query = new URLSearchParams({ ...(rules !== USUAL && { rules }), ...fields });
  return `?${query}`.replaceAll("%40", "@").replaceAll("%7E", "~");
}

/**
 * The `rules` to choose, the `view` to show, the view that the `fields` are `about`, and a `notice` for the person.
 * Whatever is wrong with the link is reported and left out; the rest is kept.
 */
export async function readLink() {
  const query = new URLSearchParams(location.search);
  const [problems, fields] = [[], {}];
  const asked = query.get("view") ?? "play";
  if (!VIEWS.includes(asked)) problems.push(`There is no view “${asked}”; there are ${VIEWS.join(", ")}.`);
  let about = query.has("first") || query.has("second") ? "watch" : "play";
  if (["analysis", "puzzle", "run", "games"].includes(asked)) about = asked;

  let names = [...new Set(query.keys())].filter((name) => name !== "view" && !ADDED_BY_OTHER_SITES.test(name));
  let rules = null;
  try {
    if (query.has("rules")) rules = await readRules(query.get("rules"));
    else if (about !== "puzzle" && names.some((name) => FIELDS[about].includes(name))) rules = await rulesImpliedBy(Object.fromEntries(query));
  } catch (error) {
    if (error.temporary) throw error;
    problems.push(error.message, "Without its board, the rest was left out.");
    names = [];
  }
  if (about === "puzzle" && rules && rules !== USUAL) problems.push(`There are puzzles only for ${USUAL}, and none for ${rules}.`);
  // The address of 7x6's League view has no rules either, so only these take the person's own choice.
  rules ??= await offeredRules(asked === "play" || asked === "puzzle" ? recall("rules", null) : null);

  for (const name of names) {
    if (name !== "rules" && !FIELDS[about].includes(name)) {
      problems.push(`“${name}=${query.get(name)}” was left out: the fields here are ${FIELDS[about].join(", ")}.`);
      continue;
    }
    if (query.getAll(name).length > 1) problems.push(`It gives ${name} twice, and the first was used.`);
    if (name === "rules") continue;
    try {
      fields[name] = await READERS[name](query.get(name), rules);
    } catch (error) {
      if (error.temporary) throw error;
      problems.push(error.message);
      const start = name === "moves" && legalStart(rules, query.get(name));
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
  const lacking = (about === "run" && !fields.run) || (about === "games" && !fields.of && !fields.match);
  if (lacking) problems.push(about === "run" ? "It names no run." : "It needs of or match, to say whose games.");
  const notice = problems.length ? ["This link has a problem.", ...problems].join(" ") : "";
  return { rules, view: asked === "league" || lacking ? "league" : about, about, fields, notice };
}

const readRules = async (rules) => rulesNamed((await call("position", { body: { rules } })).rules);

/** A game that names no board is 7x6, unless it names a member that isn't. */
export async function rulesImpliedBy({ agent, first, second, of }) {
  for (const name of [agent, first, second, of].filter((each) => typeof each === "string")) {
    const refusal = await readAgent(name, USUAL).catch((error) => error);
    if (refusal.field === "rules") return rulesNamed((await call(`members/${encodeURIComponent(name.split(/[@~]/)[0])}`)).rules);
  }
  return USUAL;
}

async function offeredRules(wanted) {
  const { boards } = await fetchService();
  return rulesNamed([wanted, USUAL.name, ...boards].find((name) => boards.includes(name)) ?? USUAL.name);
}

const readMoves = async (moves, rules) => (await call("position", { body: { rules, moves } })).moves;

async function readAgent(agent, rules) {
  await call("move/batch", { body: { rules, agent, positions: [] } }).catch((error) => {
    if (!error.temporary) throw error; // Otherwise its first move will say what is wrong.
  });
  return agent;
}

const numberLike = (pattern, otherwise) => (text) => {
  if (!pattern.test(text.trim())) throw new Error(otherwise);
  return Number(text);
};

const readName = (text) => text.trim(); // The service says if it knows no such thing.

function readResult(text) {
  if (!["win", "draw", "loss", "forfeit"].includes(text)) throw new Error("The result must be win, draw, loss or forfeit.");
  return text;
}

const READERS = {
  moves: readMoves,
  opening: numberLike(/^\d{1,2}$/, "The opening must be a number of moves."),
  agent: readAgent,
  first: readAgent,
  second: readAgent,
  side: numberLike(/^[12]$/, "The side must be 1 or 2."),
  seed: numberLike(/^-?\d{1,15}$/, "The seed must be a whole number of at most 15 digits."),
  difficulty: numberLike(/^[1-5]$/, "The difficulty must be 1 to 5."),
  run: readName,
  of: readName,
  against: readName,
  match: readName,
  result: readResult,
  page: numberLike(/^[1-9]\d{0,6}$/, "The page must be a number from 1."),
};
