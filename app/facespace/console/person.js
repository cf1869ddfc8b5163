// The view of one person and their faces.

import { confirmErasing, dialog } from "./dialogs.js";
import { h } from "./dom.js";
import { choosePerson, name, thumbnail } from "./faces.js";
import { counted, moment } from "./format.js";
import { badge, button, card, empty, field, heading, link, pagedList, toast } from "./widgets.js";

const LOCATED = { detected: "Detected", eyes: "By eyes", cropped: "Cropped" };
const FOR_GOOD =
  "Models that were trained on it are trained again or dropped. This cannot be undone.";

export async function personView(context, id) {
  const { gallery, href } = context;
  const path = `/people/${id}`;
  const [person, faces] = await Promise.all([
    gallery.get(path),
    gallery.page("/faces", { person_id: id, limit: 48 }),
  ]);
  const done = (text, ...place) => {
    toast(text);
    return context.go("people", ...place);
  };

  async function rename() {
    const input = h("input", {
      type: "text",
      value: person.label,
      required: true,
      autocomplete: "off",
    });
    const save = () =>
      gallery.send("PATCH", path, { label: input.value }).catch((problem) => {
        throw problem.code === "label_in_use"
          ? new Error("Someone else has that name. Choose another, or merge the two.")
          : problem;
      });
    const asking = dialog("Rename", field("Name", input), "Rename", save);
    input.select();
    if (await asking) await done("Renamed.", id);
  }

  async function merge() {
    const text = `All faces of ${person.label} go to the person you choose, whose name stays.`;
    const words = { title: "Merge into someone else", text, verb: "Merge" };
    const into = await choosePerson(gallery, person, words, (other) =>
      gallery.send("POST", `${path}/merge`, { into: other.id }),
    );
    if (into) await done(`Merged into ${into.label}.`, into.id);
  }

  async function erase() {
    const text = `All that is stored of ${person.label} is erased. ${FOR_GOOD}`;
    if (await confirmErasing("Delete this person?", text, () => gallery.send("DELETE", path)))
      await done("Deleted.");
  }

  function addPhotos() {
    context.memory.label = person.label;
    context.go("enrol");
  }

  function faceCard(face) {
    const facePath = `/faces/${face.id}`;
    const move = async () => {
      const words = { title: "Move this face", text: "Choose whom it really shows.", verb: "Move" };
      const moved = await choosePerson(gallery, person, words, (other) =>
        gallery.send("PATCH", facePath, { person_id: other.id }),
      );
      if (moved) await done(`Moved to ${moved.label}.`, id);
    };
    const remove = async () => {
      const text = `The face is erased. ${FOR_GOOD}`;
      if (await confirmErasing("Delete this face?", text, () => gallery.send("DELETE", facePath)))
        await done("Deleted.", id);
    };
    const about = face.low_quality
      ? badge("Unclear", "warn")
      : h("small", {}, LOCATED[face.located]);
    const tools = h(
      "span.tools",
      {},
      button("Move face", move, "bare", "move"),
      button("Delete face", remove, "bare", "trash"),
    );
    return h(
      "div.portrait",
      {},
      thumbnail(gallery, face.id, `Enrolled ${moment(face.created_at)}`),
      h("div.spread.foot", {}, about, tools),
    );
  }

  const actions = [
    button("Add photos", addPhotos, "primary"),
    button("Rename", rename),
    button("Merge", merge),
    button("Delete", erase, "danger"),
  ];
  const noFace = empty("photo", "No faces", "Without one, this person is never named.");
  return [
    link("People", href("people"), "quiet.back", "back"),
    heading(
      name(person.label),
      `${counted(person.face_count, "face")}, added ${moment(person.created_at)}`,
      actions,
    ),
    faces.items.length ? pagedList("ul.grid", faces, faceCard) : h("div.card", {}, noFace),
    Object.keys(person.metadata).length > 0 &&
      card("Metadata", null, h("pre", {}, JSON.stringify(person.metadata, null, 2))),
  ];
}
