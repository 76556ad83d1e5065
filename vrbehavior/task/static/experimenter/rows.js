// One participant's rows in the table.

import { find, write } from "./elements.js";
import { invite } from "./server.js";

/** @typedef {import("./server.js").Progress} Progress */
/** @typedef {[words: string, tone: string]} Status */

/** @type {Record<string, Status>} */
const VERDICTS = {
  checking: ["Checking…", "running"],
  KEEP: ["KEEP", "good"],
  DOUBTFUL: ["DOUBTFUL", "attention"],
  failed: ["Cannot be checked", "attention"],
};

/** @type {Record<string, Status>} */
const PHASES = {
  instructions: ["Reading instructions", "running"],
  break: ["On a break", "running"],
  paused: ["Paused", "attention"],
};

/**
 * @param {Progress} progress
 * @returns {Status}
 */
function statusOf({ verdict, phase, invited, n_stored }) {
  if (verdict) return VERDICTS[verdict.word] ?? [verdict.word, ""];
  if (phase) return PHASES[phase] ?? ["Running", "running"];
  if (invited) return ["Offered to the headset", "running"];
  return n_stored ? ["Not connected", "attention"] : ["Not begun", ""];
}

/** @param {Progress} progress */
function factsOf({ phase, finished, last, voided, notes }) {
  const facts = [...notes];
  if (phase && !finished && last?.frame_rate_hz) {
    const rate = Math.round(last.frame_rate_hz);
    facts.push(`The last trial ran on a ${last.display}, at ${rate} frames a second.`);
  }
  for (const reason of new Set(voided.map((one) => one.reason))) {
    const trials = voided.filter((one) => one.reason === reason).map((one) => one.trial);
    const each = [...new Set(trials)];
    const which = `${each.length > 1 ? "trials" : "trial"} ${each.join(", ")}`;
    facts.push(`Interrupted and voided: ${which} (${reason}).`);
  }
  return facts.join("\n");
}

/**
 * Return the empty rows of a participant.
 * @param {string} participant
 */
export function newRows(participant) {
  const template = find(document, "#participant", HTMLTemplateElement);
  const rows = find(document.importNode(template.content, true), "tbody", HTMLElement);
  write(rows, ".name", participant);
  find(rows, "a", HTMLAnchorElement).href = `/task?${new URLSearchParams({ participant })}`;
  const button = find(rows, "button", HTMLButtonElement);
  button.addEventListener("click", () => invite(participant, button.ariaPressed !== "true"));
  return rows;
}

/**
 * @param {HTMLElement} rows
 * @param {Progress} progress
 */
function showProgress(rows, progress) {
  const { n_stored, n_trials, accuracy, verdict } = progress;
  write(rows, ".group", progress.group ?? "");
  write(rows, ".setups", progress.setups.join(", "));
  write(rows, ".saved", `${n_stored} of ${n_trials}`);
  write(rows, ".accuracy", accuracy === null ? "–" : `${Math.round(100 * accuracy)}%`);
  Object.assign(find(rows, "progress", HTMLProgressElement), { max: n_trials, value: n_stored });
  find(rows, "button", HTMLButtonElement).ariaPressed = String(progress.invited);
  const details = find(rows, "details", HTMLDetailsElement);
  // A verdict unfolds by itself if it is in doubt, or if it arrives while the page is open.
  if (details.dataset.word !== verdict?.word) {
    details.open = details.dataset.word === "checking" || verdict?.word !== "KEEP";
    if (verdict) details.dataset.word = verdict.word;
  }
}

/**
 * Bring a participant's rows up to date.
 * @param {HTMLElement} rows
 * @param {import("./server.js").Participant} participant
 */
export function showRows(rows, { trouble, progress }) {
  if (progress) showProgress(rows, progress);
  const [words, tone] = progress ? statusOf(progress) : ["Cannot be run", "attention"];
  write(rows, ".status", words).dataset.tone = tone;
  const [facts, verdict] = [progress ? factsOf(progress) : "", progress?.verdict?.text ?? ""];
  write(rows, ".trouble", trouble);
  write(rows, ".facts", facts);
  write(rows, "pre", verdict);
  find(rows, "details", HTMLElement).hidden = !verdict;
  find(rows, ".more", HTMLElement).hidden = !(trouble || facts || verdict);
  for (const action of rows.querySelectorAll(".actions > *")) {
    action.toggleAttribute("hidden", !progress || progress.finished || progress.phase !== null);
  }
}
