// Buttons and sticks that are read once a frame, as a controller's and a gamepad's are.

// Browsers differ in how soon they call a trigger pressed, so we go by how far it is pulled.
const PRESSED_FROM = 0.5;
const RELEASED_BELOW = 0.25;

export class Buttons {
  /** @type {boolean[]} */
  down = [];

  /**
   * Return which buttons went down since the last call. One that is down when first seen did not.
   * @param {Gamepad} pad
   */
  newlyPressed(pad) {
    const before = this.down;
    this.down = pad.buttons.map(
      (button, index) => (button?.value ?? 0) >= (before[index] ? RELEASED_BELOW : PRESSED_FROM),
    );
    return this.down.map((isDown, index) => isDown && before[index] === false);
  }
}

/**
 * The stick that is pushed furthest, of those that task.toml allows.
 * @param {Record<"left" | "right", readonly number[]>} sticks Each as x and y.
 * @param {"left" | "right" | "either"} hand
 */
export function chosenStick({ left, right }, hand) {
  const isLeft = hand === "either" ? Math.hypot(...left) > Math.hypot(...right) : hand === "left";
  const [x = 0, y = 0] = isLeft ? left : right;
  return { x, y, from: /** @type {const} */ ("thumbstick") };
}
