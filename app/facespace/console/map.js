// The card that holds a model's map, and the faces nearest to a probe.

import { fill, h, latest, responsive } from "./dom.js";
import { name, thumbnail } from "./faces.js";
import { counted, decimal, headcount } from "./format.js";
import { NEAREST, plot } from "./map-plot.js";
import { card, notice, spinner } from "./widgets.js";

function caption({ points, dimensions, variance_shown }, { faces }) {
  const people = new Set(points.map((point) => point.person_id)).size;
  const part = points.length < faces ? `, out of ${counted(faces, "face")}` : "";
  const what = `${counted(points.length, "face")} of ${headcount(people)}${part}.`;
  if (dimensions <= 2) return `${what} This is the whole projection.`;
  const share = Math.round(100 * variance_shown);
  return `${what} Two of ${dimensions} dimensions show ${share}% of their spread, so faces that touch here can be far apart.`;
}

function neighbours({ neighbours: nearest }, context) {
  const item = ({ face_id, person_id, label, distance }) => {
    const words = h("span.words", {}, name(label), h("small", {}, decimal(distance)));
    return h(
      "li",
      {},
      h(
        "a.chip",
        { href: context.href("people", person_id) },
        thumbnail(context.gallery, face_id),
        words,
      ),
    );
  };
  return h(
    "div",
    {},
    h("h3", {}, "Nearest faces"),
    h("ol.chips", { "aria-label": "Nearest faces" }, nearest.map(item)),
  );
}

/** `probe` has a `file` and `where` its face is, or is null. */
export function mapCard(context, model, probe) {
  const body = h("div.stack", {}, spinner());
  const path = `/models/${model.id}/map`;
  const load = latest(async (stale, nearest) => {
    try {
      const map = await (probe
        ? context.gallery.upload(path, probe.file, { ...probe.where, nearest })
        : context.gallery.get(path));
      const chart = responsive("div.map", (width) => plot(map, context.gallery, width));
      if (!stale())
        fill(
          body,
          h("div.charted", {}, chart, map.probe && neighbours(map.probe, context)),
          h("small", {}, caption(map, context.info)),
        );
    } catch (problem) {
      if (!stale()) fill(body, notice("warn", problem.message));
    }
  });
  const scope = (text, nearest) =>
    h(
      "label",
      {},
      h("input", {
        type: "radio",
        name: "scope",
        checked: !nearest,
        onchange: () => load(nearest),
      }),
      h("span", {}, text),
    );
  const node = card(
    "Map",
    probe
      ? "Where this photo lands among the enrolled faces."
      : "Each dot is an enrolled face. Identify a photo to see it land here.",
    body,
  );
  if (probe && context.info.people > NEAREST) {
    const scopes = [scope("Whole gallery", null), scope("Nearest three", NEAREST)];
    node.firstChild.append(
      h("div.segments", { role: "radiogroup", "aria-label": "Who is on the map" }, scopes),
    );
  }
  load(null);
  return node;
}
