// Keeps each record in the browser, and posts it, in order, until the server has it on its disk.

import { RETRY_MS, sleep } from "./link.js";
import { Shelf } from "./shelf.js";

/** @import { Item, Opened } from "../types.js" */
/** @import { Link } from "./link.js" */

const NEVER_ACCEPTED = [400, 413];

export class Outbox {
  /** Why the last post failed, or "" if it did not. */
  problem = "";
  /** Called when that has changed, or an item has left. */
  onChange = () => {};
  /** Called with a trial whose record the server will never take. @type {(trial: number) => void} */
  onRefused = () => {};

  /** @type {Item[]} */
  #waiting = [];
  /** Kept for the download only. @type {Item[]} */
  #refused = [];
  /** Waiting items that the browser could not store either. @type {Set<Item>} */
  #onlyInMemory = new Set();
  /** @type {Set<number | undefined>} */
  #stored = new Set();
  /** @type {Promise<void> | null} */
  #sending = null;
  /** @type {(value?: unknown) => void} */
  #afterFailure = () => {};

  /** @param {Link} link @param {Opened} opened */
  constructor(link, { study, participant, stored }) {
    this.link = link;
    this.owner = { participant, study };
    this.shelf = new Shelf(study, participant);
    this.#stored = new Set(stored);
    /** The trials that earlier pages voided, of which the server had not heard. @type {number[]} */
    this.voided = [];
  }

  /** Take over what earlier pages left, and wait until it is sent or a post has failed. */
  async open() {
    this.#waiting = await this.shelf.open();
    this.voided = this.#waiting.flatMap(({ kind, trial }) =>
      kind === "voided" ? Number(trial) : [],
    );
    const failure = new Promise((resolve) => {
      this.#afterFailure = resolve;
    });
    if (!this.isEmpty) await Promise.race([this.#send(), failure]);
  }

  get isEmpty() {
    return this.#waiting.length === 0;
  }

  /** Whether there are records that only this page has, and that a reload would lose. */
  get isAtRisk() {
    return this.problem !== "" && this.#waiting.some((item) => this.#onlyInMemory.has(item));
  }

  get hasUnsaved() {
    return this.problem !== "" || this.#refused.length > 0;
  }

  /** Whether a trial is in the log, or on its way there. @param {number} trial */
  holds(trial) {
    return this.#stored.has(trial) || this.#waitingTrials.has(trial);
  }

  /** @type {Set<number | undefined>} */
  #waitingTrials = new Set();

  #count() {
    const trials = this.#waiting.filter(({ kind }) => kind === "trial");
    this.#waitingTrials = new Set(trials.map(({ trial }) => trial));
  }

  /** @param {Item["kind"]} kind @param {object} fields @returns {Item} */
  item(kind, fields) {
    return { id: crypto.randomUUID(), lease: this.link.lease, kind, ...fields };
  }

  /**
   * Shelve, without sending it, the record of a trial's voiding. If this page dies during the trial,
   * the next one finds it. Otherwise `add` replaces it.
   * @param {number} trial
   */
  foresee(trial) {
    const item = this.item("voided", { trial, reason: "page closed or reloaded", details: {} });
    this.shelf.change({ put: item });
    return item;
  }

  /** @param {Item} item @param {Item} [inPlaceOf] */
  add(item, inPlaceOf) {
    this.#waiting.push(item);
    this.shelf.change({ put: item, remove: inPlaceOf }).then((isKept) => {
      if (isKept) return;
      if (this.#waiting.includes(item)) this.#onlyInMemory.add(item);
      if (inPlaceOf) this.shelf.change({ remove: inPlaceOf });
    });
    this.#send();
  }

  #send() {
    this.#count();
    this.#sending ??= this.#sendAll();
    return this.#sending;
  }

  async #sendAll() {
    await sleep(0); // not within a frame
    while (!this.isEmpty) {
      const [item] = this.#waiting;
      const { status, message, stored } = await this.link.store(item);
      this.problem = status === 200 ? "" : (message ?? `The server answered ${status}.`);
      if (status === 200) this.#stored = new Set(stored);
      if (status === 200 || NEVER_ACCEPTED.includes(status)) {
        this.#settle(item, status === 200);
        this.onChange();
      } else {
        this.onChange();
        this.#afterFailure();
        await sleep(RETRY_MS);
      }
    }
    this.#sending = null;
  }

  /** @param {Item} item @param {boolean} isStored */
  #settle(item, isStored) {
    this.#waiting.shift();
    this.#onlyInMemory.delete(item);
    this.#count();
    this.shelf.change({ remove: item });
    if (isStored) return;
    this.#refused.push(item);
    if (item.kind !== "trial") return;
    const details = { message: this.problem.slice(0, 1000) };
    this.add(this.item("voided", { trial: item.trial, reason: "record refused", details }));
    this.onRefused(Number(item.trial));
  }

  /** Everything unsaved, as a file that the experimenter's page takes in. */
  asFile() {
    const text = JSON.stringify({ ...this.owner, items: [...this.#waiting, ...this.#refused] });
    return new File([text], `${this.owner.participant}-unsaved.json`, { type: "application/json" });
  }
}
