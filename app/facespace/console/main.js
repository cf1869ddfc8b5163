// Show the view that the address names: #/GALLERY/SECTION/ID. An address never holds a label.

import { api, key } from "./api.js";
import { fill, h, latest } from "./dom.js";
import { enrolView } from "./enrol.js";
import { identifyView } from "./identify.js";
import { modelView } from "./model.js";
import { modelsView } from "./models.js";
import { peopleView } from "./people.js";
import { personView } from "./person.js";
import { SECTIONS, Shell } from "./shell.js";
import { signInView } from "./sign-in.js";
import { button, empty, heading, link } from "./widgets.js";

const LISTS = { enrol: enrolView, identify: identifyView, people: peopleView, models: modelsView };
const DETAILS = { people: personView, models: modelView };
const ADDRESS = /^#\/(\w[\w.-]*)(?:\/([a-z]+)(?:\/([0-9a-f-]{36}))?)?$/;

const app = document.getElementById("app");
const shell = new Shell();
const memories = new Map();
let galleries = [];
let leaving = new AbortController();

/** What a view gets. `memory` keeps a gallery's work in progress from one view to the next. */
async function contextOf(name, section) {
  const address = location.hash;
  const gallery = api.at(`/galleries/${name}`);
  const href = (...place) => `#/${[name, ...place].join("/")}`;
  const load = async () => {
    const [info, models] = await Promise.all([gallery.get(), gallery.all("/models")]);
    const hasDetector = models.find((model) => model.builtin).status === "ready";
    return { info, models, hasDetector, model: models.find((model) => model.active) };
  };
  const context = {
    ...(await load()),
    gallery,
    href,
    signal: leaving.signal,
    reload: () => location.hash === address && show(),
    go: (...place) =>
      location.hash === href(...place) ? show() : (location.hash = href(...place)),
    async refresh() {
      Object.assign(context, await load());
      if (!context.signal.aborted) shell.showSections(context, section);
    },
  };
  if (!memories.has(name)) memories.set(name, {});
  const memory = (context.memory = memories.get(name));
  // A pixel model takes faces framed one way only, so start from that way.
  const framing = context.model.spec?.framing;
  if (framing !== memory.framing)
    Object.assign(memory, { framing, cropped: framing === "cropped" });
  return context;
}

async function view(stale) {
  let [, name, section, id] = location.hash.match(ADDRESS) ?? [];
  if (!galleries.includes(name))
    galleries = (await api.all("/galleries")).map((gallery) => gallery.name);
  name ??= galleries.includes("default") ? "default" : galleries[0];
  shell.showGalleries(galleries, name);
  const named = Object.hasOwn(LISTS, section ?? "");
  const context = await contextOf(name, named ? section : null);
  if (stale()) return null;
  if (!named) {
    location.replace(
      context.href(
        !context.info.faces ? "enrol" : context.model.status === "ready" ? "identify" : "models",
      ),
    );
    return null;
  }
  document.title = `${SECTIONS[section]} · Facespace`;
  shell.showSections(context, section);
  return id && DETAILS[section] ? DETAILS[section](context, id) : LISTS[section](context);
}

function failure(problem) {
  const gone = problem.status === 404;
  const way = gone ? link("Go to the start", "#", "primary") : button("Try again", show, "primary");
  const words = gone
    ? ["This is not here", "It may have been deleted."]
    : ["That did not work", problem.message];
  return [heading("Facespace"), h("div.card", {}, empty("alert", ...words, way))];
}

const show = latest(async (stale, navigated) => {
  leaving.abort();
  leaving = new AbortController();
  if (!key.get()) return fill(app, signInView(show)).querySelector("input").focus();
  const content = await view(stale).catch(failure);
  if (stale() || !content) return;
  if (!shell.node.isConnected) fill(app, shell.node);
  fill(shell.main, content);
  if (navigated) scrollTo(0, 0);
  shell.main.querySelector("h1").focus({ preventScroll: true });
});

addEventListener("hashchange", show);
show();
