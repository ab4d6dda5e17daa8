// A member's network and settings, in plain words.

import { element } from "../common/dom.js";
import { counted } from "../common/figures.js";

const LEARNERS = { search: "Self-play with search", ppo: "PPO", sac: "SAC", dqn: "DQN" };
const FRAMEWORKS = { torch: "PyTorch", tf2: "TensorFlow 2", onnx: "ONNX" };
const SETTINGS = {
  learner: "Learner",
  framework: "Framework",
  width: "The network's width",
  blocks: "The network's residual blocks",
  seed: "Seed",
  trial: "Trial",
  simulations: "Simulations for each training move",
  exploration: "Weight of the policy in its search",
  exact_nodes: "Nodes of exact search in a simulation",
  noise: "Noise added to the search's first choice",
  longest_opening: "Most random moves in an opening",
  trace_decay: "Share of a value that later moves decide",
  policy_temperature: "Softness of the policy that it aims for",
  buffer_positions: "Positions kept to learn from",
  samples_a_position: "Times that it learns from each position",
  value_weight: "Weight of the value's loss",
  weight_decay: "Weight decay",
  batch_size: "Positions in each update",
  win_rate_threshold: "Score that earns a new member",
  min_games: "Fewest games between members",
  matchmaking: "Opponents are drawn",
  exploiters: "Exploiters trained against it",
  learning_rate: "Learning rate, at its peak",
  first_learning_rate: "Learning rate of its line's first run",
  mean_of: "Its weights are the mean of",
  ppo_steps: "Moves in each iteration",
  ppo_epochs: "Passes over those moves",
  gamma: "Discount for each move",
  gae_lambda: "Smoothing of its advantages",
  clip: "Most that an update moves a probability",
  entropy: "Bonus for varied play",
  ppo_value_weight: "Weight of the value's loss",
};
const CHOICES = { learner: LEARNERS, framework: FRAMEWORKS, matchmaking: { uniform: "evenly", pfsp: "most among those that it fails to beat" } };

const lookUp = (words, key, otherwise = key) => (Object.hasOwn(words, key) ? words[key] : otherwise);

/** Those that are null, undefined or false are left out. */
export function factList(facts) {
  const known = facts.filter(([, fact]) => fact || fact === 0);
  return element("dl", { class: "facts" }, ...known.map(([name, fact]) => element("div", {}, element("dt", {}, name), element("dd", {}, `${fact}`))));
}

export const learnerOf = ({ algorithm, framework }) => `${lookUp(LEARNERS, algorithm)}, in ${lookUp(FRAMEWORKS, framework)}`;

export function networkOf({ network: { width, blocks }, imported, algorithm }) {
  if (width) return `${counted(blocks, "residual block")}, ${width} units wide`;
  if (imported) return `Imported from ${lookUp(FRAMEWORKS, imported.framework)}; it reads the board as “${imported.layout}”`;
  return algorithm === "sac" ? "Dense layers" : "Its trainer's own module";
}

export function settingsList(settings) {
  const inWords = (name, value) => {
    if (typeof value === "number") return value.toLocaleString("en", Number.isInteger(value) ? {} : { maximumSignificantDigits: 3 });
    if (typeof value === "boolean") return value ? "yes" : "no";
    return lookUp(lookUp(CHOICES, name, {}), value);
  };
  const list = factList(Object.entries(settings).map(([name, value]) => [lookUp(SETTINGS, name, name.replaceAll("_", " ")), inWords(name, value)]));
  list.classList.add("settings");
  return list;
}
