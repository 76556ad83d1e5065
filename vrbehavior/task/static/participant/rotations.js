// Unit quaternions.

/** @import { Quaternion, Vector } from "./types.js" */

/** @type {Quaternion} */
export const UNTURNED = [0, 0, 0, 1];

/**
 * The turn about a vector, by as many degrees as it is long.
 * @param {number} x @param {number} y @param {number} z
 * @returns {Quaternion}
 */
export function turnBy(x, y, z) {
  const angleDeg = Math.hypot(x, y, z);
  if (angleDeg === 0) return UNTURNED;
  const half = (angleDeg * Math.PI) / 360;
  const scale = Math.sin(half) / angleDeg;
  return [x * scale, y * scale, z * scale, Math.cos(half)];
}

/**
 * The product of turns, of which the last acts first.
 * @param {...Quaternion} turns
 * @returns {Quaternion}
 */
export function product(...turns) {
  const [x, y, z, w] = turns.reduce(([ax, ay, az, aw], [bx, by, bz, bw]) => [
    aw * bx + ax * bw + ay * bz - az * by,
    aw * by - ax * bz + ay * bw + az * bx,
    aw * bz + ax * by - ay * bx + az * bw,
    aw * bw - ax * bx - ay * by - az * bz,
  ]);
  const length = Math.hypot(x, y, z, w);
  return [x / length, y / length, z / length, w / length];
}

/** @param {Quaternion} turn @returns {Quaternion} */
export const inverse = ([x, y, z, w]) => [-x, -y, -z, w];

/**
 * Convert between our right-handed axes and the plan's, which are Unity's. It is its own inverse.
 * @param {Quaternion} turn
 * @returns {Quaternion}
 */
export const otherHanded = ([x, y, z, w]) => [x, -y, -z, w];

/** @param {DOMPointReadOnly} point @returns {Quaternion} */
export const quaternionOf = ({ x, y, z, w }) => [x, y, z, w];

/**
 * The matrix that turns, and then moves to a place.
 * @param {Quaternion} turn @param {Vector} place
 */
export function matrixOf([x, y, z, w], place = [0, 0, 0]) {
  return new DOMMatrix([
    ...[1 - 2 * (y * y + z * z), 2 * (x * y + z * w), 2 * (x * z - y * w), 0],
    ...[2 * (x * y - z * w), 1 - 2 * (x * x + z * z), 2 * (y * z + x * w), 0],
    ...[2 * (x * z + y * w), 2 * (y * z - x * w), 1 - 2 * (x * x + y * y), 0],
    ...[...place, 1],
  ]);
}

/**
 * How many degrees to the left of straight ahead (-Z) a direction lies.
 * @param {number} x @param {number} z
 */
export const headingDeg = (x, z) => (Math.atan2(-x, -z) * 180) / Math.PI;

/**
 * The upright orientation whose Z axis points from a place to the eyes.
 * @param {Vector} place @param {Vector} eyes
 */
export function facing(place, eyes) {
  const [x, y, z] = place.map((coordinate, axis) => coordinate - eyes[axis]);
  const pitchDeg = (Math.atan2(y, Math.hypot(x, z)) * 180) / Math.PI;
  return product(turnBy(0, headingDeg(x, z), 0), turnBy(pitchDeg, 0, 0));
}
