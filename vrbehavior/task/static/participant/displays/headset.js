// The task in a headset: one WebXR session, from entering to its end.

import { Controllers } from "./controllers.js";
import { deviceWith } from "./device.js";
import { Placement } from "./placement.js";

/** @import { Painter } from "../drawing/painter.js" */
/** @import { Session } from "../engine/session.js" */
/** @import { Display, Press, Settings } from "../types.js" */

const PAPERS_RATE_HZ = 72;

export async function hasHeadset() {
  return (await navigator.xr?.isSessionSupported("immersive-vr").catch(() => false)) ?? false;
}

/**
 * Enter the headset, which needs a click. The promise is settled when the participant leaves it.
 * @param {Session} session @param {Painter} painter @param {Settings} settings
 */
export async function runInHeadset(session, painter, settings) {
  const xr = await /** @type {XRSystem} */ (navigator.xr).requestSession("immersive-vr");
  const ended = new Promise((resolve) => xr.addEventListener("end", resolve));
  try {
    await painter.gl.makeXRCompatible();
    const layer = new XRWebGLLayer(xr, painter.gl, { antialias: true });
    layer.fixedFoveation = 0; // the shapes are off centre, where foveation would blur them
    xr.updateRenderState({ baseLayer: layer, depthNear: 0.05, depthFar: 100 });
    // This is only a hint, which may be refused or never answered. We log the rate that we get.
    xr.updateTargetFrameRate?.(PAPERS_RATE_HZ).catch(() => {});
    const space = await xr.requestReferenceSpace("local");
    new Headset(xr, space, layer, session, painter, settings).start();
  } catch (error) {
    await xr.end();
    throw error;
  }
  await ended;
}

/** @implements {Display} */
class Headset {
  name = /** @type {const} */ ("headset");
  sticksGrab = false;
  /** @type {Press[]} */
  #keyPresses = [];

  /**
   * @param {XRSession} xr @param {XRReferenceSpace} space @param {XRWebGLLayer} layer
   * @param {Session} session @param {Painter} painter @param {Settings} settings
   */
  constructor(xr, space, layer, session, painter, settings) {
    this.xr = xr;
    this.space = space;
    this.layer = layer;
    this.session = session;
    this.painter = painter;
    this.goOnKey = settings.keys.go_on;
    this.controllers = new Controllers(settings.action.stick_hand);
    this.placement = new Placement(settings.scene);
  }

  describe() {
    const controller = this.xr.inputSources[0]?.profiles[0] ?? "unknown controllers";
    return {
      device: deviceWith(controller),
      nominal_rate_hz: this.xr.frameRate || null,
      cube_px: null,
    };
  }

  start() {
    const { xr, session } = this;
    const listening = new AbortController();
    // These act at once, since a hidden headset sends no frames.
    xr.addEventListener("visibilitychange", () => {
      if (xr.visibilityState !== "visible") this.#interrupt(this.#hiddenBy());
    });
    xr.addEventListener("end", () => {
      listening.abort();
      session.detach("left the headset's view");
    });
    this.space.addEventListener("reset", () => {
      this.placement.forget();
      this.#interrupt("view recentred");
    });
    // Where the headset hangs on a computer, the experimenter can turn the pages too.
    /** @param {KeyboardEvent} event */
    const onKey = ({ code, repeat, timeStamp }) => {
      if (code !== this.goOnKey || repeat) return;
      this.#keyPresses.push({ side: null, goesOn: true, timeMs: timeStamp, from: "keys" });
    };
    addEventListener("keydown", onKey, { signal: listening.signal });
    /** @type {XRFrameRequestCallback} */
    const onFrame = (timeMs, frame) => {
      xr.requestAnimationFrame(onFrame);
      this.#frame(timeMs, frame);
    };
    session.attach(this);
    xr.requestAnimationFrame(onFrame);
  }

  #hiddenBy() {
    return this.xr.visibilityState === "hidden"
      ? "headset asleep or taken off"
      : "system menu open";
  }

  /** @param {string} reason @param {string} [lastingText] */
  #interrupt(reason, lastingText) {
    this.controllers.forget();
    this.session.interrupt(reason, lastingText);
  }

  /** @param {number} timeMs @param {XRFrame} frame */
  #frame(timeMs, frame) {
    const beganMs = performance.now();
    const { session, placement, painter, layer } = this;
    const viewer = frame.getViewerPose(this.space);
    const hands = this.controllers.read(frame, this.space, timeMs);
    const keyPresses = this.#keyPresses.splice(0);
    if (this.xr.visibilityState !== "visible") this.#interrupt(this.#hiddenBy(), "paused");
    else if (!viewer) this.#interrupt("headset lost its tracking", "paused");
    else if (painter.gl.isContextLost()) this.#interrupt("graphics were reset", "paused");
    else if (!hands) this.#interrupt("controller lost or put down", "no_controllers");
    else {
      session.frame({
        timeMs,
        displayTimeMs: frame.predictedDisplayTime ?? null,
        presses: [...hands.presses, ...keyPresses],
        stick: hands.stick,
        grab: hands.handTurn && {
          turn: placement.onRightStage(hands.handTurn),
          from: "controller",
        },
        head: placement.inScene(viewer.transform),
      });
    }
    if (!viewer) return;
    placement.follow(session.scene, viewer.transform);
    session.timing.addWork(performance.now() - beganMs);
    painter.clear(layer.framebuffer);
    for (const view of viewer.views) {
      const viewport = layer.getViewport(view);
      if (viewport?.width) painter.paint(session.scene, placement.seenFrom(view), viewport);
    }
  }
}
