// A photo with boxes and eye markers. Every position is in pixels of the full-size, upright photo.

import { fill, h } from "./dom.js";

const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };
const TYPICAL_EYES = [
  [0.38, 0.45],
  [0.62, 0.45],
];

export class Stage {
  #eyes = [];
  #boxes = h("div.layer");
  #markers = h("div.layer");

  /** `onEyes` gets both eyes after each change, or null between the first click and the second. */
  constructor({ image, width, height }, onEyes) {
    this.size = [width, height];
    this.onEyes = onEyes;
    this.image = h("img", {
      src: image,
      alt: "The photo",
      draggable: "false",
      onclick: (event) => this.#click(event),
    });
    const photo = h(
      "div.photo",
      { style: { "--aspect": width / height } },
      this.image,
      this.#boxes,
      this.#markers,
    );
    this.node = h("div.stage", {}, photo);
  }

  get hasEyes() {
    return this.#eyes.length === 2;
  }

  showEyes(eyes) {
    this.#eyes = (eyes ?? []).map((eye) => [...eye]);
    fill(
      this.#markers,
      this.#eyes.map((eye, index) => this.#marker(eye, index)),
    );
  }

  /** For the keyboard, which cannot click on a point: start from where eyes usually are. */
  guessEyes() {
    this.showEyes(
      TYPICAL_EYES.map((shares) =>
        this.#inside(shares.map((share, axis) => share * this.size[axis])),
      ),
    );
    this.#markers.firstChild.focus();
    this.#report();
  }

  /** Each has a `box` and a `text`, and may have a `look` and an `onclick`. */
  showBoxes(boxes) {
    const drawn = boxes.map(({ box, text, look = "", onclick }) => {
      const [left, top] = this.#shares([box.x, box.y]);
      const [width, height] = this.#shares([box.width, box.height]);
      const side = box.x + box.width / 2 > 0.6 * this.size[0] ? "right" : "";
      const tag = h(`bdi.tag.${side}`, {}, text);
      return h(
        `${onclick ? "button" : "div"}.box.${look}`,
        { style: { left, top, width, height }, onclick },
        tag,
      );
    });
    fill(this.#boxes, drawn);
  }

  #click(event) {
    this.showEyes([...(this.#eyes.length === 1 ? this.#eyes : []), this.#pointAt(event)]);
    this.#report();
  }

  #marker(eye, index) {
    const node = h("button.eye", {
      type: "button",
      "aria-label": `Eye ${index + 1}. Arrow keys move it.`,
    });
    const place = (point) => {
      Object.assign(eye, point);
      [node.style.left, node.style.top] = this.#shares(eye);
    };
    let grip = null;
    node.onpointerdown = (event) => {
      node.setPointerCapture(event.pointerId);
      grip = { from: [...eye], at: this.#pointAt(event) };
    };
    node.onpointermove = (event) => {
      if (!grip) return;
      place(
        this.#inside(
          this.#pointAt(event).map((value, axis) => grip.from[axis] + value - grip.at[axis]),
        ),
      );
    };
    node.onlostpointercapture = () => {
      if (grip && String(grip.from) !== String(eye)) this.#report();
      grip = null;
    };
    node.onkeydown = (event) => {
      if (!ARROWS[event.key]) return;
      event.preventDefault();
      const step = ((event.shiftKey ? 20 : 2) * this.size[0]) / this.image.clientWidth;
      place(this.#inside(ARROWS[event.key].map((sign, axis) => eye[axis] + sign * step)));
      this.#report();
    };
    place(eye);
    return node;
  }

  #report() {
    this.onEyes(this.hasEyes ? this.#eyes.map((eye) => [...eye]) : null);
  }

  #pointAt({ clientX, clientY }) {
    const { left, top, width, height } = this.image.getBoundingClientRect();
    return this.#inside([
      ((clientX - left) / width) * this.size[0],
      ((clientY - top) / height) * this.size[1],
    ]);
  }

  #inside(point) {
    return point.map(
      (value, axis) => Math.round(100 * Math.min(Math.max(value, 0), this.size[axis])) / 100,
    );
  }

  #shares(point) {
    return point.map((value, axis) => `${(100 * value) / this.size[axis]}%`);
  }
}
