// The view that lists people. It holds only the pages that were scrolled to.

import { debounced, fill, h, latest } from "./dom.js";
import { name, thumbnail } from "./faces.js";
import { counted, headcount } from "./format.js";
import { icon } from "./icons.js";
import { empty, heading, link, notice, pagedList, spinner } from "./widgets.js";

const PAGE = 48;

export function peopleView({ gallery, info, memory, href }) {
  if (!info.people) {
    const start = link("Enrol the first person", href("enrol"), "primary");
    return [
      heading("People"),
      h(
        "div.card",
        {},
        empty("people", "Nobody is here yet", "People appear as you enrol their photos.", start),
      ),
    ];
  }
  const results = h("div.stack", {}, spinner());
  const entry = (person) =>
    h(
      "a.portrait",
      { href: href("people", person.id) },
      thumbnail(gallery, person.first_face_id),
      h("span.words", {}, name(person.label), h("small", {}, counted(person.face_count, "face"))),
    );
  const search = latest(async (stale) => {
    const words = (memory.search = input.value);
    try {
      const page = await gallery.page("/people", { search: words.trim(), limit: PAGE });
      if (stale()) return;
      const nobody = h(
        "div.card",
        {},
        empty("search", "Nobody matches", `No name contains “${words}”.`),
      );
      fill(results, page.items.length ? pagedList("ul.grid", page, entry) : nobody);
    } catch (problem) {
      fill(results, notice("bad", problem.message));
    }
  });
  const input = h("input", {
    type: "search",
    value: memory.search,
    maxlength: 200,
    placeholder: "Search by name",
    "aria-label": "Search by name",
    oninput: debounced(search),
  });
  search();
  const tools = [
    h("div.search", {}, icon("search"), input),
    link("Enrol", href("enrol"), "primary", "plus"),
  ];
  return [
    heading("People", `${headcount(info.people)}, ${counted(info.faces, "face")}`, tools),
    results,
  ];
}
