// Enrolled faces and people, as other views show and choose them.

import { dialog } from "./dialogs.js";
import { debounced, fill, h, latest, whenSeen } from "./dom.js";
import { counted } from "./format.js";
import { field, notice } from "./widgets.js";

/** An image element cannot send the key, so the crop is fetched once it comes into sight. */
export function thumbnail(gallery, faceId, alt = "") {
  const frame = h("span.thumbnail");
  const load = async () => {
    const src = URL.createObjectURL(await gallery.blob(`/faces/${faceId}/image`));
    const release = () => URL.revokeObjectURL(src);
    fill(frame, h("img", { src, alt, onload: release, onerror: release }));
  };
  // A face that was deleted meanwhile leaves the empty frame.
  return faceId ? whenSeen(frame, () => load().catch(() => {})) : frame;
}

export const name = (label) => h("bdi.name", { title: label }, label);

let lists = 0;

/** A text input that suggests the labels in use. `input` is the control inside the wrapper. */
export function labelInput(gallery, properties) {
  const options = h("datalist", { id: `labels-${++lists}` });
  const input = h("input", { type: "text", list: options.id, autocomplete: "off", ...properties });
  const suggest = latest(async (stale) => {
    const { items } = await gallery.get("/people", { search: input.value.slice(0, 200), limit: 8 });
    if (!stale())
      fill(
        options,
        items.map(({ label }) => h("option", { value: label })),
      );
  });
  input.addEventListener(
    "input",
    debounced(() => suggest().catch(() => {})),
  );
  return Object.assign(h("span.grow", {}, input, options), { input });
}

/** Ask for someone other than `person`, and pass them to `action`. */
export function choosePerson(gallery, person, { title, text, verb }, action) {
  let chosen = null;
  const list = h("div.choices", { role: "radiogroup", "aria-label": "People" });
  const choice = (other) =>
    h(
      "label.choice",
      {},
      h("input", {
        type: "radio",
        name: "person",
        required: true,
        onchange: () => (chosen = other),
      }),
      thumbnail(gallery, other.first_face_id),
      name(other.label),
      h("small", {}, counted(other.face_count, "face")),
    );
  const search = latest(async (stale) => {
    const words = input.value.trim();
    const queries = [words && { label: words }, { search: words, limit: 20 }].filter(Boolean);
    const pages = await Promise.all(queries.map((query) => gallery.get("/people", query)));
    if (stale()) return;
    const others = new Map(pages.flatMap(({ items }) => items).map((each) => [each.id, each]));
    others.delete(person.id);
    chosen = null;
    fill(
      list,
      others.size ? [...others.values()].map(choice) : h("p.muted", {}, "Nobody else matches."),
    );
  });
  const show = () => search().catch((error) => fill(list, notice("bad", error.message)));
  const input = h("input", { type: "search", maxlength: 200, oninput: debounced(show) });
  show();
  return dialog(title, [h("p.muted", {}, text), field("Search", input), list], verb, () => {
    if (!chosen) throw new Error("Choose a person first.");
    return action(chosen);
  });
}
