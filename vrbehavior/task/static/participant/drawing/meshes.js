// The few solids of the scene, as triangles. Lengths are in cube edges.
// A vertex is eight numbers: its place, its normal, and where it lies on its face, from 0 to 1.

/** @import { Vector } from "../types.js" */

const RING_RADIUS = 3.6;

/** @type {Record<string, Vector>} */
const STEPS = {
  r: [1, 0, 0],
  l: [-1, 0, 0],
  u: [0, 1, 0],
  d: [0, -1, 0],
  f: [0, 0, 1],
  b: [0, 0, -1],
};
const ACROSS = [0, 1, 1, 0, 1, 0];
const UP = [0, 0, 1, 0, 1, 1];

/**
 * The centres of a shape's cubes, with their mean at the origin.
 * @param {string} spelling
 */
function cubeCentres(spelling) {
  const cells = [[0, 0, 0]];
  for (const letter of spelling) {
    const last = cells[cells.length - 1];
    cells.push(STEPS[letter].map((step, axis) => last[axis] + step));
  }
  const mean = [0, 1, 2].map((axis) => cells.reduce((sum, c) => sum + c[axis], 0) / cells.length);
  return cells.map((cell) => cell.map((coordinate, axis) => coordinate - mean[axis]));
}

/**
 * Cut a surface into a grid of quadrilaterals. Seen from outside, u runs to the right and v up.
 * @param {number} columns @param {number} rows
 * @param {(u: number, v: number) => number[]} point The place and the normal at u and v.
 */
function surface(columns, rows, point) {
  const vertices = [];
  for (let cell = 0; cell < columns * rows; cell++) {
    for (let corner = 0; corner < 6; corner++) {
      const u = ((cell % columns) + ACROSS[corner]) / columns;
      const v = (Math.floor(cell / columns) + UP[corner]) / rows;
      vertices.push(...point(u, v), u, v);
    }
  }
  return vertices;
}

/** A shape's cubes, without the faces at which two of them meet. @param {string} spelling */
export function shape(spelling) {
  const centres = cubeCentres(spelling);
  /** @param {number[]} place */
  const isInACube = (place) =>
    centres.some((centre) => centre.every((at, axis) => Math.abs(at - place[axis]) < 0.5));
  /** @param {number[]} centre @param {number} axis @param {number} side */
  const face = (centre, axis, side) => {
    /** @param {number[]} vector */
    const onAxis = (vector) => vector.map((_, index) => vector[(index + 3 - axis) % 3]);
    /** @param {number[]} vector */
    const moved = (vector) => onAxis(vector).map((by, index) => centre[index] + by);
    if (isInACube(moved([side, 0, 0]))) return [];
    const normal = onAxis([side, 0, 0]);
    return surface(1, 1, (u, v) => [...moved([side / 2, side * (u - 0.5), v - 0.5]), ...normal]);
  };
  return centres.flatMap((centre) =>
    [0, 1, 2].flatMap((axis) => [...face(centre, axis, -1), ...face(centre, axis, 1)]),
  );
}

/** @param {number} aroundY @param {number} upward Both in whole turns. */
function direction(aroundY, upward) {
  const [a, b] = [2 * Math.PI * aroundY, 2 * Math.PI * upward];
  return [Math.sin(a) * Math.cos(b), Math.sin(b), Math.cos(a) * Math.cos(b)];
}

/** A ring about Y, with a ball on its side that faces the viewer. */
export function ringWithBall() {
  const ring = surface(64, 6, (u, v) => {
    const [middle, normal] = [direction(u, 0), direction(u, v)];
    return [...normal.map((n, axis) => RING_RADIUS * middle[axis] + 0.07 * n), ...normal];
  });
  const ball = surface(16, 8, (u, v) => {
    const [x, y, z] = direction(u, (v - 0.5) / 2);
    return [0.4 * x, 0.4 * y, 0.4 * z + RING_RADIUS, x, y, z];
  });
  return [...ring, ...ball];
}

/** @param {number} width @param {number} height */
export function rectangle(width, height) {
  return surface(1, 1, (u, v) => [(u - 0.5) * width, (v - 0.5) * height, 0, 0, 0, 1]);
}

export const cross = () => [...rectangle(0.8, 0.08), ...rectangle(0.08, 0.8)];
