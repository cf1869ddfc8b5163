// What surrounds every view: the gallery's name, the navigation and the theme.

import { api, key } from "./api.js";
import { dialog } from "./dialogs.js";
import { fill, h } from "./dom.js";
import { number } from "./format.js";
import { icon } from "./icons.js";
import { button, field } from "./widgets.js";

export const SECTIONS = {
  enrol: "Enrol",
  identify: "Identify",
  people: "People",
  models: "Models",
};

const THEME = "facespace.theme";
const root = document.documentElement;
root.dataset.theme = localStorage.getItem(THEME) ?? "";

/** Going back to the system's theme means following it again. */
function switchTheme() {
  const other = matchMedia("(prefers-color-scheme: dark)").matches ? "light" : "dark";
  localStorage.setItem(THEME, (root.dataset.theme = root.dataset.theme === other ? "" : other));
}

function signOut() {
  key.forget();
  location.reload(); // drops every photo and name from memory
}

async function newGallery() {
  const input = h("input", {
    type: "text",
    required: true,
    pattern: "[A-Za-z0-9][A-Za-z0-9_.\\-]{0,63}",
    autocomplete: "off",
  });
  const hint =
    "Letters, digits, dots, hyphens and underscores. A gallery has its own people and models.";
  const made = await dialog("New gallery", field("Name", input, hint), "Create", () =>
    api.send("PUT", `/galleries/${input.value}`),
  );
  if (made) location.hash = `#/${made.name}`;
}

export const brand = () =>
  h("div.brand", {}, h("img", { src: "console/logo.svg", alt: "" }), h("span", {}, "Facespace"));

export class Shell {
  main = h("main");
  #galleries = h("select", {
    "aria-label": "Gallery",
    onchange: () => (location.hash = `#/${this.#galleries.value}`),
  });
  #navigation = h("nav", { "aria-label": "Sections" });

  constructor() {
    const docs = h(
      "a.button.bare",
      { href: "docs", title: "API docs", "aria-label": "API docs" },
      icon("code"),
    );
    const tools = h(
      "div.tools",
      {},
      docs,
      button("Switch theme", switchTheme, "bare", "theme"),
      button("Sign out", signOut, "bare", "leave"),
    );
    const picker = h(
      "div.gallery",
      {},
      this.#galleries,
      button("New gallery", newGallery, "bare", "plus"),
    );
    const skip = button("Skip to content", () => this.main.querySelector("h1")?.focus(), "skip");
    this.node = h(
      "div.shell",
      {},
      skip,
      h("header.side", {}, brand(), picker, this.#navigation, tools),
      this.main,
    );
  }

  showGalleries(names, current) {
    fill(
      this.#galleries,
      names.map((name) => h("option", { selected: name === current }, name)),
    );
  }

  showSections({ href, info }, current) {
    const entry = ([section, text]) =>
      h(
        "a",
        { href: href(section), "aria-current": section === current && "page" },
        icon(section),
        text,
        section === "people" &&
          info.people > 0 &&
          h("small", { "aria-hidden": "true" }, number(info.people)),
      );
    fill(this.#navigation, Object.entries(SECTIONS).map(entry));
  }
}
