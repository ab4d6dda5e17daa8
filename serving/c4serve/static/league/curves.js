// A run's Elo and mistakes as it trained, each in the band of its 95% intervals. Each trial of an experiment has its own line.

import { $, element, setText, shape } from "../common/dom.js";
import { counted } from "../common/figures.js";
import { distance, inFull, mistakeRate } from "./ratings.js";

const [HEIGHT, LEFT, RIGHT, TOP, BOTTOM] = [240, 46, 14, 10, 40];
const [TICK_WIDTH, TICK_HEIGHT] = [70, 40];
const COLOURS = 6; // As run.css has.
const AXES = { cpu_minutes: "CPU minutes", number: "Place in the run" };
const BOUND_MARKS = { lower: "M-5,3L0,-5L5,3Z", upper: "M-5,-3L0,5L5,-3Z" };

export function drawCurves(report) {
  const { axis, pruned, strongest, positions, no_mistakes_because } = report;
  const everyone = [...report.members, ...pruned].sort((a, b) => a.number - b.number);
  const trials = [...new Set(everyone.map(({ trial }) => trial))];
  const pointsOf = (field, scale, describe) =>
    everyone
      .filter((member) => member[field] !== null && member[`${field}_bound`] !== "neither")
      .map((member) => {
        const [value, low, high] = ["", "_low", "_high"].map((end) => scale * member[field + end]);
        const bound = member[`${field}_bound`];
        const kind = member.id === strongest ? "strongest" : pruned.includes(member) ? "pruned" : "";
        const fixed = { lower: low, upper: high }[bound]; // The estimate and the other end would be guesses.
        const words = `${member.id}${member.trial ? `, of trial ${member.trial}` : ""}: ${describe(member)}`;
        return { x: member[axis], y: fixed ?? value, low: fixed ?? low, high: fixed ?? high, bound, kind, words, line: trials.indexOf(member.trial) };
      });
  const ratings = pointsOf("elo", 1, (member) => `Elo ${inFull(distance(member, "elo"))}`);
  const mistakes = pointsOf("mistake_rate", 100, (member) => inFull(mistakeRate(member)));
  const along = { name: AXES[axis], last: Math.max(...everyone.map((member) => member[axis])), whole: axis === "number" };
  const marks = [
    "Without search, with random play at 0.",
    strongest && "The large dot is the strongest.",
    ratings.some(({ bound }) => bound) && "A triangle is “at least” or “at most”.",
    pruned.length && "A hollow dot was pruned.",
  ];
  const keys = trials.length > 1 ? trials.map((trial, line) => element("li", { class: colourOf(line) }, element("span", {}, trial ?? "no trial"))) : [];
  $("trials").replaceChildren(...keys);
  $("trials").hidden = !keys.length;
  drawCurve($("elo-curve"), ratings, along, "");
  setText($("elo-note"), ratings.length ? marks.filter(Boolean).join(" ") : "No games rate these members yet.");
  drawCurve($("mistakes-curve"), mistakes, along, "%");
  setText($("mistakes-note"), no_mistakes_because ? `They are left out, because ${no_mistakes_because}.` : `Moves that give away a win or a draw, in ${counted(positions, "position")}.`);
}

const colourOf = (line) => `line-${line % COLOURS}`;

/** Round values from at or below `low` to at or above `high`, about `count` of them. */
function ticksFor(low, high, count, leastStep = 0) {
  const rough = Math.max((high - low || 1) / Math.max(1, count), leastStep);
  const step = [1, 2, 5, 10].map((each) => each * 10 ** Math.floor(Math.log10(rough))).find((each) => each >= rough);
  const first = Math.floor(low / step);
  return Array.from({ length: Math.max(1, Math.ceil(high / step) - first) + 1 }, (_, index) => Number(((first + index) * step).toPrecision(12)));
}

function drawCurve(figure, points, along, unit) {
  const [svg, reading] = figure.children;
  figure.hidden = !points.length;
  if (!points.length) return;
  const width = figure.clientWidth;
  const last = along.last || 1;
  const across = ticksFor(0, last, (width - LEFT) / TICK_WIDTH, Number(along.whole)).filter((tick) => tick <= last);
  const [lowest, highest] = [Math.min(...points.map(({ low }) => low)), Math.max(...points.map(({ high }) => high))];
  const up = ticksFor(unit ? 0 : lowest, highest, HEIGHT / TICK_HEIGHT);
  const x = (value) => LEFT + (value / last) * (width - LEFT - RIGHT);
  const y = (value) => TOP + ((up.at(-1) - value) / (up.at(-1) - up[0])) * (HEIGHT - TOP - BOTTOM);
  const radius = points.length > width / 8 ? 1.5 : 3;
  const mark = (point) =>
    point.bound
      ? shape("path", { class: `point ${point.kind}`, d: BOUND_MARKS[point.bound], transform: `translate(${x(point.x)},${y(point.y)})` })
      : shape("circle", { class: `point ${point.kind}`, cx: x(point.x), cy: y(point.y), r: point.kind === "strongest" ? 5.5 : radius });
  const line = (number) => {
    const own = points.filter((point) => point.line === number);
    const trace = (end) => own.filter(({ bound }) => !bound).map((point) => `${x(point.x)},${y(point[end])}`);
    return shape(
      "g",
      { class: colourOf(number) },
      shape("polygon", { class: "band", points: [...trace("low"), ...trace("high").reverse()].join(" ") }),
      shape("polyline", { class: "trace", points: trace("y").join(" ") }),
      ...own.map(mark),
    );
  };
  const label = (tick) => tick.toLocaleString("en").replace("-", "−");
  const pointer = shape("line", { class: "pointer", y1: TOP, y2: HEIGHT - BOTTOM, visibility: "hidden" });
  svg.setAttribute("viewBox", `0 0 ${width} ${HEIGHT}`);
  svg.setAttribute("aria-label", `From ${points[0].words}, to ${points.at(-1).words}. The table of members has every figure.`);
  svg.replaceChildren(
    ...up.map((tick) => shape("line", { class: "rule", x1: LEFT, x2: width - RIGHT, y1: y(tick), y2: y(tick) })),
    ...up.map((tick) => shape("text", { x: LEFT - 8, y: y(tick) + 4, "text-anchor": "end" }, label(tick) + unit)),
    ...across.map((tick) => shape("text", { x: x(tick), y: HEIGHT - BOTTOM + 17 }, label(tick))),
    shape("text", { x: (LEFT + width) / 2, y: HEIGHT - 4 }, along.name),
    pointer,
    ...[...new Set(points.map((point) => point.line))].map(line),
  );
  const read = (point) => setText(reading, point.words);
  read(points.find(({ kind }) => kind === "strongest") ?? points.at(-1));
  svg.onpointermove = svg.onpointerdown = ({ clientX, clientY }) => {
    const { left, top } = svg.getBoundingClientRect();
    const away = (point) => Math.hypot(x(point.x) + left - clientX, (y(point.y) + top - clientY) / 10); // Height only parts the trials.
    const nearest = points.reduce((a, b) => (away(b) < away(a) ? b : a));
    for (const [name, value] of Object.entries({ x1: x(nearest.x), x2: x(nearest.x), visibility: "visible" })) pointer.setAttribute(name, value);
    read(nearest);
  };
}
