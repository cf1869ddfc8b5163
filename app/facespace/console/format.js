// Numbers, times and models in words.

export const number = (value) => value.toLocaleString("en");

export const counted = (count, one, many = `${one}s`) =>
  `${number(count)} ${count === 1 ? one : many}`;

export const headcount = (count) => counted(count, "person", "people");

export const percent = (share) => (share == null ? "–" : `${(100 * share).toFixed(1)}%`);

export const decimal = (distance) => (distance == null ? "–" : distance.toFixed(3));

export const oneIn = (rate) => `1 in ${number(Math.round(1 / rate))}`;

export const moment = (time) =>
  new Date(time).toLocaleString(undefined, { dateStyle: "medium", timeStyle: "short" });

export function modelName({ builtin, method, features }) {
  if (builtin) return "Built-in model";
  if (!features) return method;
  const what = features === "pixels" ? "pixels" : "embeddings";
  return method === "none" ? `Plain ${what}` : `${method} on ${what}`;
}

const UNREMARKABLE = ["method", "features", "framing"];

/** The options that a spec sets, as in "crop 50×60, k 3". */
export function specSummary(spec) {
  return Object.entries(spec ?? {})
    .filter(([name, value]) => value !== null && value !== false && !UNREMARKABLE.includes(name))
    .map(([name, value]) => (value === true ? name : `${name} ${[value].flat().join("×")}`))
    .join(", ");
}
