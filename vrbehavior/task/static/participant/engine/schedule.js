// Which trial comes next, and where it stands in the session.

/** @import { Row } from "../types.js" */

export class Schedule {
  /** The plan's blocks: each is a run of trials with one setup and one block number. @type {Row[][]} */
  #blocks = [];
  /** @type {Map<number, Row[]>} */
  #blockOf = new Map();

  /** @param {Row[]} rows @param {number[]} voided The trials that were voided, in that order. */
  constructor(rows, voided) {
    rows.forEach((row, index) => {
      const before = rows[index - 1];
      const goesOn =
        before?.setup === row.setup &&
        before.block === row.block &&
        before.practice === row.practice;
      if (!goesOn) this.#blocks.push([]);
      const block = this.#blocks[this.#blocks.length - 1];
      block.push(row);
      this.#blockOf.set(row.trial, block);
    });
    for (const trial of voided) this.postpone(trial);
  }

  /** Move a voided trial to the end of its block, so that it is not seen twice in a row. @param {number} trial */
  postpone(trial) {
    const block = this.#blockOf.get(trial) ?? [];
    block.push(
      ...block.splice(
        block.findIndex((row) => row.trial === trial),
        1,
      ),
    );
  }

  /** @param {(row: Row) => boolean} isDone */
  next(isDone) {
    for (const block of this.#blocks) {
      const row = block.find((one) => !isDone(one));
      if (row) return row;
    }
    return null;
  }

  /** @param {Row} one @param {Row} other */
  shareBlock(one, other) {
    return this.#blockOf.get(one.trial) === this.#blockOf.get(other.trial);
  }

  /** @param {Row} row @param {(row: Row) => boolean} isDone */
  doneInBlock(row, isDone) {
    return this.#blockOf.get(row.trial)?.filter(isDone).length ?? 0;
  }

  /** The numbers that the texts quote. Practice is not counted. @param {Row} row @param {(row: Row) => boolean} isDone */
  progress(row, isDone) {
    const blocks = this.#blocks.filter(([first]) => !first.practice);
    const rows = blocks.flat();
    return {
      block: blocks.findIndex((block) => block.includes(row)) + 1,
      blocks: blocks.length,
      done: rows.filter(isDone).length,
      total: rows.length,
    };
  }
}
