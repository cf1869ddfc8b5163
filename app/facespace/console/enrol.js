// The view that takes photos in.

import { fill, h, whenSeen } from "./dom.js";
import { editor } from "./enrol-editor.js";
import { Queue } from "./enrol-queue.js";
import { labelInput, name } from "./faces.js";
import { counted, headcount } from "./format.js";
import { icon } from "./icons.js";
import { explain, whereIs } from "./locator.js";
import { photoSources } from "./sources.js";
import { button, checkbox, empty, heading, link, notice } from "./widgets.js";

const MOST_REMARKS = 5;

export function enrolView(context) {
  const { memory, gallery } = context;
  const queue = (memory.queue ??= new Queue());
  const forPerson = memory.label;
  memory.label = undefined;
  const [top, report, work, batch] = [
    h("div"),
    h("div.fault", { role: "status" }),
    h("div.stack"),
    h("div.fault"),
  ];
  const tiles = new Map();
  const all = button("Enrol all", () => enrol(queue.ready(context)), "primary");
  let current = null;
  let nameInput = null;

  const buttons = photoSources({ many: true, signal: context.signal }, (photos) => {
    fill(report);
    draw(queue.add(photos, forPerson));
    focusWork();
  });
  const cropped = checkbox("Already cropped", memory.cropped, (ticked) => {
    memory.cropped = ticked;
    for (const photo of queue.photos)
      Object.assign(photo, { asked: undefined, aligned: null, problem: null });
    draw(current);
    cropped.firstChild.focus();
  });

  function draw(photo) {
    const waiting = queue.photos;
    tiles.clear();
    const subtitle = forPerson
      ? ["Add photos of ", name(forPerson)]
      : "Only the crop of each face is kept, never the photo.";
    fill(
      top,
      heading(
        "Enrol",
        subtitle,
        waiting.length > 0 && [cropped, h("div.actions.compact", {}, buttons())],
      ),
    );
    fill(batch, waiting.length > 1 && batchCard(waiting.length));
    if (waiting.length) open(waiting.includes(photo) ? photo : waiting[0]);
    else fill(work, dropZone());
  }

  function dropZone() {
    const finding = context.hasDetector
      ? "Faces are found for you."
      : "You click the two eyes of each face.";
    const text = `${finding} In a folder, each sub-folder names a person. JPEG, HEIC, PNG and more.`;
    return h(
      "div.dropzone",
      {},
      empty("enrol", "Drop photos or a folder here", text, buttons("primary")),
      cropped,
    );
  }

  function open(photo) {
    const before = current;
    current = photo;
    const next = () => queue.photos[queue.photos.indexOf(photo) + 1];
    const opened = editor(photo, queue, context, {
      changed: () => update(photo),
      enrol: () => enrol([photo], next()),
      remove() {
        const following = next();
        queue.remove(photo);
        draw(following);
        focusWork();
      },
    });
    nameInput = opened.input;
    fill(work, opened.node);
    for (const each of [before, photo]) update(each);
  }

  function focusWork() {
    // On a phone, focusing the name would cover the photo with the keyboard.
    const input = matchMedia("(pointer: coarse)").matches
      ? null
      : work.querySelector("input[type=text]");
    (input ?? top.querySelector("h1")).focus({ preventScroll: true });
  }

  function batchCard(count) {
    const clear = button("Clear", () => {
      queue.groups = [];
      draw();
      focusWork();
    });
    const header = h(
      "header.spread",
      {},
      h("h2", {}, `${counted(count, "photo")} waiting`),
      h("div.actions", {}, clear, all),
    );
    return h(
      "section.card",
      { "aria-label": "Waiting photos" },
      header,
      queue.groups.map(groupRow),
    );
  }

  function groupRow(group) {
    const title = `Name for ${group.photos.length === 1 ? "this photo" : `these ${group.photos.length} photos`}`;
    const label = labelInput(gallery, {
      value: group.label,
      placeholder: title,
      "aria-label": title,
    });
    label.input.addEventListener("input", () => {
      queue.name(group, label.input.value);
      nameInput.value = current.label;
      group.photos.forEach(drawTile);
      update();
    });
    return h("div.group", {}, label, h("div.tiles", {}, group.photos.map(tile)));
  }

  function tile(photo) {
    const onclick = () => {
      open(photo);
      focusWork();
      scrollTo({ top: 0 });
    };
    tiles.set(photo, h("button.tile", { type: "button", onclick }));
    drawTile(photo);
    const look = () =>
      photo.asked === undefined && queue.alignSoon(photo, context).then(() => update(photo));
    return whenSeen(tiles.get(photo), look);
  }

  function drawTile(photo) {
    const node = tiles.get(photo);
    if (!node) return;
    const lack = photo.problem
      ? explain(photo.problem, context)
      : !whereIs(photo, context) && "Click its two eyes.";
    const label = photo.label || "No name";
    node.title = node.ariaLabel = [label, photo.file.name, lack].filter(Boolean).join(", ");
    node.ariaCurrent = photo === current ? "true" : null;
    const picture = photo.aligned
      ? h("img", { src: photo.aligned.crop, alt: "" })
      : icon(photo.problem ? "alert" : "photo");
    fill(
      node,
      h(`span.thumbnail.${photo.problem ? "bad" : ""}`, {}, picture),
      h("small.name", {}, label),
    );
  }

  function update(photo) {
    drawTile(photo);
    const ready = queue.ready(context).length;
    fill(all, ready ? `Enrol ${counted(ready, "photo")}` : "Enrol all");
    all.disabled = ready === 0;
  }

  async function enrol(photos, following) {
    const faces = [];
    const progress = h("progress", { "aria-label": "Enrolling", max: photos.length, value: 0 });
    if (photos.length > 1) {
      const stop = button("Stop", () => queue.stop(), "small");
      fill(report, h("div.card.spread", {}, progress, stop));
      stop.focus();
    }
    work.inert = batch.inert = true;
    try {
      await queue.enrol(photos, context, (photo, face) => {
        progress.value++;
        if (face) faces.push({ ...face, file: photo.file.name });
        if (face) tiles.get(photo)?.remove();
      });
    } finally {
      work.inert = batch.inert = false;
      fill(
        report,
        summary(
          faces,
          photos.filter((photo) => photo.problem),
          context,
        ),
      );
      draw(faces.length === photos.length ? following : photos.find((photo) => photo.problem));
      focusWork();
      context.refresh().catch(() => {});
    }
  }

  draw();
  return [top, report, work, batch];
}

function remarks(kind, lines) {
  const unshown = lines.length - MOST_REMARKS;
  const shown = lines.slice(0, MOST_REMARKS).map((line) => h("p", {}, line));
  return lines.length > 0 && notice(kind, shown, unshown > 0 && h("p", {}, `And ${unshown} more.`));
}

function summary(faces, refused, context) {
  const people = new Set(faces.map((face) => face.person_id)).size;
  const who = people === 1 ? name(faces[0].label) : headcount(people);
  const words = h("span", {}, `Enrolled ${counted(faces.length, "photo")} of `, who, ".");
  const next =
    context.model.status === "ready"
      ? link("Identify a photo", context.href("identify"), "small")
      : link("Train a model", context.href("models"), "small");
  return h(
    "div.stack",
    {},
    faces.length > 0 && notice("good", h("div.spread", {}, words, next)),
    remarks(
      "warn",
      faces.flatMap((face) => face.warnings.map((text) => `${face.label}, ${face.file}: ${text}`)),
    ),
    remarks(
      "bad",
      refused.map(({ file, problem }) => `Refused ${file.name}: ${explain(problem, context)}`),
    ),
  );
}
