// One waiting photo: its eyes, its crops and its name.

import { api } from "./api.js";
import { debounced, fill, h, latest } from "./dom.js";
import { labelInput } from "./faces.js";
import { explain, locator, whereIs } from "./locator.js";
import { button, empty, eventually, field, form, notice } from "./widgets.js";

const CROPS = { crop: "Aligned crop", grey: "Grey crop", clahe: "After CLAHE" };

/** `on` has the callbacks `changed`, `enrol` and `remove`. */
export function editor(photo, queue, context, on) {
  let [stage, guide] = [];
  const crops = h("div.crops");
  const remarks = h("div.stack.fault");
  const label = labelInput(context.gallery, { value: photo.label, required: true });
  label.input.addEventListener("input", () => {
    photo.label = label.input.value;
    on.changed();
  });
  const save = button("Enrol", null, "primary.grow");

  const showCrops = () => {
    const figure = ([key, caption]) => {
      const image = photo.aligned && h("img", { src: photo.aligned[key], alt: caption });
      return h("figure", {}, h(`div.crop.${key}-kind`, {}, image), h("figcaption", {}, caption));
    };
    fill(crops, Object.entries(CROPS).map(figure));
    const warnings = photo.aligned?.warnings.map((text) => notice("warn", text));
    fill(remarks, photo.problem ? notice("bad", explain(photo.problem, context)) : warnings);
    save.disabled = !photo.aligned;
  };

  const offerFaces = async (stale) => {
    const { faces } = await api.upload("/detect", photo.file, {
      min_face_size: context.info.min_face_size,
    });
    const choose = (eyes) => () => {
      stage.showEyes(eyes);
      stage.onEyes(eyes);
      label.input.focus();
    };
    if (stale() || faces.length < 2) return;
    const offered = faces.map(({ box, eyes }, index) => ({
      box,
      text: `Face ${index + 1}`,
      onclick: choose(eyes),
    }));
    stage.showBoxes(offered);
  };

  const align = latest(async (stale) => {
    await queue.align(photo, context);
    if (stale()) return;
    showCrops();
    on.changed();
    if (photo.eyes || photo.halfSet) return;
    stage.showEyes(photo.aligned?.eyes);
    guide();
    if (photo.problem?.code === "several_faces") await offerFaces(stale).catch(() => {});
  });
  const alignSoon = debounced(align, 120);

  const moved = () => {
    save.disabled = true; // until the crop on show is the one that would be saved
    stage.showBoxes([]);
    alignSoon();
  };
  const located = locator(photo, context, moved).then(
    (found) => {
      ({ stage, guide } = found);
      align();
      return found.node;
    },
    (problem) => {
      Object.assign(photo, { problem, aligned: null });
      showCrops();
      on.changed();
      return empty("photo", "This file cannot be shown", "Remove it, or choose another.");
    },
  );

  showCrops();
  const buttons = h("div.actions", {}, save, button("Remove", on.remove));
  const submit = () => whereIs(photo, context) && on.enrol();
  const panel = form(
    "form.card.stack",
    submit,
    h("h2.name", {}, photo.file.name),
    crops,
    remarks,
    field("Name", label),
    buttons,
  );
  return {
    node: h("div.split", {}, h("div.card.flush", {}, eventually(located)), panel),
    input: label.input,
  };
}
