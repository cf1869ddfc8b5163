// The view of one model.

import { specCell } from "./comparison.js";
import { h } from "./dom.js";
import { counted, decimal, headcount, modelName, oneIn, percent, specSummary } from "./format.js";
import { mapCard } from "./map.js";
import { activation } from "./models.js";
import { tradeoffCard } from "./tradeoff.js";
import { badge, card, empty, eventually, heading, link, notice, stat, table } from "./widgets.js";

const KINDS = {
  basis: "The vectors that a face is projected on. Grey is zero.",
  mean_parts:
    "This method projects whole rows or columns. Each picture is one vector's part of the mean face.",
  patterns:
    "This model's axes are no images. Each picture shows how the enrolled faces change along one.",
};

function figures({ evaluation, threshold, false_accept_rate: rate, people, faces, components }) {
  return h(
    "dl.stats",
    {},
    stat(
      "Known faces named",
      percent(evaluation.identification_rate),
      `of ${counted(evaluation.known_probes, "probe")}`,
    ),
    stat(
      "Strangers named",
      percent(evaluation.false_accept_rate),
      `of ${counted(evaluation.stranger_probes, "probe")}`,
    ),
    stat("Threshold", decimal(threshold), rate ? `for ${oneIn(rate)} strangers` : "fixed"),
    stat(
      "Trained on",
      counted(faces, "face"),
      `${headcount(people)}, ${counted(components, "component")}`,
    ),
  );
}

async function basis(gallery, model) {
  const { kind, mean, axes } = await gallery.get(`/models/${model.id}/basis`, { count: 11 });
  const figure = (src, text) =>
    h("figure", {}, h("img", { src, alt: text }), h("figcaption", {}, text));
  const images = axes.map((src, index) => figure(src, `Axis ${index + 1}`));
  return [h("div.basis", {}, figure(mean, "Mean face"), images), h("small", {}, KINDS[kind])];
}

function searchCard({ tried, faces, seconds }) {
  const row = ({ spec, chosen, error, identification_rate, false_accept_rate }) => [
    specCell(spec),
    percent(identification_rate),
    percent(false_accept_rate),
    chosen ? badge("Chosen", "good") : error && h("small", {}, error.detail),
  ];
  const summary = h(
    "summary",
    {},
    `${counted(tried.length, "candidate")} on ${counted(faces, "face")}, in ${seconds.toFixed(1)} s`,
  );
  return card(
    "Search",
    null,
    h("details", {}, summary, table(["Candidate", "Named", "Strangers named", ""], tried.map(row))),
  );
}

function pictures(context, model) {
  if (model.status === "unavailable") {
    const text = "Run “facespace weights” on the server, or train a model on pixels.";
    return h("div.card", {}, empty("models", "This model needs the neural network weights", text));
  }
  if (!context.info.faces) {
    const enrol = link("Enrol faces", context.href("enrol"), "primary");
    return h(
      "div.card",
      {},
      empty(
        "enrol",
        "Nothing to show yet",
        "The pictures of a model are made from enrolled faces.",
        enrol,
      ),
    );
  }
  const { probe } = context.memory;
  const framing = model.spec?.framing;
  const fits = probe && (!framing || (framing === "cropped") === Boolean(probe.where.cropped));
  return [
    tradeoffCard(context, model),
    mapCard(context, model, fits ? probe : null),
    card("Mean face and basis", null, eventually(basis(context.gallery, model))),
  ];
}

export async function modelView(context, id) {
  const model = await context.gallery.get(`/models/${id}`);
  const back = link("Models", context.href("models"), "quiet.back", "back");
  if (["training", "failed"].includes(model.status)) {
    return [
      back,
      heading(modelName(model)),
      notice("warn", model.error?.detail ?? "This model is still in training."),
    ];
  }
  const about = model.builtin
    ? "Compares neural embeddings as they are. One photo of a person is enough."
    : specSummary(model.spec);
  return [
    back,
    heading(modelName(model), about, activation(context, model)),
    model.error && notice("warn", model.error.detail),
    model.evaluation && figures(model),
    model.evaluation?.note && notice("warn", model.evaluation.note),
    pictures(context, model),
    model.search && searchCard(model.search),
  ];
}
