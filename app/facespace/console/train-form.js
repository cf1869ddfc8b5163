// The training form. Its methods, fields and limits all come from /v1/methods.

import { api } from "./api.js";
import { dialog } from "./dialogs.js";
import { fill, h } from "./dom.js";
import { field } from "./widgets.js";

const plain = (text) => text?.replaceAll("`", "").replace(/\s+/g, " ");
const caption = (name) => name[0].toUpperCase() + name.slice(1).replaceAll("_", " ");

function numberInput(shape, placeholder, label = null) {
  const [min, max] = [
    shape.minimum ?? shape.exclusiveMinimum,
    shape.maximum ?? shape.exclusiveMaximum,
  ];
  return h("input", {
    type: "number",
    step: shape.type === "integer" ? 1 : "any",
    min,
    max,
    placeholder,
    "aria-label": label,
  });
}

/** A control for a JSON Schema, and a function that reads it. An empty one gives undefined. */
function control(name, schema, unset) {
  const shape = schema.anyOf?.find(({ type }) => type !== "null") ?? schema;
  const usual = unset ?? schema.default ?? "default";
  const choices = shape.type === "boolean" ? [true, false] : shape.enum;
  if (choices) {
    const texts = [
      usual === "default" || unset ? usual : `default (${usual})`,
      ...choices.map(String),
    ];
    const node = h(
      "select",
      {},
      texts.map((text) => h("option", {}, text)),
    );
    return { node, read: () => choices[node.selectedIndex - 1] };
  }
  if (shape.prefixItems) {
    const parts = shape.prefixItems.map((part, index) =>
      numberInput(
        part,
        unset ?? schema.default?.[index],
        index > 0 && `${caption(name)}, part ${index + 1}`,
      ),
    );
    const read = () =>
      parts.map((part, index) => (part.value ? part.valueAsNumber : schema.default?.[index]));
    return {
      node: h("div.actions.joined", {}, parts),
      read: () => (parts.some((part) => part.value) ? read() : undefined),
    };
  }
  const node = numberInput(shape, usual);
  return { node, read: () => (node.value ? node.valueAsNumber : undefined) };
}

/** Resolves to the model's id. A short wait lets an early failure show beside what was typed. */
export function startTraining(gallery, spec) {
  return gallery.send("POST", "/train", { ...spec, wait: 1 }).then(
    (model) => model.id,
    (problem) => problem.model_id ?? Promise.reject(problem), // stored, but not activated
  );
}

/** Resolves to the new model's id, or to undefined if the form was dismissed. */
export async function trainDialog(context) {
  const { items: methods, options: common } = await api.get("/methods");
  const method = h(
    "select",
    {},
    methods.map(({ name }) => h("option", { selected: name === "auto" }, name)),
  );
  const [about, own, more] = [h("p.muted"), h("div.fields"), h("div.fields")];
  let readers = {};

  function draw() {
    const chosen = methods[method.selectedIndex];
    const fields = (schemas) =>
      Object.entries(schemas).map(([name, schema]) => {
        const searched =
          chosen.name === "auto" && (schema.default ?? null) !== null && name !== "time_budget";
        const { node, read } = control(name, schema, searched ? "auto" : null);
        readers[name] = read;
        return field(caption(name), node, plain(schema.description));
      });
    const { features, false_accept_rate, ...rest } = common;
    const possible = chosen.features.filter((kind) => kind === "pixels" || context.hasDetector);
    const first = {
      features: { enum: possible, description: features.description },
      false_accept_rate,
    };
    readers = {};
    fill(about, plain(chosen.description));
    // A search needs no choice from a newcomer, so its options wait with the rare ones.
    const [shown, hidden] = chosen.name === "auto" ? [{}, chosen.options] : [chosen.options, {}];
    fill(own, fields({ ...first, ...shown }));
    fill(more, fields({ ...hidden, ...rest }));
  }

  method.addEventListener("change", draw);
  draw();
  const details = h("details", {}, h("summary", {}, "More options"), more);
  details.addEventListener("invalid", () => (details.open = true), true);
  return dialog("Train a model", [field("Method", method), about, own, details], "Train", () => {
    const spec = Object.fromEntries(Object.entries(readers).map(([name, read]) => [name, read()]));
    return startTraining(context.gallery, { ...spec, method: method.value });
  });
}
