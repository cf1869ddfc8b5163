// The distances of known people and strangers, with a slider for the false-accept rate.

import { fill, h, responsive, svg } from "./dom.js";
import { counted, decimal, oneIn, percent } from "./format.js";
import { button, card, eventually, stat, toast } from "./widgets.js";

const [HEIGHT, TOP, BOTTOM, SIDE] = [230, 26, 26, 14];
const BIN_PIXELS = 16;

/** Each bin's share of the values, so that two groups of different size compare. */
function histogram(values, low, high, bins) {
  const shares = new Array(bins).fill(0);
  for (const value of values)
    shares[Math.min(Math.floor((bins * (value - low)) / (high - low)), bins - 1)] +=
      1 / values.length;
  return shares;
}

function chart({ known, strangers, rates }, threshold, width) {
  const values = [...known, ...strangers, ...rates.map((each) => each.threshold)];
  const [low, high] = [
    Math.floor(10 * Math.min(...values)) / 10,
    Math.floor(10 * Math.max(...values) + 1) / 10,
  ];
  const x = (value) => SIDE + ((width - 2 * SIDE) * (value - low)) / (high - low);
  const bins = Math.round(Math.min(width / BIN_PIXELS, 12 + 2 * Math.sqrt(values.length)));
  const groups = Object.entries({ known, strangers }).map(([kind, own]) => [
    kind,
    histogram(own, low, high, bins),
  ]);
  const tallest = Math.max(...groups.flatMap(([, shares]) => shares)) || 1;
  const [floor, step] = [HEIGHT - BOTTOM, (width - 2 * SIDE) / bins];
  const bar = (share, bin) => {
    const height = Math.max(((floor - TOP - 6) * share) / tallest, 2);
    return (
      share > 0 &&
      svg("rect", { x: SIDE + bin * step + 1, y: floor - height, width: step - 2, height, rx: 2 })
    );
  };
  const tenths = Math.round(10 * (high - low));
  const every = Math.ceil((50 * tenths) / width);
  const ticks = Array.from(
    { length: Math.floor(tenths / every) + 1 },
    (_, index) => low + (index * every) / 10,
  );
  return svg(
    "svg",
    {
      width,
      height: HEIGHT,
      role: "img",
      "aria-label": "Histograms of the distances of known people and strangers",
    },
    svg("rect", {
      class: "accepted",
      x: SIDE,
      y: TOP,
      width: x(threshold) - SIDE,
      height: floor - TOP,
    }),
    groups.map(([kind, shares]) => svg("g", { class: kind }, shares.map(bar))),
    svg("line", { class: "axis", x1: SIDE, x2: width - SIDE, y1: floor, y2: floor }),
    ticks.map((tick) => svg("text", { x: x(tick), y: HEIGHT - 7 }, tick.toFixed(1))),
    svg("line", { class: "threshold", x1: x(threshold), x2: x(threshold), y1: TOP - 4, y2: floor }),
    svg(
      "text",
      { class: "strong", x: Math.min(Math.max(x(threshold), 56), width - 56), y: 14 },
      `Threshold ${decimal(threshold)}`,
    ),
  );
}

async function explorer(context, model) {
  const { right, wrong, strangers, rates } = await context.gallery.get(
    `/models/${model.id}/distances`,
  );
  const known = [...right, ...wrong];
  if (!known.length && !strangers.length)
    return h("p.muted", {}, "This takes two people, or two photos of one. Enrol more.");
  const present = rates.findIndex((each) => each.false_accept_rate === model.false_accept_rate);
  const slider = h("input", {
    type: "range",
    id: "rate",
    max: rates.length - 1,
    value: present < 0 ? rates.length >> 1 : present,
  });
  const chosen = () => rates[slider.value];
  const plot = responsive("div.histogram", (width) =>
    chart({ known, strangers, rates }, chosen().threshold, width),
  );
  const [asked, costs] = [h("b"), h("dl.stats.plain")];
  // A rate or threshold that was trained into the model overrides the gallery's.
  const followsGallery =
    model.active && !model.spec?.false_accept_rate && (model.spec?.threshold ?? null) === null;
  const use = button(
    "Use this rate",
    async () => {
      await context.gallery.send("PUT", "", { false_accept_rate: chosen().false_accept_rate });
      toast(`At most ${oneIn(chosen().false_accept_rate)} strangers may get a name.`);
      await context.reload();
    },
    "small",
  );

  const update = () => {
    const {
      false_accept_rate: rate,
      identification_rate,
      misidentification_rate,
      strangers_named,
    } = chosen();
    slider.ariaValueText = fill(asked, oneIn(rate)).textContent;
    fill(
      costs,
      stat("Known faces named", percent(identification_rate)),
      stat("Given a wrong name", percent(misidentification_rate)),
      stat(
        "Strangers named",
        percent(strangers_named),
        rate * strangers.length < 1 && "too few to check this rate",
      ),
    );
    use.disabled = rate === model.false_accept_rate;
    plot.redraw();
  };
  slider.addEventListener("input", update);
  update();
  const key = (kind, text, count) =>
    h(`span.key.${kind}`, {}, `${text}, ${counted(count, "probe")}`);
  return [
    h(
      "div.actions",
      {},
      key("known", "Known people", known.length),
      key("strangers", "Strangers", strangers.length),
    ),
    plot,
    h(
      "div.spread",
      {},
      h("label", { for: "rate" }, "False-accept rate: ", asked),
      followsGallery && use,
    ),
    slider,
    costs,
  ];
}

export function tradeoffCard(context, model) {
  const about =
    "The distance from each held-out face to the nearest person. Left of the threshold, it gets that name.";
  return card("Known people and strangers", about, eventually(explorer(context, model)));
}
