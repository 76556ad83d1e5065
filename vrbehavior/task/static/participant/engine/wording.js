// What the participant is told, from the texts of task.toml.

import { sameSide } from "./trial.js";

/** @import { Display, Row, Settings } from "../types.js" */
/** @import { Schedule } from "./schedule.js" */
/** @typedef {{phase: "instructions" | "break", names: string[]}} Notice Texts that are shown together. */

/**
 * What is to be read between two trials. Before the first on a page, `previous` is null.
 * @param {Row | null} previous @param {Row} row @param {Schedule} schedule
 * @param {boolean} isBreakDue Whether a break within the block is due.
 * @param {Display["name"]} display
 * @returns {Notice[]}
 */
export function noticesBetween(previous, row, schedule, isBreakDue, display) {
  const grab = display === "screen" ? "grab_on_screen" : "grab";
  const how = { "No-Action": "no_action", Action: "action", Grab: grab }[row.setup];
  const part = [row.practice ? "practice" : "block", "answers"];
  /** @type {Notice} */
  const setup = { phase: "instructions", names: [how, ...part] };
  if (!previous) return [{ phase: "instructions", names: ["welcome"] }, setup];
  if (previous.setup !== row.setup) return [{ phase: "break", names: ["rest"] }, setup];
  if (!schedule.shareBlock(previous, row)) {
    if (previous.practice) return [{ phase: "instructions", names: ["practice_over", ...part] }];
    return [{ phase: "break", names: ["rest", ...part] }];
  }
  if (isBreakDue) return [{ phase: "break", names: ["rest", "answers"] }];
  return previous.same_side === row.same_side
    ? []
    : [{ phase: "instructions", names: ["answers"] }];
}

/**
 * What the words in braces stand for.
 * @param {Settings} settings @param {Display["name"]} display @param {boolean} hasGamepad @param {Row} row
 * @returns {Record<string, string>}
 */
export function controlNames(settings, display, hasGamepad, row) {
  const { controls, keys } = settings;
  /** @param {string} code */
  const key = (code) => (code === "Space" ? controls.space : code.replace(/^(Key|Digit)/, ""));
  const byKeys = display === "screen" && !hasGamepad;
  const buttons = byKeys
    ? [key(keys.same), key(keys.different)]
    : [controls.left_trigger, controls.right_trigger];
  const [same, different] =
    sameSide(row, settings, byKeys) === "left" ? buttons : buttons.reverse();
  const hasArrows = keys.turn_left === "ArrowLeft" && keys.turn_right === "ArrowRight";
  const turnKeys = hasArrows ? controls.arrows : `${key(keys.turn_left)} / ${key(keys.turn_right)}`;
  return {
    same,
    different,
    go_on: byKeys ? key(keys.go_on) : controls.either_trigger,
    turn: byKeys ? turnKeys : controls[`${settings.action.stick_hand}_stick`],
    grab: display === "screen" ? controls.mouse : controls.grip,
  };
}

/** @param {string} text @param {Record<string, string | number>} words */
export function filledIn(text, words) {
  return text.replace(/\{(\w+)\}/g, (whole, name) =>
    Object.hasOwn(words, name) ? String(words[name]) : whole,
  );
}
