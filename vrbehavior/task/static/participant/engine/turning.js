// How a stick, a key or a hand turns the right shape.

import { inverse, otherHanded, product, turnBy, UNTURNED } from "../rotations.js";

/** @import { Display, Input, Quaternion, Row, Settings, Vector } from "../types.js" */

// The ring lies across the trial's axis. Its ball starts nearest to the viewer, or at the top.
const RING_AT_REST = {
  vertical: UNTURNED,
  horizontal: turnBy(0, 0, 90),
  "picture-plane": turnBy(-90, 0, 0),
  any: UNTURNED,
};
// The ring about the horizontal axis would be seen from its edge, so it is swung aside.
const SWUNG = turnBy(0, -25, 0);

/**
 * The stick's turn about X, Y and Z, as shares of the full speed. The shape's near side (or, in
 * the picture plane, its top) moves the way that the stick is pushed.
 * @param {Input["stick"]} stick @param {Row["axis"]} axis @param {number} deadZone
 * @returns {Vector}
 */
function spin(stick, axis, deadZone) {
  const [x, y] = [stick.x, stick.y].map((push) => (Math.abs(push) > deadZone ? push : 0));
  if (axis === "vertical") return [0, x, 0];
  if (axis === "picture-plane") return [0, 0, -x];
  if (axis === "horizontal") return [Math.abs(x) > Math.abs(y) ? x : y, 0, 0];
  const length = Math.max(1, Math.hypot(x, y));
  return [y / length, x / length, 0];
}

export class Turning {
  /** @type {Vector} */
  #spin = [0, 0, 0];
  isTurning = false;
  #wasTurning = false;
  /** What turned the shape. A hand or a mouse outranks a stick or keys. @type {string | null} */
  turnedWith = null;
  #wasDragged = false;

  /** @param {Row} row @param {Settings} settings @param {Display} display */
  constructor(row, settings, display) {
    this.row = row;
    this.stick = settings.action;
    this.isGrab = row.setup === "Grab";
    this.usesStick = row.setup === "Action" || (this.isGrab && display.sticksGrab);
    this.hides = (this.isGrab ? settings.grab : settings.action).hide_while_turning;
    this.start = this.orientation = otherHanded(row.movable);
  }

  /** The turn that the stick asks for. @param {Input} input @returns {Vector} */
  #spinOf({ stick }) {
    if (!this.usesStick) return [0, 0, 0];
    return spin(stick, this.isGrab ? "any" : this.row.axis, this.stick.dead_zone);
  }

  /** Whether the stick would turn the shape. @param {Input} input */
  isPushed(input) {
    return this.#spinOf(input).some(Boolean);
  }

  /** Whether a turn is under way, has just ended, or begins with this input. @param {Input} input */
  isBusy(input) {
    const isGrabbed = this.isGrab && input.grab !== null;
    return this.isTurning || this.#wasTurning || isGrabbed || this.isPushed(input);
  }

  /**
   * A deflection turns the shape until the next frame. A hand's turn is followed at once.
   * @param {Input} input @param {number} elapsedMs Since the frame before, or 0 at onset.
   */
  step(input, elapsedMs) {
    if (this.#spin.some(Boolean)) {
      const [x, y, z] = this.#spin.map(
        (share) => (share * this.stick.gain_deg_s * elapsedMs) / 1000,
      );
      this.orientation = product(turnBy(x, y, z), this.orientation);
    }
    const grab = this.isGrab ? input.grab : null;
    if (grab && elapsedMs > 0) this.orientation = product(grab.turn, this.orientation);
    this.#spin = grab ? [0, 0, 0] : this.#spinOf(input);
    this.#wasTurning = this.isTurning;
    this.isTurning = grab !== null || this.#spin.some(Boolean);
    this.#wasDragged ||= grab !== null;
    if (grab) this.turnedWith = grab.from;
    else if (this.isTurning && !this.#wasDragged) this.turnedWith = input.stick.from;
  }

  /** Whether a speed was set, or a movement followed. This decides how actions are found. */
  get turnedBy() {
    if (this.row.setup === "No-Action") return null;
    return this.isGrab && (this.#wasDragged || !this.turnedWith) ? "hand" : "stick";
  }

  /** The ring's orientation, while it takes the shape's place. @returns {Quaternion | null} */
  get ring() {
    if (!this.isTurning || !this.hides) return null;
    const { axis } = this.row;
    const seen = axis === "horizontal" ? SWUNG : UNTURNED;
    return product(seen, this.orientation, inverse(this.start), RING_AT_REST[axis]);
  }
}
