// Say where a photo's face is: leave it to the detector, click the eyes, or take the whole image.

import { api } from "./api.js";
import { fill, h } from "./dom.js";
import { Stage } from "./stage.js";
import { button } from "./widgets.js";

/** The request fields for a photo `{file, eyes, halfSet}`, or null while its face is not located. */
export function whereIs(photo, context) {
  if (photo.halfSet) return null;
  if (photo.eyes) return { eyes: photo.eyes };
  if (context.memory.cropped) return { cropped: true };
  return context.hasDetector ? {} : null;
}

// The API's own wording names request fields, which mean nothing here.
const IN_THE_CONSOLE = {
  no_face: "No face was found. Click the two eyes, or try a clearer photo.",
  several_faces: "There are several faces. Choose the one that you mean.",
  eyes_too_close: "The two points are too close together. Click the centre of each eye.",
};

export function explain(problem, context) {
  if (problem.code !== "framing_mismatch") return IN_THE_CONSOLE[problem.code] ?? problem.message;
  return context.model.spec?.framing === "cropped"
    ? "The active model knows cropped faces only. Send an image of just the face, and tick “Already cropped”."
    : "The active model knows faces aligned on their eyes. Untick “Already cropped”.";
}

/** The photo on a stage, with instructions. `changed` is called when the user moves its face. */
export async function locator(photo, context, changed) {
  // The server's rendering is the one that coordinates refer to, and it covers HEIC too.
  const stage = new Stage(await api.upload("/preview", photo.file), (eyes) => {
    Object.assign(photo, { eyes, halfSet: !eyes });
    guide();
    changed();
  });
  const hint = h("span.muted", { "aria-live": "polite" });
  const reset = button(
    "Start again",
    () => {
      Object.assign(photo, { eyes: null, halfSet: false });
      stage.showEyes(null);
      guide();
      guess.focus();
      changed();
    },
    "quiet",
  );
  const guess = button("Place eyes by keyboard", () => stage.guessEyes(), "quiet.keyboard");
  const guide = () => {
    let text = context.hasDetector
      ? "To place a face by hand, click its two eyes."
      : "Click the centre of one eye.";
    if (context.memory.cropped) text = "The whole image is taken as the face.";
    if (photo.eyes || stage.hasEyes) text = "Drag a marker, or move it with the arrow keys.";
    if (photo.halfSet) text = "Now click the other eye.";
    fill(hint, text);
    reset.hidden = !photo.eyes && !photo.halfSet;
    guess.hidden = !reset.hidden;
  };
  photo.halfSet = false;
  stage.showEyes(photo.eyes);
  guide();
  return {
    stage,
    guide,
    node: h("div.locator", {}, stage.node, h("div.guide", {}, hint, reset, guess)),
  };
}
