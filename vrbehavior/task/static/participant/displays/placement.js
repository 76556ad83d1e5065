// Where the scene stands in the room. We move the scene, and never the reference space.

import {
  facing,
  headingDeg,
  inverse,
  matrixOf,
  product,
  quaternionOf,
  turnBy,
  UNTURNED,
} from "../rotations.js";

/** @import { Quaternion, Scene, Settings, Vector } from "../types.js" */

// Text comes back in front of someone who has turned or moved further than this.
const ASTRAY_DEG = 45;
const ASTRAY_M = 0.4;

/** The scene's origin is where the eyes were when it was placed, and its -Z points at the shapes. */
export class Placement {
  #isPlaced = false;
  #headingDeg = 0;
  #roomFromScene = new DOMMatrix();
  #rightStage = UNTURNED;
  #stages = { left: new DOMMatrix(), middle: new DOMMatrix(), right: new DOMMatrix() };
  /** @type {Scene["kind"]} */
  #kind = "blank";

  /** @param {Settings["scene"]} sizes */
  constructor(sizes) {
    this.sizes = sizes;
  }

  /** Have the scene placed anew, as after recentring. */
  forget() {
    this.#isPlaced = false;
  }

  /** The head's pose in the scene. @param {XRRigidTransform} head */
  inScene(head) {
    const { x, y, z } = this.#roomFromScene.inverse().transformPoint(head.position);
    return {
      position: /** @type {Vector} */ ([x, y, z]),
      orientation: product(turnBy(0, -this.#headingDeg, 0), quaternionOf(head.orientation)),
    };
  }

  /** A turn about the room's axes, as one about the right stage's. @param {Quaternion} turn */
  onRightStage(turn) {
    const stage = product(turnBy(0, this.#headingDeg, 0), this.#rightStage);
    return product(inverse(stage), turn, stage);
  }

  /**
   * Keep text in view, set the distance before each trial, and face the eyes at its onset.
   * Nothing moves during a trial.
   * @param {Scene} scene @param {XRRigidTransform} head
   */
  follow(scene, head) {
    const isNew = scene.kind !== this.#kind;
    this.#kind = scene.kind;
    if (scene.kind === "pair" && !isNew) return;
    const gazeDeg = headingDeg(-head.matrix[8], -head.matrix[10]);
    const isAstray =
      Math.abs(((gazeDeg - this.#headingDeg + 540) % 360) - 180) > ASTRAY_DEG ||
      Math.hypot(...this.inScene(head).position) > ASTRAY_M;
    if (!this.#isPlaced || (scene.kind === "text" && isAstray)) this.#place(head, gazeDeg);
    else if (scene.kind === "cross" && isNew) this.#place(head, this.#headingDeg);
    if (scene.kind === "pair") this.#face(this.inScene(head).position, scene.row.elevation_deg);
  }

  /** @param {XRRigidTransform} head @param {number} towardDeg */
  #place({ position: { x, y, z } }, towardDeg) {
    this.#isPlaced = true;
    this.#headingDeg = towardDeg;
    this.#roomFromScene = matrixOf(turnBy(0, towardDeg, 0), [x, y, z]);
    this.#face([0, 0, 0], 0);
  }

  /**
   * Turn each stage to the eyes. Side by side, two equal shapes would be seen from different sides.
   * @param {Vector} eyes @param {number} elevationDeg
   */
  #face(eyes, elevationDeg) {
    const { separation_m, height_m, distance_m, cube_m } = this.sizes;
    /** @param {number} across @param {number} tiltDeg */
    const stage = (across, tiltDeg) => {
      /** @type {Vector} */
      const place = [(across * separation_m) / 2, height_m, -distance_m];
      const turn = product(facing(place, eyes), turnBy(tiltDeg, 0, 0));
      return { turn, matrix: this.#roomFromScene.multiply(matrixOf(turn, place)).scale3d(cube_m) };
    };
    const [left, middle, right] = [stage(-1, elevationDeg), stage(0, 0), stage(1, elevationDeg)];
    this.#rightStage = right.turn;
    this.#stages = { left: left.matrix, middle: middle.matrix, right: right.matrix };
  }

  /** The stages as one eye sees them. @param {XRView} view */
  seenFrom(view) {
    const camera = new DOMMatrix(Array.from(view.projectionMatrix)).multiply(
      new DOMMatrix(Array.from(view.transform.inverse.matrix)),
    );
    const { left, middle, right } = this.#stages;
    return {
      left: camera.multiply(left),
      middle: camera.multiply(middle),
      right: camera.multiply(right),
    };
  }
}
