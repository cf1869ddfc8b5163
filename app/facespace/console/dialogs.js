// Modal dialogs. The browser keeps the focus inside one, and Escape closes it.

import { h } from "./dom.js";
import { button, form } from "./widgets.js";

/** Resolves, once it is closed, to what `action` returned, or to undefined if it was dismissed. */
export function dialog(title, content, verb, action, look = "primary") {
  return new Promise((resolve) => {
    let result;
    const submit = async () => {
      result = await action();
      node.close();
    };
    const onclose = () => {
      node.remove();
      resolve(result);
    };
    const buttons = h(
      "div.actions.closing",
      {},
      button("Cancel", () => node.close()),
      button(verb, null, look),
    );
    const body = form("form.stack", submit, h("h2", {}, title), content, buttons);
    const node = h("dialog", { "aria-label": title, onclose }, body);
    document.body.append(node);
    node.showModal();
  });
}

/** Resolves to true if the action was confirmed and carried out. */
export function confirmErasing(title, text, action) {
  return dialog(title, h("p", {}, text), "Delete", () => action().then(() => true), "danger.solid");
}

addEventListener("hashchange", () => document.querySelector("dialog")?.close());
