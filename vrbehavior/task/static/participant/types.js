// What the modules hand to each other. Axes are X to the right, Y up and Z toward the viewer.

/** @typedef {[number, number, number]} Vector */
/** @typedef {[number, number, number, number]} Quaternion x, y, z and w */
/** @typedef {"left" | "right"} Side */
/** @typedef {"instructions" | "ready" | "trial" | "feedback" | "break" | "paused" | "done"} Phase */

/**
 * @typedef {object} Row A trial of the plan. Its quaternions are in the plan's own convention.
 * @property {number} trial
 * @property {number} block
 * @property {boolean} practice
 * @property {"No-Action" | "Action" | "Grab"} setup
 * @property {Side} same_side
 * @property {boolean} is_match
 * @property {"vertical" | "horizontal" | "picture-plane" | "any"} axis
 * @property {string} shape
 * @property {string} movable_shape
 * @property {number} elevation_deg
 * @property {Quaternion} target
 * @property {Quaternion} movable
 */

/**
 * @typedef {object} Settings The plan's task.toml, which explains each.
 * @property {Record<"distance_m" | "separation_m" | "cube_m" | "height_m", number> &
 *   Record<`${"background" | "shape" | "edge" | "ring" | "text"}_color`, string>} scene
 * @property {{gap_s: number, deadline_s: number}} timing
 * @property {{when: "practice" | "always" | "never", duration_s: number}} feedback
 * @property {{every_trials: number, minimum_s: number}} breaks
 * @property {{gain_deg_s: number, dead_zone: number, stick_hand: Side | "either",
 *   hide_while_turning: boolean}} action
 * @property {{hide_while_turning: boolean}} grab
 * @property {Record<"go_on" | "same" | "different" | `turn_${Side | "up" | "down"}`, string> &
 *   {counterbalance: boolean}} keys
 * @property {Record<string, string>} text
 * @property {Record<string, string>} controls
 */

/**
 * @typedef {object} Press
 * @property {Side | null} side Which answer button, if it is one. The key `same` counts as left.
 * @property {boolean} goesOn Whether it also ends a page of text.
 * @property {number} timeMs
 * @property {"controller" | "keys" | "mouse" | "gamepad"} from
 */

/**
 * @typedef {object} Input All that a display read in one frame.
 * @property {number} timeMs
 * @property {number | null} displayTimeMs When the headset expects to show it, on a clock of its own.
 * @property {Press[]} presses
 * @property {{x: number, y: number, from: "thumbstick" | "keys"}} stick Raw. Forward is a negative y.
 * @property {{turn: Quaternion, from: "controller" | "mouse"} | null} grab While the shape is held, its
 *   turn since the frame before, about the axes of its stage.
 * @property {{position: Vector, orientation: Quaternion} | null} head
 */

/**
 * @typedef {object} Display A headset or a screen, as the engine knows it.
 * @property {"headset" | "screen"} name
 * @property {boolean} sticksGrab Whether a stick or a key may stand in for the hand in Grab.
 * @property {() => {device: string, nominal_rate_hz: number | null, cube_px: number | null}} describe
 */

/** @typedef {{text: string, rtl: boolean}} Line */
/** @typedef {{paragraphs: Line[], lines: Line[]}} Page The same text, before and after wrapping. */
/** @typedef {{kind: "text", page: Page, prompt: string}} TextScene */
/**
 * @typedef {object} PairScene
 * @property {"pair"} kind
 * @property {Row} row
 * @property {Quaternion} movable The right shape's orientation on its stage.
 * @property {Quaternion | null} ring The ring's, while it takes that shape's place.
 */
/** @typedef {{kind: "blank" | "cross"} | TextScene | PairScene} Scene Replaced, never changed. */

/**
 * @typedef {object} Item Something for the server to store.
 * @property {string} id
 * @property {string} lease
 * @property {"trial" | "voided" | "device"} kind
 * @property {number} [trial]
 * @property {string} [reason]
 * @property {object} [details]
 */

/**
 * @typedef {object} Opened The server's reply to a page that opens a participant's session.
 * @property {string} participant
 * @property {string} study Tells this plan from others that were served at the same address.
 * @property {string} lease Only the page that holds the latest may store trials.
 * @property {Settings} settings
 * @property {Row[]} trials
 * @property {number[]} stored
 * @property {number[]} voided
 */

export {};
