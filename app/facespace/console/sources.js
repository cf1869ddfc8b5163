// Where photos come from: the file picker, a folder, dropping, pasting and the webcam.

import { dialog } from "./dialogs.js";
import { h } from "./dom.js";
import { button, toast } from "./widgets.js";

const PHOTO = /\.(jpe?g?|jfif|mpo|png|webp|hei[cf]|hif|avif|gif|bmp|tiff?|p[bgpn]m)$/i;
const HIDDEN = /^(\..*|__macosx|@eadir|[$#]recycle(\.bin)?)$/i;

/** A photo is `{file, folders}`. `folders` leads from the chosen folder to the file. */
function photosAmong(found) {
  const wanted = ({ file, folders }) =>
    folders.length === 0 ||
    ((PHOTO.test(file.name) || file.type.startsWith("image/")) &&
      ![...folders.slice(1), file.name].some((part) => HIDDEN.test(part)));
  const path = ({ file, folders }) => [...folders, file.name].join("/");
  const order = new Intl.Collator(undefined, { numeric: true });
  return found.filter(wanted).sort((a, b) => order.compare(path(a), path(b)));
}

async function walk(entry, folders = []) {
  if (entry.isFile)
    return [{ file: await new Promise((...settle) => entry.file(...settle)), folders }];
  const reader = entry.createReader();
  const found = [];
  // A reader gives a large folder in several parts.
  for (let part; (part = await new Promise((...settle) => reader.readEntries(...settle))).length;) {
    for (const child of part) found.push(await walk(child, [...folders, entry.name]));
  }
  return found.flat();
}

async function transferred({ items }) {
  const files = [...items].filter((item) => item.kind === "file");
  const found = files.map((item) => {
    const entry = item.webkitGetAsEntry();
    return entry?.isDirectory ? walk(entry) : { file: item.getAsFile(), folders: [] };
  });
  return (await Promise.all(found)).flat();
}

async function webcam() {
  if (!navigator.mediaDevices)
    throw new Error("Browsers allow the webcam only over HTTPS or on localhost.");
  const stream = await navigator.mediaDevices
    .getUserMedia({ video: { width: { ideal: 1280 } } })
    .catch((error) => {
      const missing = error.name === "NotFoundError";
      throw new Error(
        missing ? "No webcam was found." : "The webcam is in use, or this page may not use it.",
      );
    });
  const video = h("video.webcam", { autoplay: true, playsinline: true, "aria-label": "Webcam" });
  Object.assign(video, { muted: true, srcObject: stream });
  const file = await dialog("Webcam", video, "Take photo", async () => {
    await video.play();
    const canvas = new OffscreenCanvas(video.videoWidth, video.videoHeight);
    canvas.getContext("2d").drawImage(video, 0, 0);
    return new File(
      [await canvas.convertToBlob({ type: "image/jpeg", quality: 0.95 })],
      "Webcam photo",
    );
  });
  for (const track of stream.getTracks()) track.stop();
  return file ? [{ file, folders: [] }] : [];
}

/** Hand photos to `receive` until the view is left. Returns a function that makes the buttons. */
export function photoSources({ many, signal }, receive) {
  const take = (found) => {
    const photos = photosAmong(found);
    if (photos.length) receive(photos);
    else if (found.length) toast("There is no photo in that folder.", "bad");
  };
  const accept = (event, data) => {
    document.body.classList.remove("dragging");
    if (!data.types.includes("Files")) return;
    event.preventDefault();
    transferred(data).then(take, (error) =>
      toast(`The files cannot be read: ${error.message}`, "bad"),
    );
  };
  const listeners = {
    dragover: ({ dataTransfer }) =>
      document.body.classList.toggle("dragging", dataTransfer.types.includes("Files")),
    dragleave: () => document.body.classList.remove("dragging"),
    drop: (event) => accept(event, event.dataTransfer),
    paste: (event) => accept(event, event.clipboardData),
  };
  for (const pair of Object.entries(listeners)) document.addEventListener(...pair, { signal });

  const picker = (text, look, symbol, properties) => {
    const onchange = () => {
      take(
        [...input.files].map((file) => ({
          file,
          folders: file.webkitRelativePath.split("/").slice(0, -1),
        })),
      );
      input.value = "";
    };
    const input = h("input", { type: "file", hidden: true, onchange, ...properties });
    return [button(text, () => input.click(), look, symbol), input];
  };
  const files = { multiple: many, accept: "image/*,.heic,.heif,.pgm,.ppm" };
  return (look = "") => [
    picker(many ? "Choose photos" : "Choose a photo", look, "photo", files),
    many && picker("Choose a folder", "", "folder", { webkitdirectory: true }),
    button("Webcam", async () => take(await webcam()), "", "camera"),
  ];
}

// Elsewhere, a dropped file would make the browser leave the console to show it.
for (const type of ["dragover", "drop"]) {
  addEventListener(
    type,
    (event) => event.dataTransfer.types.includes("Files") && event.preventDefault(),
  );
}
