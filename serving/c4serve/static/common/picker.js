// Finding a member among hundreds: by some words, and in groups.

import { element } from "./dom.js";
import { roster } from "./roster.js";

export const ENTRANTS = "Entrants"; // No run has a capital in its name.
const FEW = 20; // A list this short needs no filter.

export const badgesOf = ({ best, aliases, problem }) => [best && "best", ...aliases, problem && "can't play"].filter(Boolean);

/** Every word must be found. A pattern such as mine-v* is read as its words. */
export function matching(members, text) {
  const words = text.toLowerCase().split(/[\s*]+/);
  return members.filter((member) => {
    const known = [member.id, member.run, member.entrant ? ENTRANTS : member.algorithm, ...badgesOf(member)].join(" ").toLowerCase();
    return words.every((word) => known.includes(word));
  });
}

/** [name, members] for each run, and one for all the entrants. The order is kept. */
export function byRun(members) {
  const groups = new Map();
  for (const member of members) {
    const name = member.entrant ? ENTRANTS : member.run;
    groups.set(name, [...(groups.get(name) ?? []), member]);
  }
  return [...groups];
}

export const optionGroup = (label, options) => element("optgroup", { label }, ...options.map(([text, value]) => new Option(text, value)));

/** The options for those that can play and that the `filter` input finds. The one `chosen` stays. */
export function memberOptions(filter, chosen) {
  const playable = roster.members.filter(({ problem }) => !problem);
  const label = filter.closest("label");
  label.hidden = playable.length <= FEW;
  const found = new Set(matching(playable, label.hidden ? "" : filter.value));
  const option = (member) => [[member.id, ...member.aliases].join(" · "), member.id];
  const offered = playable.filter((member) => found.has(member) || member.id === chosen);
  return byRun(offered).map(([name, members]) => optionGroup(name, members.map(option)));
}
