// Draw a map: a dot for each face, names, and a probe with lines to its nearest faces.

import { fill, h, svg } from "./dom.js";
import { name, thumbnail } from "./faces.js";
import { counted } from "./format.js";

export const NEAREST = 3; // the means of three people lie exactly in one plane

const MARGIN = 40;
const [FEW_PEOPLE, MOST_NAMES, MANY_FACES] = [10, 40, 150];
const [LETTER_WIDTH, LINE_HEIGHT, LONGEST_NAME] = [7.5, 15, 22];

function extent(places, axis) {
  const values = places.map((place) => place[axis]);
  const [low, high] = [Math.min(...values), Math.max(...values)];
  return { low, high, middle: (low + high) / 2, size: high - low };
}

/** One scale for both axes, so that distances look right. */
function projector(spots, width, height) {
  const [across, up] = [extent(spots, "x"), extent(spots, "y")];
  const scale = Math.min((width - 2 * MARGIN) / across.size, (height - 2 * MARGIN) / up.size, 1e9);
  return ({ x, y }) => ({
    x: width / 2 + scale * (x - across.middle),
    y: height / 2 - scale * (y - up.middle),
  });
}

/** Each goes beside its `places`, where it hides the fewest `dots`. One that would hide an earlier name is left out. */
function names(wanted, dots, width) {
  const placed = [];
  for (const { text, places, style } of wanted) {
    const letters = [...text];
    const short =
      letters.length > LONGEST_NAME ? `${letters.slice(0, LONGEST_NAME - 1).join("")}…` : text;
    const half = (LETTER_WIDTH * short.length) / 2 + 4;
    const [across, down] = [extent(places, "x"), extent(places, "y")];
    const covers = (at, other) =>
      Math.abs(other.x - at.x) < half + (other.half ?? 4) &&
      Math.abs(other.y - at.y) < (other.half ? LINE_HEIGHT : 12);
    const hidden = (at) => dots.filter((dot) => covers(at, dot)).length;
    const [best] = [
      [across.middle, down.low - 18],
      [across.middle, down.high + 18],
      [across.high + half + 10, down.middle],
      [across.low - half - 10, down.middle],
    ]
      .map(([x, y]) => ({ x: Math.min(Math.max(x, half), width - half), y }))
      .filter((at) => !placed.some((other) => covers(at, other)))
      .sort((a, b) => hidden(a) - hidden(b));
    if (best) placed.push({ ...best, half, short, style });
  }
  return placed.map(({ x, y, short, style }) =>
    svg("text", { x, y, style, class: style ? "who" : "who own" }, short),
  );
}

function landing({ x, y }, neighbours) {
  const lines = neighbours.map((end) =>
    svg("line", { class: "neighbour", x1: x, y1: y, x2: end.x, y2: end.y }),
  );
  return [lines, svg("path", { class: "probe", d: `M${x} ${y - 9}l9 9l-9 9l-9 -9z` })];
}

export function plot({ points, probe }, gallery, width) {
  const height = Math.round(Math.min(Math.max(0.55 * width, 320), 480));
  const place = projector(probe ? [...points, probe] : points, width, height);
  const near = probe?.answer.candidates.slice(0, NEAREST).map((each) => each.person_id) ?? [];
  const byPerson = Map.groupBy(points, (point) => point.person_id);
  const people = [...new Set([...near, ...byPerson.keys()])]
    .filter((id) => byPerson.has(id))
    .map((id, index) => ({
      faces: byPerson.get(id),
      text: byPerson.get(id)[0].label,
      places: byPerson.get(id).map(place),
      style: { "--hue": (265 + 137.5 * index) % 360 },
      r: points.length > MANY_FACES && !near.includes(id) ? 3.5 : 5.5,
      faint: probe && byPerson.size > FEW_PEOPLE && !near.includes(id),
    }));

  const tip = h("div.tip", { hidden: true });
  const dot = (face, r) => {
    const { x, y } = place(face);
    const onpointerenter = () => {
      fill(tip, thumbnail(gallery, face.face_id), name(face.label));
      Object.assign(tip.style, {
        left: `${Math.min(Math.max(x, 60), width - 60)}px`,
        top: `${y}px`,
      });
      tip.hidden = false;
    };
    return svg("circle", {
      cx: x,
      cy: y,
      r,
      onpointerenter,
      onpointerleave: () => (tip.hidden = true),
    });
  };
  const cluster = ({ faces, style, r, faint }) =>
    svg(
      "g",
      { class: faint ? "person faint" : "person", style },
      faces.map((face) => dot(face, r)),
    );

  const named = people.filter(({ faint }) => (probe ? !faint : people.length <= MOST_NAMES));
  if (probe) named.unshift({ text: "This photo", places: [place(probe)] });
  const summary = `Map of ${counted(points.length, "face")}${probe ? ", and this photo" : ""}`;
  const picture = svg(
    "svg",
    { width, height, role: "img", "aria-label": summary },
    people.toReversed().map(cluster),
    probe && landing(place(probe), probe.neighbours.map(place)),
    names(
      named,
      named.flatMap(({ places }) => places),
      width,
    ),
  );
  return [picture, tip];
}
