// Follow a training or an evaluation.

import { h } from "./dom.js";

const PENDING = ["training", "running"];

export const progressBar = (label, job) =>
  h("progress", { "aria-label": label, value: job.progress ?? 0 });

/** Resolves to the job once it has ended, or to null if it was deleted or the view was left. */
export async function follow({ gallery, signal }, path, job, bar) {
  for (let pause = 50; PENDING.includes(job.status); pause = Math.min(1.5 * pause, 500)) {
    await new Promise((resolve) => setTimeout(resolve, pause));
    if (signal.aborted) return null;
    try {
      job = await gallery.get(path);
      bar.value = job.progress ?? 1;
    } catch (problem) {
      if (problem.status === 404) return null; // any other fault passes: a job survives a restart
    }
  }
  return job;
}
