// One showing of one trial, from onset to the answer, and its rows for the log.

import { otherHanded } from "../rotations.js";
import { Turning } from "./turning.js";

/** @import { Display, Input, PairScene, Press, Row, Settings, Side } from "../types.js" */

// After a longer gap, the analysis could not tell what was done in it.
const LONGEST_GAP_MS = 300;
const LONGEST_BUSY_GAP_MS = 100; // in or beside a turn, or just before the answer
export const LONG_GAP = "long gap between frames";
const MAX_FRAMES = 50_000; // the server takes 60,000
const FRAME_COLUMNS = [
  ...["time_s", "qx", "qy", "qz", "qw", "held", "stick_x", "stick_y", "display_time_s"],
  ...["head_x", "head_y", "head_z", "head_qx", "head_qy", "head_qz", "head_qw"],
];

/** @param {number} value */
const rounded = (value) => Math.round(value * 1e6) / 1e6;

/**
 * The side of the button that means "same". Keys keep their meaning unless task.toml says otherwise.
 * @param {Row} row @param {Settings} settings @param {boolean} byKeys
 * @returns {Side}
 */
export function sameSide(row, settings, byKeys) {
  return byKeys && !settings.keys.counterbalance ? "left" : row.same_side;
}

export class Trial {
  /** @type {(number | boolean | null)[][]} */
  #frames = FRAME_COLUMNS.map(() => []);
  /** @type {Input | null} */
  #onset = null;
  #lastMs = 0;
  /** @type {number[]} */
  intervalsMs = [];
  /** @type {Press | null} */
  answer = null;
  isOver = false;

  /** @param {Row} row @param {Settings} settings @param {Display} display */
  constructor(row, settings, display) {
    this.row = row;
    this.settings = settings;
    this.display = display;
    this.turning = new Turning(row, settings, display);
    /** @type {PairScene} */
    this.scene = { kind: "pair", row, movable: this.turning.orientation, ring: null };
  }

  get elapsedS() {
    return rounded((this.#lastMs - (this.#onset?.timeMs ?? 0)) / 1000);
  }

  /**
   * Take one frame, of which the first is the onset. Return why the trial is void, if it is.
   * @param {Input} input
   */
  frame(input) {
    const isOnset = this.#onset === null;
    const onset = this.#onset ?? input;
    const elapsedMs = isOnset ? 0 : input.timeMs - this.#lastMs;
    this.#onset = onset;
    this.#lastMs = input.timeMs;
    if (elapsedMs > this.#longestGapMs(input) || elapsedMs < 0) return LONG_GAP;
    if (this.intervalsMs.length >= MAX_FRAMES) return "no answer for many minutes";
    if (elapsedMs > 0) this.intervalsMs.push(elapsedMs);

    if (this.row.setup !== "No-Action" && (isOnset || elapsedMs > 0)) {
      this.turning.step(input, elapsedMs);
      const { orientation: movable, ring } = this.turning;
      if (movable !== this.scene.movable || ring !== this.scene.ring) {
        this.scene = { ...this.scene, movable, ring };
      }
      this.#log(input, onset);
    }
    if (isOnset) return null;

    const deadlineMs = onset.timeMs + 1000 * (this.settings.timing.deadline_s || Infinity);
    const [first, second] = input.presses
      .filter(({ side, timeMs }) => side && timeMs >= onset.timeMs && timeMs <= deadlineMs)
      .sort((a, b) => a.timeMs - b.timeMs);
    if (second?.timeMs === first?.timeMs && second?.side !== first?.side)
      return "both answers at once";
    this.answer = first ?? null;
    this.isOver = this.answer !== null || input.timeMs >= deadlineMs;
    return null;
  }

  /** @param {Input} input */
  #longestGapMs(input) {
    // Only a key's press has a time of its own, and even that must be close to a logged frame.
    const isStill = this.row.setup === "No-Action";
    const answers = input.presses.some(({ side, from }) => side && !(isStill && from === "keys"));
    return answers || this.turning.isBusy(input) ? LONGEST_BUSY_GAP_MS : LONGEST_GAP_MS;
  }

  /** @param {Input} input @param {Input} onset */
  #log({ timeMs, displayTimeMs, stick, head }, onset) {
    const { orientation, isGrab, isTurning } = this.turning;
    const hasDisplayTime = displayTimeMs !== null && onset.displayTimeMs !== null;
    const cells = [
      (timeMs - onset.timeMs) / 1000,
      ...otherHanded(orientation),
      isGrab ? isTurning : null,
      stick.x,
      stick.y,
      hasDisplayTime ? (displayTimeMs - Number(onset.displayTimeMs)) / 1000 : null,
      ...(head ? [...head.position, ...head.orientation] : []),
    ];
    this.#frames.forEach((column, index) => {
      const cell = cells[index] ?? null;
      column.push(typeof cell === "number" ? rounded(cell) : cell);
    });
  }

  get #sameSide() {
    const byKeys = this.answer ? this.answer.from === "keys" : this.display.name === "screen";
    return sameSide(this.row, this.settings, byKeys);
  }

  /** Whether the answer was "same", or null if the deadline passed. */
  get responseMatch() {
    return this.answer && this.answer.side === this.#sameSide;
  }

  /** The trial's own columns, and those of its frames. No-Action has no frames. */
  record() {
    const { scene, action, timing } = this.settings;
    const { answer, turning } = this;
    const moves = this.row.setup !== "No-Action";
    const values = {
      response_match: this.responseMatch,
      rt_s: answer && rounded((answer.timeMs - Number(this.#onset?.timeMs)) / 1000),
      same_side: this.#sameSide,
      display: this.display.name,
      ...this.display.describe(),
      turned_by: turning.turnedBy,
      turned_with: turning.turnedWith,
      answered_with: answer?.from ?? null,
      gain_deg_s: turning.turnedBy === "stick" ? action.gain_deg_s : null,
      dead_zone: turning.turnedBy === "stick" ? action.dead_zone : null,
      hide_while_turning: moves ? turning.hides : null,
      deadline_s: timing.deadline_s || null,
      distance_m: scene.distance_m,
      separation_m: scene.separation_m,
      cube_m: scene.cube_m,
    };
    const columns = FRAME_COLUMNS.map((name, index) => [name, this.#frames[index]]);
    return { values, frames: moves ? Object.fromEntries(columns) : {} };
  }
}
