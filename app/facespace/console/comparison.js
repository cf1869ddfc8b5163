// Compare models' specs on the same splits of the gallery.

import { fill, h } from "./dom.js";
import { counted, headcount, modelName, percent, specSummary } from "./format.js";
import { follow, progressBar } from "./jobs.js";
import { button, card, notice, table } from "./widgets.js";

const SPLITS = 5;
const RATES = {
  rank1: "Right first",
  identification_rate: "Named",
  misidentification_rate: "Misnamed",
  false_accept_rate: "Strangers named",
};

export const specCell = (spec) =>
  h("span.words", {}, h("b", {}, modelName(spec)), h("small", {}, specSummary(spec)));

export function startComparison({ gallery }, models) {
  const specs = models.map((model) => model.spec ?? { method: "none", features: "embedding" });
  return gallery.send("POST", "/evaluate", { specs, protocol: { splits: SPLITS }, wait: 0 });
}

function results(run) {
  if (run.error) return notice("bad", run.error.detail);
  const estimate = (rate) =>
    h(
      "span.words",
      {},
      percent(rate?.value),
      rate && h("small", {}, `${percent(rate.low)} to ${percent(rate.high)}`),
    );
  const rows = run.results.map((result) => [
    specCell(result.spec),
    ...Object.keys(RATES).map((key) => estimate(result[key])),
  ]);
  const remarks = new Set(
    [
      run.results.find((result) => result.note)?.note,
      ...run.results.map((result) => result.error?.detail),
    ].filter(Boolean),
  );
  return [
    table(["Model", ...Object.values(RATES)], rows),
    h(
      "small",
      {},
      `${counted(run.faces, "face")} of ${headcount(run.people)}. The ranges are 95% intervals.`,
    ),
    [...remarks].map((text) => notice("warn", text)),
  ];
}

export function comparisonCard(context, run) {
  const path = `/evaluations/${run.id}`;
  const bar = progressBar("Comparing", run);
  const body = h("div.stack", {}, bar);
  const node = card(
    "Comparison",
    "Each is trained again on the same splits, and tried on photos and people left out.",
    body,
  );
  const discard = async () => {
    await context.gallery.send("DELETE", path);
    context.memory.comparison = null;
    node.remove();
  };
  node.firstChild.append(button("Discard", discard, "small"));
  follow(context, path, run, bar).then((ended) =>
    ended ? fill(body, results(ended)) : node.remove(),
  );
  return node;
}
