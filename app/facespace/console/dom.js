// Build elements. Strings always become text nodes, so a label can never turn into markup.

function build(node, properties, children) {
  for (const [name, value] of Object.entries(properties ?? {})) {
    if (value === undefined || value === null || value === false) continue;
    if (name.startsWith("on")) node.addEventListener(name.slice(2), value);
    else if (name === "style")
      for (const pair of Object.entries(value)) node.style.setProperty(...pair);
    else node.setAttribute(name, value === true ? "" : value);
  }
  return fill(node, children);
}

/** `h("p.note", {id: "x"}, "text")` is a paragraph of the class note. */
export function h(selector, properties, ...children) {
  const [tag, ...classes] = selector.split(".");
  const node = build(document.createElement(tag), properties, children);
  node.classList.add(...classes.filter(Boolean));
  return node;
}

export function svg(tag, properties, ...children) {
  return build(document.createElementNS("http://www.w3.org/2000/svg", tag), properties, children);
}

/** Replace a node's children. Lists are flattened, and empty values are left out. */
export function fill(node, ...children) {
  node.replaceChildren(...children.flat(Infinity).filter((child) => child || child === 0));
  return node;
}

const waiting = new WeakMap();
const watcher = new IntersectionObserver(
  (entries) => {
    for (const { target, isIntersecting } of entries) {
      if (!isIntersecting) continue;
      watcher.unobserve(target);
      waiting.get(target)();
    }
  },
  { rootMargin: "300px" },
);

/** Call back once, when the node comes near the screen. */
export function whenSeen(node, callback) {
  waiting.set(node, callback);
  watcher.observe(node);
  return node;
}

/** A box that is drawn again whenever its width changes, so that its text keeps its size. */
export function responsive(selector, draw) {
  const box = h(selector);
  let drawn = 0;
  box.redraw = () => box.clientWidth && fill(box, draw((drawn = box.clientWidth)));
  new ResizeObserver(() => box.clientWidth !== drawn && requestAnimationFrame(box.redraw)).observe(
    box,
  );
  return box;
}

/** Wrap async work so that only the newest call's result is used. `work` gets `stale()` first. */
export function latest(work) {
  let newest = 0;
  return (...values) => {
    const own = ++newest;
    return work(() => own !== newest, ...values);
  };
}

export function debounced(work, milliseconds = 180) {
  let timer;
  return () => {
    clearTimeout(timer);
    timer = setTimeout(work, milliseconds);
  };
}
