// The pieces that every view is made of.

import { fill, h, whenSeen } from "./dom.js";
import { icon } from "./icons.js";

export function toast(text, kind = "good") {
  const node = h(
    `div.toast.${kind}`,
    {},
    icon(kind === "good" ? "check" : "alert"),
    h("span", {}, text),
  );
  document.getElementById("toasts").replaceChildren(node);
  setTimeout(() => node.remove(), kind === "good" ? 4000 : 10000);
}

/** Run an action once at a time. The control keeps the focus, which `disabled` would take away. */
async function busyWith(control, action, onError) {
  if (control.ariaBusy) return;
  control.ariaBusy = "true";
  try {
    await action();
  } catch (error) {
    onError(error);
  } finally {
    control.ariaBusy = null;
  }
}

/** `look` holds classes such as "primary". With "bare", only the symbol shows. */
export function button(text, action, look = "", symbol = null) {
  const bare = look.includes("bare");
  const node = h(
    `button.button.${look}`,
    {
      type: action ? "button" : "submit",
      title: bare && text,
      "aria-label": bare && text,
      onclick: action && (() => busyWith(node, action, (error) => toast(error.message, "bad"))),
    },
    symbol && icon(symbol),
    !bare && h("span", {}, text),
  );
  return node;
}

export const link = (text, href, look = "", symbol = null) =>
  h(`a.button.${look}`, { href }, symbol && icon(symbol), text);

/** A form that shows why its action failed, and keeps what was typed. */
export function form(selector, action, ...children) {
  const fault = h("div.fault");
  const onsubmit = (event) => {
    event.preventDefault();
    fill(fault);
    busyWith(event.submitter ?? node, action, (error) => fill(fault, notice("bad", error.message)));
  };
  const node = h(selector, { onsubmit }, children, fault);
  return node;
}

let hints = 0;

export function field(label, control, hint = null) {
  const id = `field-${++hints}`;
  const first = control.matches("input, select") ? control : control.querySelector("input");
  first.id = id;
  if (hint) first.setAttribute("aria-describedby", `${id}-hint`);
  return h(
    "div.field",
    {},
    h("label", { for: id }, label),
    control,
    hint && h("small", { id: `${id}-hint` }, hint),
  );
}

export function checkbox(label, checked, onchange = null) {
  const input = h("input", {
    type: "checkbox",
    checked,
    onchange: () => onchange?.(input.checked),
  });
  return h("label.check", {}, input, label);
}

export function notice(kind, ...children) {
  const symbol = icon(kind === "good" ? "check" : "alert");
  return h(
    `div.notice.${kind}`,
    { role: kind === "bad" && "alert" },
    symbol,
    h("div", {}, children),
  );
}

export const badge = (text, kind = "") => h(`span.badge.${kind}`, {}, text);

export const spinner = (text = "Loading") =>
  h("div.spinner", { role: "status", "aria-label": text });

export function heading(title, subtitle, ...actions) {
  const words = h(
    "div",
    {},
    h("h1", { tabindex: -1 }, title),
    subtitle && h("p.muted", {}, subtitle),
  );
  return h("header.heading", {}, words, h("div.actions", {}, actions));
}

export function card(title, subtitle, ...children) {
  const top = h("header", {}, h("h2", {}, title), subtitle && h("p.muted", {}, subtitle));
  return h("section.card", { "aria-label": title }, top, children);
}

export function empty(symbol, title, text, ...actions) {
  const words = [h("h2", {}, title), h("p.muted", {}, text)];
  return h(
    "div.empty",
    {},
    h("div.emblem", {}, icon(symbol)),
    words,
    h("div.actions", {}, actions),
  );
}

export const stat = (label, value, note = null) =>
  h("div.stat", {}, h("dt", {}, label), h("dd", {}, value, note && h("small", {}, note)));

/** On a phone each row becomes a block, in which a cell shows its column's heading. */
export function table(headings, rows) {
  const cells = (row) =>
    row.map((cell, column) => h("td", { "data-heading": headings[column] }, cell));
  return h(
    "table",
    {},
    h(
      "thead",
      {},
      h(
        "tr",
        {},
        headings.map((text) => (text ? h("th", { scope: "col" }, text) : h("td"))),
      ),
    ),
    h(
      "tbody",
      {},
      rows.map((row) => h("tr", {}, cells(row))),
    ),
  );
}

/** A spinner that gives way to what the promise yields, or to why it failed. */
export function eventually(promise) {
  const box = h("div.stack", {}, spinner());
  promise.then(
    (content) => fill(box, content),
    (error) => fill(box, notice("bad", error.message)),
  );
  return box;
}

/** A list that fetches its next page when its end comes into sight. */
export function pagedList(selector, first, show) {
  const list = h(selector);
  const end = h("div.actions.centred");
  const add = ({ items, more }) => {
    list.append(...items.map((item) => h("li", {}, show(item))));
    const next = more && button("Show more", async () => add(await more()));
    fill(end, next && whenSeen(next, () => next.click()));
  };
  add(first);
  return [list, end];
}
