// The two controllers of a headset.

import { inverse, product, quaternionOf, UNTURNED } from "../rotations.js";
import { Buttons, chosenStick } from "./buttons.js";

/** @import { Press, Quaternion, Side } from "../types.js" */

const [TRIGGER, GRIP, LOWER_FACE_BUTTON, UPPER_FACE_BUTTON] = [0, 1, 4, 5];
const SIDES = /** @type {const} */ (["left", "right"]);

/** A bare hand may have a gamepad too, but with no stick. @param {XRInputSource} source */
const isController = ({ hand, gamepad }) => !hand && (gamepad?.axes.length ?? 0) >= 4;

export class Controllers {
  #buttons = { left: new Buttons(), right: new Buttons() };
  /** @type {{side: Side, orientation: Quaternion} | null} */
  #holding = null;

  /** @param {Side | "either"} stickHand */
  constructor(stickHand) {
    this.stickHand = stickHand;
  }

  /** Forget what was down, so that nothing done during an interruption counts as a press. */
  forget() {
    this.#buttons = { left: new Buttons(), right: new Buttons() };
    this.#holding = null;
  }

  /**
   * Return what was done in this frame, or null unless both controllers are there. The turn of a
   * gripping hand is about the axes of `space`.
   * @param {XRFrame} frame @param {XRReferenceSpace} space @param {number} timeMs
   */
  read(frame, space, timeMs) {
    const sources = Array.from(frame.session.inputSources).filter(isController);
    const [left, right] = SIDES.map((side) => sources.find((one) => one.handedness === side));
    if (!left?.gamepad || !right?.gamepad) return null;
    const pads = { left: left.gamepad, right: right.gamepad };

    /** @type {Press[]} */
    const presses = [];
    for (const side of SIDES) {
      const pressed = this.#buttons[side].newlyPressed(pads[side]);
      if (pressed[TRIGGER] || pressed[LOWER_FACE_BUTTON] || pressed[UPPER_FACE_BUTTON]) {
        presses.push({
          side: pressed[TRIGGER] ? side : null,
          goesOn: true,
          timeMs,
          from: "controller",
        });
      }
    }
    const sticks = { left: pads.left.axes.slice(2, 4), right: pads.right.axes.slice(2, 4) };
    const stick = chosenStick(sticks, this.stickHand);

    // The hand that took the shape keeps it until it lets go.
    const before = this.#holding;
    const side = [before?.side, ...SIDES].find((one) => one && this.#buttons[one].down[GRIP]);
    this.#holding = null;
    if (!side) return { presses, stick, handTurn: null };
    const source = { left, right }[side];
    const pose = frame.getPose(source.gripSpace ?? source.targetRaySpace, space);
    if (!pose) return null;
    const orientation = quaternionOf(pose.transform.orientation);
    this.#holding = { side, orientation };
    const handTurn =
      before?.side === side ? product(orientation, inverse(before.orientation)) : UNTURNED;
    return { presses, stick, handTurn };
  }
}
