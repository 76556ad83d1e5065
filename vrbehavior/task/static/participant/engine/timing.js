// How steadily frames came during the trials, and how long our own work on each took.

const WORK_STEP_MS = 0.05;
const TOO_MANY_STALLS = 3; // unless ten trials were completed meanwhile
const TRIALS_THAT_FORGIVE = 10;

/** @param {number} value */
const rounded = (value) => Number(value.toFixed(2));

export class FrameTiming {
  #isInTrial = false;
  #longestWorkMs = 0;
  // A histogram, so that nothing grows with the length of the session.
  #workCounts = new Uint32Array(2000);
  #total = { trials: 0, frames: 0, ms: 0, dropped: 0, longestMs: 0 };
  /** How many trials had been completed at each stall. @type {number[]} */
  #stalls = [];

  /** Count a trial that was voided for a late frame, and return whether that keeps happening. */
  stallsAgainAndAgain() {
    const { trials } = this.#total;
    this.#stalls = [...this.#stalls.filter((at) => trials - at < TRIALS_THAT_FORGIVE), trials];
    return this.#stalls.length >= TOO_MANY_STALLS;
  }

  beginTrial() {
    this.#isInTrial = true;
    this.#longestWorkMs = 0;
  }

  voidTrial() {
    this.#isInTrial = false;
  }

  /** @param {number} workMs Reading the input, running the engine and logging, without drawing. */
  addWork(workMs) {
    if (!this.#isInTrial) return;
    this.#longestWorkMs = Math.max(this.#longestWorkMs, workMs);
    this.#workCounts[Math.min(Math.ceil(workMs / WORK_STEP_MS), this.#workCounts.length - 1)] += 1;
  }

  /**
   * Return a trial's figures. A frame is dropped if none came when the headset's own rate, or
   * else the trial's median interval, says that one was due.
   * @param {number[]} intervalsMs @param {number | null} nominalHz
   */
  endTrial(intervalsMs, nominalHz) {
    this.#isInTrial = false;
    const sorted = Float64Array.from(intervalsMs).sort();
    const ms = sorted.reduce((sum, interval) => sum + interval, 0);
    const dueMs = nominalHz ? 1000 / nominalHz : sorted[(sorted.length - 1) >> 1];
    const dropped = sorted.reduce(
      (sum, each) => sum + Math.max(Math.round(each / dueMs) - 1, 0),
      0,
    );
    const longestMs = sorted.at(-1) ?? 0;
    const total = this.#total;
    total.trials += 1;
    total.frames += sorted.length;
    total.ms += ms;
    total.dropped += dropped;
    total.longestMs = Math.max(total.longestMs, longestMs);
    return {
      frame_rate_hz: ms > 0 ? rounded((1000 * sorted.length) / ms) : null,
      dropped_frames: dropped,
      longest_frame_ms: rounded(longestMs),
      longest_work_ms: rounded(this.#longestWorkMs),
    };
  }

  /** The figures of all trials since the page was opened, or null before the first. */
  summary() {
    const { trials, frames, ms, dropped, longestMs } = this.#total;
    if (frames === 0) return null;
    let left = 0.99 * this.#workCounts.reduce((sum, count) => sum + count, 0);
    const step = this.#workCounts.findIndex((count) => {
      left -= count;
      return left <= 0;
    });
    return {
      trials,
      frames,
      frame_rate_hz: rounded((1000 * frames) / ms),
      dropped_frames: dropped,
      longest_frame_ms: rounded(longestMs),
      work_p99_ms: rounded(step * WORK_STEP_MS),
    };
  }
}
