// The keys, the mouse and the gamepad of a screen.

import { turnBy } from "../rotations.js";
import { Buttons, chosenStick } from "./buttons.js";

/** @import { Input, Press, Settings } from "../types.js" */

// Buttons of the standard gamepad: each side's shoulder and trigger, and the four on its face.
const PAD = { left: [4, 6], right: [5, 7], face: [0, 1, 2, 3] };
const DRAG_DEG_A_CUBE = 20;

/**
 * When an event happened. Its stamp is earlier than its handler, by much on a busy computer, but
 * it serves only where the browser keeps it on the frames' clock.
 * @param {Event} event
 */
function timeOf(event) {
  const nowMs = performance.now();
  return Math.abs(new Event("now").timeStamp - nowMs) < 5 ? event.timeStamp : nowMs;
}

export class Desk {
  /** @type {Press[]} */
  #presses = [];
  /** @type {Set<string>} */
  #down = new Set();
  /** Keys that went down since the last frame, so that even the briefest tap turns the shape. */
  #tapped = new Set();
  /** @type {{x: number, y: number} | null} */
  #pointer = null;
  /** @type {{x: number, y: number} | null} */
  #dragPx = null;
  #padButtons = new Buttons();
  /** @type {Gamepad | undefined} */
  pad;

  /** @param {HTMLCanvasElement} canvas @param {Settings} settings */
  constructor(canvas, settings) {
    this.keys = settings.keys;
    this.stickHand = settings.action.stick_hand;
    addEventListener("keydown", (event) => this.#onKey(event));
    addEventListener("keyup", (event) => this.#down.delete(event.code));
    canvas.addEventListener("contextmenu", (event) => event.preventDefault());
    canvas.addEventListener("pointerdown", (event) => {
      if (event.button !== 0) return;
      this.#pointer = { x: event.clientX, y: event.clientY };
      this.#dragPx ??= { x: 0, y: 0 };
      this.#presses.push({ side: null, goesOn: true, timeMs: timeOf(event), from: "mouse" });
    });
    addEventListener("pointermove", ({ clientX: x, clientY: y }) => {
      if (!this.#pointer || !this.#dragPx) return;
      this.#dragPx.x += x - this.#pointer.x;
      this.#dragPx.y += y - this.#pointer.y;
      this.#pointer = { x, y };
    });
    for (const name of ["pointerup", "pointercancel"]) {
      addEventListener(name, () => {
        this.#pointer = null;
      });
    }
  }

  /** @param {KeyboardEvent} event */
  #onKey(event) {
    const { code } = event;
    const isOurs = Object.values(this.keys).includes(code);
    const isOnControl = event.target instanceof Element && event.target.matches("button, summary");
    if (!isOurs || isOnControl || event.ctrlKey || event.metaKey || event.altKey) return;
    event.preventDefault();
    if (event.repeat) return;
    this.#down.add(code);
    this.#tapped.add(code);
    const side = code === this.keys.same ? "left" : code === this.keys.different ? "right" : null;
    const goesOn = code === this.keys.go_on;
    this.#presses.push({ side, goesOn, timeMs: timeOf(event), from: "keys" });
  }

  /** Forget what is down: a window that has lost the focus never hears of its release. */
  forget() {
    this.#presses = [];
    this.#down.clear();
    this.#tapped.clear();
    this.#pointer = this.#dragPx = null;
    this.#padButtons = new Buttons();
  }

  /** Return the gamepad's stick, and add its presses. @param {number} timeMs */
  #readPad(timeMs) {
    this.pad = navigator.getGamepads?.().find((pad) => pad?.mapping === "standard") ?? undefined;
    if (!this.pad) return null;
    const pressed = this.#padButtons.newlyPressed(this.pad);
    for (const part of /** @type {const} */ (["left", "right", "face"])) {
      if (!PAD[part].some((index) => pressed[index])) continue;
      const side = part === "face" ? null : part;
      this.#presses.push({ side, goesOn: true, timeMs, from: "gamepad" });
    }
    const { axes } = this.pad;
    return chosenStick({ left: axes.slice(0, 2), right: axes.slice(2, 4) }, this.stickHand);
  }

  /** @param {number} timeMs @param {number} cubePx @returns {Input} */
  read(timeMs, cubePx) {
    /** @param {string} code */
    const held = (code) => Number(this.#down.has(code) || this.#tapped.has(code));
    const x = held(this.keys.turn_right) - held(this.keys.turn_left);
    const y = held(this.keys.turn_down) - held(this.keys.turn_up);
    this.#tapped.clear();
    const padStick = this.#readPad(timeMs);
    const drag = this.#dragPx;
    this.#dragPx = this.#pointer && { x: 0, y: 0 };
    const degAPx = DRAG_DEG_A_CUBE / cubePx;
    return {
      timeMs,
      displayTimeMs: null,
      presses: this.#presses.splice(0),
      stick: padStick && !x && !y ? padStick : { x, y, from: "keys" },
      grab: drag && { turn: turnBy(drag.y * degAPx, drag.x * degAPx, 0), from: "mouse" },
      head: null,
    };
  }
}
