// The one trial engine. A display hands it each frame's input, and draws the scene that results.

import { Schedule } from "./schedule.js";
import { FrameTiming } from "./timing.js";
import { LONG_GAP, Trial } from "./trial.js";
import { Turning } from "./turning.js";
import { controlNames, filledIn, noticesBetween } from "./wording.js";

/** @import { Typesetter } from "../drawing/text.js" */
/** @import { Outbox } from "../saving/outbox.js" */
/** @import { Display, Input, Item, Opened, Phase, Row, Scene } from "../types.js" */
/** @typedef {Generator<void, void, Input>} Steps Each `yield` waits for the next frame's input. */

const BLANK = /** @type {const} */ ({ kind: "blank" });
const CROSS = /** @type {const} */ ({ kind: "cross" });
const BEFORE_TEXT_S = 0.5; // so that an answer pressed twice does not turn the next page
const LET_GO_AFTER_MS = 2000;
const ASLEEP_MS = 5000;

export class Session {
  timing = new FrameTiming();
  /** @type {Display | null} */
  display = null;
  /** Called when the phase or the text has changed. */
  onChange = () => {};

  /** @type {{phase: Phase, scene: Scene}} */
  #shown = { phase: "instructions", scene: BLANK };
  /** A text that stands in front of that while an interruption lasts. @type {{name: string, scene: Scene} | null} */
  #cover = null;
  /** @type {{trial: Trial, ifVoided: Item} | null} */
  #running = null;
  /** The last trial for which everything was read. @type {Row | null} */
  #briefed = null;
  /** @type {Display["name"]} */
  #briefedOn = "screen";
  /** Set once a newer page has the session. @type {(() => void) | null} */
  #askBack = null;
  #hasJustAnswered = false;
  #isReading = false;
  #isAtEnd = false;
  #usesGamepad = false;
  #nowMs = 0;
  #steps;

  /** @param {Opened} opened @param {Outbox} outbox @param {Typesetter} typesetter */
  constructor({ settings, trials, voided }, outbox, typesetter) {
    this.settings = settings;
    this.outbox = outbox;
    this.typesetter = typesetter;
    this.schedule = new Schedule(trials, [...voided, ...outbox.voided]);
    this.firstRow = trials[0];
    this.#steps = this.#start();
  }

  get phase() {
    return this.#cover ? "paused" : this.#shown.phase;
  }

  get scene() {
    return (this.#cover ?? this.#shown).scene;
  }

  get isAtEnd() {
    return this.#isAtEnd;
  }

  /** @param {Display} display */
  attach(display) {
    this.display = display;
    this.#cover = null;
    if (display.name !== this.#briefedOn) {
      [this.#briefed, this.#briefedOn] = [null, display.name]; // its controls are others
      this.#steps = this.#start();
    }
    this.onChange();
  }

  /** @param {string} reason */
  detach(reason) {
    this.display = null;
    this.interrupt(reason, "paused");
    this.onChange();
  }

  /** @param {Input} input */
  frame(input) {
    if (this.#cover) {
      this.#cover = null;
      this.onChange();
    }
    const hasSlept = input.timeMs - this.#nowMs > ASLEEP_MS;
    this.#nowMs = input.timeMs;
    if (hasSlept && !this.#running && !this.#isReading) this.interrupt(LONG_GAP);
    else this.#steps.next(input);
  }

  /**
   * Void the trial, if one is running, and wait for a press before the next.
   * @param {string} reason For the records.
   * @param {string} [lastingText] The text to show until frames come again.
   */
  interrupt(reason, lastingText) {
    this.#void(reason);
    if (this.#isAtEnd) return;
    if (lastingText && this.#cover?.name !== lastingText) {
      this.#cover = { name: lastingText, scene: this.#text(lastingText) };
      this.onChange();
    }
    if (!this.#isReading) this.#steps = this.#start(this.#read("paused", ["paused"]));
  }

  /** Stop for a newer page of this participant. A press asks for the session back. @param {() => void} askBack */
  giveWay(askBack) {
    this.#void("session opened on another page");
    this.#askBack = askBack;
    this.#steps = this.#start();
  }

  /** Take note of a change in what is saved. It shows even while no frames come. */
  noteSaving() {
    if (this.#isAtEnd) this.#steps = this.#start();
  }

  /** Run a trial again, since the server would not take its record. @param {number} trial */
  repeat(trial) {
    this.schedule.postpone(trial);
    this.#void("an earlier trial was refused");
    this.#steps = this.#start(this.#read("paused", ["not_saved"]));
  }

  /** @param {string} reason */
  #void(reason) {
    if (!this.#running) return;
    const { trial, ifVoided } = this.#running;
    this.#running = null;
    this.timing.voidTrial();
    this.schedule.postpone(trial.row.trial);
    this.outbox.add({ ...ifVoided, reason, details: { after_s: trial.elapsedS } });
  }

  /** @param {Row} row */
  #isDone = (row) => this.outbox.holds(row.trial);

  /** @param {Phase} phase @param {Scene} scene */
  #show(phase, scene) {
    const isNews = phase !== this.#shown.phase || scene.kind !== "pair";
    if (phase === this.#shown.phase && scene === this.#shown.scene) return;
    this.#shown = { phase, scene };
    if (isNews) this.onChange();
  }

  /** Texts of task.toml, filled in for the coming trial. @param {string[]} names */
  #worded(...names) {
    const row = this.schedule.next(this.#isDone) ?? this.firstRow;
    const words = {
      ...controlNames(this.settings, this.#briefedOn, this.#usesGamepad, row),
      ...this.schedule.progress(row, this.#isDone),
    };
    const texts = names.map((name) => filledIn(this.settings.text[name], words).trim());
    return texts.filter(Boolean).join("\n\n");
  }

  /** A short text that needs no press. @param {string} name @returns {Scene} */
  #text(name) {
    return { kind: "text", page: this.typesetter.pages(this.#worded(name))[0], prompt: "" };
  }

  /** Begin the steps anew, from whichever trial is next. @param {Steps} [first] */
  #start(first) {
    this.#isAtEnd = this.#isReading = false;
    const steps = this.#run(first);
    steps.next();
    return steps;
  }

  /** @param {Steps} [first] @returns {Steps} */
  *#run(first) {
    if (this.#askBack) yield* this.#standBy(this.#askBack);
    if (first) yield* first;
    while (true) {
      const row = this.schedule.next(this.#isDone);
      if (!row) break;
      if (this.outbox.isAtRisk) yield* this.#read("paused", ["not_saved"]);
      yield* this.#brief(row);
      yield* this.#present(row, yield* this.#fixate(row));
    }
    this.#isAtEnd = true;
    if (this.outbox.isEmpty) this.#show("done", this.#text("done"));
    else if (this.outbox.problem) this.#show("paused", this.#text("not_saved"));
    else this.#show("ready", this.#text("saving"));
  }

  /** @param {number} durationS @returns {Steps} */
  *#wait(durationS) {
    const untilMs = this.#nowMs + 1000 * durationS - 1; // a frame may come a shade early
    while (this.#nowMs < untilMs) yield;
  }

  /** @param {Phase} phase @param {string[]} names @param {number} leastS @returns {Steps} */
  *#read(phase, names, leastS = 0) {
    const text = this.#worded(...names);
    if (!text && phase === "instructions") return;
    this.#isReading = true;
    for (const [index, page] of this.typesetter.pages(text).entries()) {
      if (index === 0 && leastS > 0) {
        this.#show(phase, { kind: "text", page, prompt: " " });
        yield* this.#wait(leastS);
      }
      this.#show(phase, { kind: "text", page, prompt: this.#worded("go_on") });
      let press;
      while (!press) press = (yield).presses.find(({ goesOn }) => goesOn);
      this.#usesGamepad = press.from === "gamepad";
    }
    this.#isReading = false;
  }

  /** @param {() => void} askBack @returns {Steps} */
  *#standBy(askBack) {
    yield* this.#read("paused", ["other_page"]);
    this.#isReading = true;
    this.#show("paused", this.#text("other_page"));
    askBack();
    while (true) yield;
  }

  /** @param {Row} row @returns {Steps} */
  *#brief(row) {
    const { every_trials, minimum_s } = this.settings.breaks;
    const isBreakDue =
      every_trials > 0 &&
      this.#hasJustAnswered &&
      !row.practice &&
      this.schedule.doneInBlock(row, this.#isDone) % every_trials === 0;
    const notices = noticesBetween(this.#briefed, row, this.schedule, isBreakDue, this.#briefedOn);
    if (notices.length > 0 && this.#hasJustAnswered) {
      this.#show("ready", BLANK);
      yield* this.#wait(BEFORE_TEXT_S);
    }
    for (const { phase, names } of notices) {
      yield* this.#read(phase, names, phase === "break" ? minimum_s : 0);
    }
    [this.#briefed, this.#hasJustAnswered] = [row, false];
  }

  /**
   * Show the cross for the gap, and until the stick is at rest: a pushed stick would hide the shape
   * from the start. Return the input of the frame in which the trial begins.
   * @param {Row} row @returns {Generator<void, Input, Input>}
   */
  *#fixate(row) {
    const turning = new Turning(row, this.settings, /** @type {Display} */ (this.display));
    while (true) {
      const dueMs = this.#nowMs + 1000 * this.settings.timing.gap_s - 1;
      this.#show("ready", CROSS);
      while (this.#nowMs < dueMs + LET_GO_AFTER_MS) {
        const input = yield;
        if (input.timeMs >= dueMs && !turning.isPushed(input)) return input;
      }
      this.#show("ready", this.#text("let_go"));
      while (turning.isPushed(yield));
    }
  }

  /** @param {Row} row @param {Input} onset @returns {Steps} */
  *#present(row, onset) {
    const trial = new Trial(row, this.settings, /** @type {Display} */ (this.display));
    const ifVoided = this.outbox.foresee(row.trial);
    this.#running = { trial, ifVoided };
    this.timing.beginTrial();
    for (let input = onset; ; input = yield) {
      const fault = trial.frame(input);
      if (fault) {
        this.#void(fault);
        const isTooSlow = fault === LONG_GAP && this.timing.stallsAgainAndAgain();
        return yield* this.#read("paused", [isTooSlow ? "slow_device" : "paused"]);
      }
      if (trial.isOver) break;
      this.#show("trial", trial.scene);
    }
    this.#running = null;
    const { values, frames } = trial.record();
    const timing = this.timing.endTrial(trial.intervalsMs, values.nominal_rate_hz);
    const record = { trial: row.trial, values: { ...values, ...timing }, frames, timing };
    this.outbox.add(this.outbox.item("trial", record), ifVoided);
    this.#hasJustAnswered = true;

    const { when, duration_s } = this.settings.feedback;
    if (when === "never" || (when === "practice" && !row.practice)) return;
    const verdict = trial.responseMatch === row.is_match ? "correct" : "wrong";
    this.#show("feedback", this.#text(trial.answer ? verdict : "too_slow"));
    yield* this.#wait(duration_s);
  }
}
