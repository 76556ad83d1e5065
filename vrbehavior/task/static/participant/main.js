// The participant's page: opens the session, and joins the engine to a display and to the server.

import { hasHeadset, runInHeadset } from "./displays/headset.js";
import { Screen } from "./displays/screen.js";
import { Painter } from "./drawing/painter.js";
import { Typesetter } from "./drawing/text.js";
import { Session } from "./engine/session.js";
import { Link } from "./saving/link.js";
import { Outbox } from "./saving/outbox.js";
import * as view from "./view.js";

/** @import { Reply } from "./saving/link.js" */
/** @import { Settings } from "./types.js" */

const REPORT_EVERY_MS = 2000;

/** @param {Reply} refusal */
function showRefusal({ settings, message = "" }) {
  if (settings) view.applySettings(settings);
  const pages = settings && new Typesetter(settings).pages(settings.text.other_page);
  view.show("paused", pages?.[0].paragraphs ?? []);
  view.showProblem(message);
}

/** Record the browser, the display and the frame timing so far. @param {Session} session */
function recordDevice({ outbox, display, timing }) {
  const details = {
    user_agent: navigator.userAgent,
    display: display?.name,
    ...display?.describe(),
    window_px: [innerWidth, innerHeight],
    pixel_ratio: devicePixelRatio,
    has_fine_clock: crossOriginIsolated,
    timing: timing.summary(),
  };
  outbox.add(outbox.item("device", { details }));
}

/** @param {Session} session @param {Link} link */
function connect(session, link) {
  const { outbox } = session;
  const report = () => {
    const { phase, scene } = session;
    // A finished page lets go of the session, so that another is told at once that it is over.
    link.report(
      phase === "done" ? "closed" : phase,
      scene.kind === "pair" ? scene.row.trial : null,
    );
  };
  setInterval(report, REPORT_EVERY_MS);
  let recordedAt = 0;
  session.onChange = () => {
    // At each break and at the end, before the page says that all is saved.
    const mayRecord = session.isAtEnd || session.phase === "break";
    const trials = (mayRecord && session.timing.summary()?.trials) || 0;
    if (trials > recordedAt) {
      recordedAt = trials;
      recordDevice(session);
      session.noteSaving();
    }
    view.showSession(session);
    if (session.phase === "done") report();
  };
  outbox.onChange = () => {
    session.noteSaving();
    if (session.phase !== "trial") view.showSession(session);
  };
  outbox.onRefused = (trial) => session.repeat(trial);
  // What the other page did meanwhile is learnt by starting afresh, with the outbox on its shelf.
  link.onReplaced = () => {
    if (session.phase === "done") return;
    session.giveWay(() => link.open(() => {}).then(() => location.reload()));
  };
  addEventListener("pagehide", () => {
    session.interrupt("page closed or reloaded");
    link.report("closed", null);
  });
  addEventListener("beforeunload", (event) => {
    if (outbox.isAtRisk) event.preventDefault();
  });
  view.element("download").addEventListener("click", () => {
    view.download(outbox.asFile());
    view.element("download").blur();
  });
}

/** Offer the headset, which can only be entered with a click. @param {Session} session @param {Painter} painter @param {Settings} settings */
function offerHeadset(session, painter, settings) {
  let isEntered = false;
  const enter = async () => {
    if (isEntered || view.element("start").hidden) return;
    isEntered = true;
    try {
      await runInHeadset(session, painter, settings);
    } catch (error) {
      view.showProblem(`The headset could not be entered. Try again, or reload the page. ${error}`);
    }
    isEntered = false;
  };
  view.element("enter-headset").addEventListener("click", enter);
  painter.canvas.addEventListener("click", enter); // a small button is hard to hit with a ray
  view.element("use-screen").addEventListener("click", () => {
    if (!isEntered) new Screen(session, painter, settings).start();
  });
}

async function main() {
  const link = new Link(new URLSearchParams(location.search).get("participant") ?? "");
  const [opened, isHeadset] = await Promise.all([link.open(showRefusal), hasHeadset()]);
  const { settings } = opened;
  view.applySettings(settings);
  const outbox = new Outbox(link, opened);
  await outbox.open();
  const typesetter = new Typesetter(settings);
  const canvas = /** @type {HTMLCanvasElement} */ (view.element("view"));
  const painter = new Painter(canvas, settings, typesetter);
  const session = new Session(opened, outbox, typesetter);
  connect(session, link);
  if (isHeadset) offerHeadset(session, painter, settings);
  else new Screen(session, painter, settings).start();
  view.showSession(session);
}

main().catch((error) => {
  view.show("paused", []);
  view.showProblem(error.message);
});
