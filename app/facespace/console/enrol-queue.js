// The photos that wait to be enrolled. They live in this page's memory alone.

import { whereIs } from "./locator.js";

const AT_A_TIME = 3;
const ABOUT_THE_PHOTO = [413, 422];

/** A sub-folder names its person. A folder with no sub-folder of photos is one person itself. */
function groupsOf(photos) {
  const parents = new Set(
    photos.filter(({ folders }) => folders.length > 1).map(({ folders }) => folders[0]),
  );
  const groups = new Map();
  for (const { file, folders } of photos) {
    const label = (folders[1] ?? (parents.has(folders[0]) ? "" : folders[0]) ?? "").normalize();
    if (!groups.has(label)) groups.set(label, { label, photos: [] });
    groups.get(label).photos.push({ file, label, eyes: null });
  }
  return [...groups.values()];
}

/** A photo has a `file`, a `label` and `eyes`. Once looked at, it is `aligned` or has a `problem`. */
export class Queue {
  groups = [];
  #backlog = [];
  #looking = 0;
  #unsent = [];

  get photos() {
    return this.groups.flatMap((group) => group.photos);
  }

  /** Returns the first of them. `label` is for those that no folder names. */
  add(photos, label = "") {
    const groups = groupsOf(photos);
    for (const group of groups.filter((each) => !each.label)) this.name(group, label);
    this.groups.push(...groups);
    return groups[0].photos[0];
  }

  name(group, label) {
    for (const each of [group, ...group.photos]) each.label = label;
  }

  remove(photo) {
    for (const group of this.groups) group.photos = group.photos.filter((each) => each !== photo);
    this.groups = this.groups.filter((group) => group.photos.length);
  }

  /** Fetch the photo's crop. A reply that a later change has overtaken is dropped. */
  async align(photo, context) {
    const where = (photo.asked = whereIs(photo, context));
    let outcome = {};
    if (where) {
      outcome = await context.gallery.upload("/align", photo.file, where).then(
        (aligned) => ({ aligned }),
        (problem) => ({ problem }),
      );
    }
    if (photo.asked === where) Object.assign(photo, { aligned: null, problem: null }, outcome);
  }

  /** Like `align`, but a few at a time. */
  alignSoon(photo, context) {
    return new Promise((resolve) => {
      this.#backlog.push(() =>
        context.signal.aborted ? null : this.align(photo, context).then(resolve),
      );
      this.#work();
    });
  }

  async #work() {
    if (this.#looking === AT_A_TIME) return;
    this.#looking++;
    while (this.#backlog.length) await this.#backlog.shift()();
    this.#looking--;
  }

  ready(context) {
    const refused = ({ problem }) =>
      ABOUT_THE_PHOTO.includes(problem?.status) && problem.code !== "invalid_label";
    return this.photos.filter(
      (photo) => photo.label.trim() && whereIs(photo, context) && !refused(photo),
    );
  }

  stop() {
    this.#unsent.length = 0;
  }

  /** Enrolled photos leave the queue, and refused ones stay. Any other failure stops the rest. */
  async enrol(photos, context, onEach) {
    const left = (this.#unsent = photos.map((photo) => [
      photo,
      { ...whereIs(photo, context), label: photo.label },
    ]));
    const work = async () => {
      while (left.length) {
        const [photo, fields] = left.shift();
        try {
          const face = await context.gallery.upload("/enroll", photo.file, fields);
          this.remove(photo);
          onEach(photo, face);
        } catch (problem) {
          if (!ABOUT_THE_PHOTO.includes(problem.status)) {
            this.stop();
            throw problem;
          }
          Object.assign(photo, { problem, aligned: null, asked: fields });
          onEach(photo, null);
        }
      }
    };
    const ends = await Promise.allSettled(Array.from({ length: AT_A_TIME }, work));
    const failure = ends.find(({ status }) => status === "rejected");
    if (failure) throw failure.reason;
  }
}
