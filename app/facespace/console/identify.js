// The view that says who is in a photo.

import { debounced, fill, h, latest } from "./dom.js";
import { modelName } from "./format.js";
import { explain, locator, whereIs } from "./locator.js";
import { mapCard } from "./map.js";
import { photoSources } from "./sources.js";
import { title, verdict } from "./verdict.js";
import { checkbox, empty, eventually, heading, link, notice, spinner, toast } from "./widgets.js";

export function identifyView(context) {
  const { memory, gallery } = context;
  if (context.model.status !== "ready") return [heading("Identify"), notReady(context)];
  const [top, work] = [h("div"), h("div.stack")];

  const buttons = photoSources({ many: false, signal: context.signal }, ([{ file }]) => {
    memory.photo = { file, eyes: null };
    draw();
    top.querySelector("h1").focus();
  });
  const cropped = checkbox("Already cropped", memory.cropped, (ticked) => {
    memory.cropped = ticked;
    if (memory.photo) memory.photo.eyes = null;
    draw();
    cropped.firstChild.focus();
  });

  function draw() {
    const { photo } = memory;
    fill(
      top,
      heading(
        "Identify",
        modelName(context.model),
        photo && [cropped, h("div.actions.compact", {}, buttons())],
      ),
    );
    if (photo) return fill(work, answers(photo));
    const text = "Each face gets a name, or is shown as a stranger. The photo is not stored.";
    const enrolFirst = [
      context.info.faces === 0 &&
        notice(
          "warn",
          "Nobody is enrolled yet. ",
          h("a", { href: context.href("enrol") }, "Enrol someone first."),
        ),
    ];
    fill(
      work,
      enrolFirst,
      h(
        "div.dropzone",
        {},
        empty("identify", "Drop a photo here", text, buttons("primary")),
        cropped,
      ),
    );
  }

  function answers(photo) {
    const [panel, map] = [h("div.stack"), h("div.fault")];
    const say = (symbol, ...words) => fill(panel, h("div.card", {}, empty(symbol, ...words)));
    let stage = null;

    const ask = latest(async (stale) => {
      const where = whereIs(photo, context);
      memory.probe = null;
      fill(map);
      if (!where)
        return say("identify", "Click the two eyes", "The answer appears after the second click.");
      fill(panel, h("div.card", {}, spinner("Identifying")));
      try {
        const { faces } = await gallery.upload("/identify", photo.file, where);
        if (stale()) return;
        if (faces.length) show(faces, faces.find((face) => face.label) ?? faces[0], where);
        else say("search", "No face found", "Click the two eyes, or try a clearer photo.");
      } catch (problem) {
        if (!stale()) fill(panel, notice("bad", explain(problem, context)));
      }
    });

    function show(faces, chosen, where) {
      // Among several faces, only its eyes can tell another call which one is meant.
      const own = faces.length > 1 ? { eyes: chosen.eyes } : where;
      const select = (face, index) => () => {
        show(faces, face, where);
        stage.node.querySelectorAll(".box")[index].focus();
      };
      const boxes = faces.map((face, index) => ({
        box: face.box,
        text: title(face),
        look: `${face.impostor ? "warn" : "good"}.${face === chosen ? "chosen" : ""}`,
        onclick: faces.length > 1 && select(face, index),
      }));
      stage.showBoxes(boxes);
      const enrol = async (label) => {
        const face = await gallery.upload("/enroll", photo.file, { ...own, label });
        toast(
          face.warnings[0] ?? `Enrolled as ${face.label}.`,
          face.warnings.length ? "bad" : "good",
        );
        await Promise.all([ask(), context.refresh()]);
      };
      const others =
        faces.length > 1 &&
        h("p.muted", {}, `${faces.length} faces. Choose a box to see its answer.`);
      fill(panel, others, verdict(chosen, context, enrol));
      memory.probe = { file: photo.file, where: own };
      fill(map, chosen.candidates.length > 0 && mapCard(context, context.model, memory.probe));
    }

    const askSoon = debounced(ask, 120);
    const moved = () => {
      stage.showBoxes([]);
      askSoon();
    };
    const located = locator(photo, context, moved).then((found) => {
      stage = found.stage;
      ask();
      return found.node;
    });
    return [h("div.split", {}, h("div.card.flush", {}, eventually(located)), panel), map];
  }

  draw();
  return [top, work];
}

function notReady({ info, href }) {
  const why =
    "This server has no neural network weights, so it needs a model trained on your faces.";
  const step = info.faces
    ? empty("models", "Train a model first", why, link("Train a model", href("models"), "primary"))
    : empty("enrol", "Enrol some faces first", why, link("Enrol faces", href("enrol"), "primary"));
  return h("div.card", {}, step);
}
