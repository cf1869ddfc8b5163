// The answer for one face: its name or why it has none, how near it came, and to whom.

import { fill, h } from "./dom.js";
import { labelInput, name, thumbnail } from "./faces.js";
import { decimal } from "./format.js";
import { badge, button, field, form } from "./widgets.js";

const NO_NAME = {
  too_far: ["Stranger", "Nobody is within the threshold."],
  low_quality: ["Too unclear", "This face is too small, blurred or dark to be named."],
  empty_gallery: ["Unknown", "Nobody is enrolled whom the active model can match."],
};
const CANDIDATES = 3;
const FACES_EACH = 3;

export const title = (face) => face.label ?? NO_NAME[face.reason][0];

/** For someone who is named later. It is random, since a label in use would join two people. */
const standIn = () => `Unnamed ${crypto.getRandomValues(new Uint32Array(1))[0].toString(36)}`;

function gauge({ distance, threshold, impostor }) {
  const end = Math.min(Math.max(1.5 * threshold, 1.1 * distance), 2) || 1;
  const at = (value) => `${Math.min((100 * value) / end, 100)}%`;
  const track = h(
    "div.track",
    { style: { "--threshold": at(threshold), "--distance": at(distance) } },
    h("i"),
  );
  const reading = (text, value) => h("span", {}, `${text} `, h("b", {}, decimal(value)));
  const readings = h(
    "div.spread",
    {},
    reading("Distance", distance),
    reading("Threshold", threshold),
  );
  return h(`div.gauge.${impostor ? "warn" : "good"}`, {}, track, readings);
}

function candidate({ label, person_id, distance }, context) {
  const faces = h("span.strip");
  context.gallery.get("/faces", { person_id, limit: FACES_EACH }).then(
    ({ items }) =>
      fill(
        faces,
        items.map((face) => thumbnail(context.gallery, face.id)),
      ),
    () => {},
  );
  const words = h("span.words", {}, name(label), h("small", {}, decimal(distance)));
  return h("li", {}, h("a.candidate", { href: context.href("people", person_id) }, words, faces));
}

/** `enrol` takes the label for an unknown face. */
export function verdict(face, context, enrol) {
  const label = labelInput(context.gallery, { placeholder: "Name (optional)" });
  const row = h("div.actions.joined", {}, label, button("Enrol", null, "primary"));
  return h(
    "section.card.stack.verdict",
    { "aria-label": "Answer", "aria-live": "polite" },
    h(
      "div.spread",
      {},
      h("h2", {}, name(title(face))),
      face.impostor ? badge("No match", "warn") : badge("Match", "good"),
    ),
    face.impostor && h("p.muted", {}, NO_NAME[face.reason][1]),
    face.distance !== null && gauge(face),
    face.impostor &&
      face.reason !== "low_quality" &&
      form(
        "form",
        () => enrol(label.input.value.trim() || standIn()),
        field("Enrol this face as", row),
      ),
    face.candidates.length > 0 &&
      h(
        "div",
        {},
        h("h3", {}, "Nearest people"),
        h(
          "ol",
          {},
          face.candidates.slice(0, CANDIDATES).map((each) => candidate(each, context)),
        ),
      ),
  );
}
