// The page's HTML. Whatever a user wrote is only ever set as text.

/** @import { Session } from "./engine/session.js" */
/** @import { FrameTiming } from "./engine/timing.js" */
/** @import { Line, Phase, Row, Settings } from "./types.js" */

/** @param {string} id */
export const element = (id) => /** @type {HTMLElement} */ (document.getElementById(id));

/** @param {string} tag @param {string} textContent */
const made = (tag, textContent) => Object.assign(document.createElement(tag), { textContent });

/** @param {Settings} settings */
export function applySettings({ scene, text }) {
  const root = document.documentElement;
  root.lang = text.language;
  root.style.setProperty("--ground", scene.background_color);
  root.style.setProperty("--text", scene.text_color);
  document.title = text.title;
  element("enter-headset").textContent = text.enter_headset;
  element("use-screen").textContent = text.use_screen;
  element("download").textContent = text.download;
}

/** @param {Phase} phase @param {Line[]} paragraphs @param {string} prompt @param {Row} [row] */
export function show(phase, paragraphs, prompt = "", row = undefined) {
  const { dataset } = document.body;
  if (row) Object.assign(dataset, { setup: row.setup, trial: row.trial });
  else for (const name of ["setup", "trial"]) delete dataset[name];
  dataset.phase = phase;
  element("message").replaceChildren(
    ...paragraphs.map(({ text, rtl }) =>
      Object.assign(made("p", text), { dir: rtl ? "rtl" : "ltr" }),
    ),
  );
  element("prompt").textContent = prompt;
}

/** What went wrong, for the experimenter. @param {string} message */
export function showProblem(message) {
  element("problem").textContent = message;
}

/** @param {Session} session */
export function showSession(session) {
  const { phase, scene, display, outbox, settings } = session;
  const mustStart = !display && !session.isAtEnd;
  document.body.classList.toggle("drawing", display !== null);
  if (mustStart && phase === "instructions") {
    show(phase, session.typesetter.pages(settings.text.title)[0].paragraphs);
  } else if (scene.kind === "text") show(phase, scene.page.paragraphs, display ? scene.prompt : "");
  else show(phase, [], "", scene.kind === "pair" ? scene.row : undefined);
  if (element("start").hidden === mustStart) {
    element("start").hidden = !mustStart;
    element("enter-headset")[mustStart ? "focus" : "blur"]();
    element("use-screen").blur();
  }
  // Nothing but the task is in sight while it runs.
  const isStopped = !["ready", "trial", "feedback"].includes(phase);
  element("download").hidden = !(isStopped && outbox.hasUnsaved);
  showProblem(isStopped ? outbox.problem : "");
  showTiming(phase === "done" || mustStart ? session.timing.summary() : null);
}

/** @param {ReturnType<FrameTiming["summary"]>} summary */
function showTiming(summary) {
  element("timing").hidden = !summary;
  if (!summary) return;
  const lines = {
    "Trials since this page was opened": summary.trials,
    "Frame rate": `${summary.frame_rate_hz.toFixed(1)} Hz`,
    "Dropped frames": `${summary.dropped_frames} of ${summary.frames + summary.dropped_frames}`,
    "Longest frame": `${summary.longest_frame_ms.toFixed(1)} ms`,
    "The page's own work, in 99% of frames": `at most ${summary.work_p99_ms} ms`,
  };
  element("timing")
    .querySelector("dl")
    ?.replaceChildren(
      ...Object.entries(lines).flatMap(([name, value]) => [
        made("dt", name),
        made("dd", `${value}`),
      ]),
    );
}

/** @param {File} file */
export function download(file) {
  const link = { href: URL.createObjectURL(file), download: file.name };
  Object.assign(document.createElement("a"), link).click();
}
