// What a row of the ladder opens into.

import { element } from "../common/dom.js";
import { counted, rounded } from "../common/figures.js";
import { addressOf } from "../common/link.js";
import { linkTo } from "../common/navigation.js";
import { agentOf } from "../common/roster.js";
import { distance, inFull, recordInWords } from "./ratings.js";
import { factList, learnerOf, networkOf, settingsList } from "./words.js";

export function card(rules, member) {
  const { id, name, entrant, problem, settings } = member;
  const ratings = [
    ["Elo from random", inFull(distance(member, "elo"))],
    ["Elo from best", member.best ? "it is best" : inFull(distance(member, "elo_from_best"))],
    ["Rated on", counted(member.rated_games, "game")],
    ["Also called", member.aliases.join(", ")],
    [entrant ? "Entered" : "Published", member.published.slice(0, 10)],
  ];
  return [
    problem && element("p", { class: "problem" }, `It can't play: ${problem}.`),
    factList([...(entrant ? aboutEntrant(entrant) : aboutMember(member)), ...ratings]),
    Object.keys(settings).length > 0 && element("details", { id: `settings-${id}` }, element("summary", {}, "Settings"), settingsList(settings)),
    element(
      "p",
      { class: "links" },
      !problem && element("a", { href: addressOf(rules, { agent: agentOf(member, 0) }) }, `Play ${id}`),
      linkTo(rules, "games", { of: name }, "Its games"),
      entrant?.forfeits > 0 && linkTo(rules, "games", { of: name, result: "forfeit" }, "Its forfeits"),
      !entrant && linkTo(rules, "run", { run: member.run }, "Its run"),
    ),
  ].filter(Boolean);
}

const aboutMember = (member) => [
  ["Run", member.run],
  ["Parent", member.parent ?? "none"],
  ["Network", networkOf(member)],
  ["Learner", learnerOf(member)],
  ["Trained to beat", member.exploits],
  ["Training", member.imported ? "imported" : `${counted(member.games, "game")}, ${rounded(member.cpu_seconds / 60, 1)} CPU minutes`],
  ["Seed", member.seed],
];

const aboutEntrant = (entrant) => [
  ["Entrant", `${entrant.name}, version ${entrant.version}${entrant.latest ? ", its latest" : ", since replaced"}`],
  ["Record", recordInWords(entrant)],
  ["Forfeits", entrant.forfeits],
  ["Its games start", entrant.empty_board && "from the empty board, since it keeps its own"],
  ...entrant.warnings.map((warning) => ["Warning", warning]),
];
