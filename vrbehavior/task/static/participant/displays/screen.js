// The task on a plain screen.

import { Desk } from "./desk.js";
import { deviceWith } from "./device.js";

/** @import { Painter } from "../drawing/painter.js" */
/** @import { Session } from "../engine/session.js" */
/** @import { Display, Scene, Settings } from "../types.js" */

// The longest shape reaches this many cube edges from its centre, as seen in perspective.
const REACH = 5.5;

/** @implements {Display} */
export class Screen {
  name = /** @type {const} */ ("screen");
  sticksGrab = true;
  /** @type {Scene | null} */
  #drawn = null;

  /** @param {Session} session @param {Painter} painter @param {Settings} settings */
  constructor(session, painter, settings) {
    this.session = session;
    this.painter = painter;
    this.desk = new Desk(painter.canvas, settings);
    this.distance = settings.scene.distance_m / settings.scene.cube_m;
    this.halfSeparation = settings.scene.separation_m / settings.scene.cube_m / 2;
  }

  /** A cube's edge in CSS pixels. The pair is as large as the window allows. */
  get #cubePx() {
    return Math.min(innerWidth / (this.halfSeparation + REACH), innerHeight / REACH) / 2;
  }

  describe() {
    const device = deviceWith(this.desk.pad ? "gamepad" : "keyboard");
    return { device, nominal_rate_hz: null, cube_px: Number(this.#cubePx.toFixed(1)) };
  }

  start() {
    /** @param {string} reason */
    const interrupt = (reason) => {
      this.#drawn = null;
      this.desk.forget();
      this.session.interrupt(reason);
    };
    addEventListener("blur", () => interrupt("window lost the focus"));
    addEventListener("gamepaddisconnected", () => interrupt("gamepad lost"));
    document.addEventListener("visibilitychange", () => interrupt("page hidden"));
    /** @param {number} timeMs */
    const onFrame = (timeMs) => {
      requestAnimationFrame(onFrame);
      this.#frame(timeMs);
    };
    this.session.attach(this);
    requestAnimationFrame(onFrame);
  }

  /** @param {number} timeMs */
  #frame(timeMs) {
    const beganMs = performance.now();
    const input = this.desk.read(timeMs, this.#cubePx);
    if (this.painter.gl.isContextLost()) {
      this.#drawn = null;
      this.session.interrupt("graphics were reset", "paused");
      return;
    }
    this.session.frame(input);
    this.session.timing.addWork(performance.now() - beganMs);
    this.#draw(this.session.scene);
  }

  /** @param {Scene} scene */
  #draw(scene) {
    const { canvas } = this.painter;
    const [width, height] = [innerWidth, innerHeight].map((px) =>
      Math.round(px * devicePixelRatio),
    );
    if (canvas.width !== width || canvas.height !== height)
      Object.assign(canvas, { width, height });
    else if (scene === this.#drawn) return;
    this.#drawn = scene;
    this.painter.clear(null);
    if (scene.kind === "text") return; // the page's HTML shows it
    const tiltDeg = scene.kind === "pair" ? scene.row.elevation_deg : 0;
    const [left, middle, right] = [-1, 0, 1].map((across) => this.#stage(across, tiltDeg));
    this.painter.paint(scene, { left, middle, right }, { x: 0, y: 0, width, height });
  }

  /**
   * Each stage has a camera of its own, which looks straight at it, and its picture is then moved
   * aside. So two equal shapes give equal pictures.
   * @param {number} across @param {number} tiltDeg
   */
  #stage(across, tiltDeg) {
    const [cubePx, perspective] = [this.#cubePx, new DOMMatrix()];
    perspective.m34 = -1 / this.distance;
    return new DOMMatrix()
      .scale(2 / innerWidth, 2 / innerHeight, -1 / (20 * REACH))
      .translate(Math.round(across * this.halfSeparation * cubePx), 0)
      .scale(cubePx, cubePx)
      .multiply(perspective)
      .rotate(tiltDeg, 0, 0);
  }
}
