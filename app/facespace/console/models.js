// The view that lists, trains, compares and activates models.

import { comparisonCard, startComparison } from "./comparison.js";
import { confirmErasing } from "./dialogs.js";
import { fill, h } from "./dom.js";
import { modelName, moment, number, percent } from "./format.js";
import { follow, progressBar } from "./jobs.js";
import { startTraining, trainDialog } from "./train-form.js";
import { badge, button, empty, heading, link, notice, table, toast } from "./widgets.js";

const HEADINGS = ["Model", "Faces", "Named", "Strangers named", ""];

/** The badge of the active model, or the button that makes a model active. */
export function activation(context, model) {
  if (model.status === "unavailable") return badge("Needs weights", "warn");
  if (model.active) return badge("Active", "good");
  const older = model.created_at < context.model.created_at;
  return button(
    older ? "Roll back" : "Activate",
    async () => {
      await context.gallery.send("PATCH", `/models/${model.id}`, { active: true });
      toast(`${modelName(model)} is active.`);
      await context.reload();
    },
    "small",
  );
}

/** The training that this page waits for, once it has ended. A failed one is not in the list. */
async function justTrained({ gallery, memory, models }) {
  const id = memory.training;
  const listed = models.find((model) => model.id === id);
  if (!id || listed?.status === "training") return null;
  memory.training = null;
  return listed ?? gallery.get(`/models/${id}`).catch(() => null);
}

export async function modelsView(context) {
  const { gallery, memory, info, href } = context;
  const trained = await justTrained(context);
  const models = context.models.toReversed();
  const chosen = new Set();
  const comparison = h(
    "div.fault",
    {},
    memory.comparison && comparisonCard(context, memory.comparison),
  );

  const compare = button("Compare", async () => {
    if (chosen.size < 2) throw new Error("Tick two or more models to compare them.");
    memory.comparison = await startComparison(
      context,
      models.filter((model) => chosen.has(model)),
    );
    fill(comparison, comparisonCard(context, memory.comparison)).scrollIntoView({
      block: "nearest",
    });
  });
  const train = button(
    "Train a model",
    async () => {
      const id = await trainDialog(context);
      if (id) await track(id);
    },
    "primary",
    "plus",
  );

  function track(id) {
    memory.training = id;
    return context.reload();
  }

  function trainingRow(model) {
    const path = `/models/${model.id}`;
    const bar = progressBar("Training", model);
    follow(context, path, model, bar).then((last) => last && track(last.id));
    const cancel = button(
      "Cancel",
      () => gallery.send("DELETE", path).then(context.reload),
      "small",
    );
    return [
      h("span.words", {}, h("b", {}, `Training ${modelName(model)}`), bar),
      "",
      "",
      "",
      h("div.actions.closing", {}, cancel),
    ];
  }

  function row(model) {
    const tick = h("input", {
      type: "checkbox",
      disabled: model.status !== "ready",
      "aria-label": `Compare ${modelName(model)}`,
      onchange: () => (tick.checked ? chosen.add(model) : chosen.delete(model)),
    });
    const erase = async () => {
      const text = `The faces stay.${model.active ? " The built-in model takes over." : ""}`;
      if (
        await confirmErasing("Delete this model?", text, () =>
          gallery.send("DELETE", `/models/${model.id}`),
        )
      )
        await context.reload();
    };
    const about = model.builtin
      ? "Embeddings, with no training"
      : `${moment(model.created_at)}${model.search ? ", chosen by auto" : ""}`;
    const words = h(
      "span.words",
      {},
      h("a", { href: href("models", model.id) }, modelName(model)),
      h("small", {}, about),
    );
    const added =
      model.faces_added > 0 && h("small", {}, `${number(model.faces_added)} added since`);
    return [
      h("div.pick", {}, tick, words),
      model.builtin ? "" : h("span.words", {}, number(model.faces), added),
      ...["identification_rate", "false_accept_rate"].map((key) =>
        model.builtin ? "" : percent(model.evaluation[key]),
      ),
      h(
        "div.actions.closing",
        {},
        activation(context, model),
        !model.builtin && button("Delete model", erase, "bare", "trash"),
      ),
    ];
  }

  function outcome(model) {
    if (model.error) return notice(model.status === "failed" ? "bad" : "warn", model.error.detail);
    const words = h("span", {}, `Training is done: ${modelName(model)}.`);
    return notice(
      "good",
      h("div.spread", {}, words, link("Identify a photo", href("identify"), "small")),
    );
  }

  function firstStep() {
    if (!info.faces)
      return empty(
        "enrol",
        "Nothing to train on yet",
        "A model learns from enrolled faces.",
        link("Enrol faces", href("enrol"), "primary"),
      );
    if (context.model.status === "ready" || models.length > 1) return null;
    const auto = () => startTraining(gallery, {}).then(track);
    const text =
      "Facespace tries its methods on your faces and keeps the best. It takes up to half a minute.";
    return empty("models", "Train your first model", text, button("Train now", auto, "primary"));
  }

  const step = firstStep();
  const rows = models.map((model) => (model.status === "training" ? trainingRow : row)(model));
  return [
    heading(
      "Models",
      "One is active. Its rates come from photos and people that its refits left out.",
      models.length > 1 && compare,
      info.faces > 0 && train,
    ),
    trained && outcome(trained),
    step && h("div.card", {}, step),
    h("div.card.flush", {}, table(HEADINGS, rows)),
    comparison,
  ];
}
