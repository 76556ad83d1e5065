// This page's calls to the server, and its lease on the participant's session.

/** @import { Item, Opened, Settings } from "../types.js" */
/** @typedef {{status: number, error?: string, message?: string, settings?: Settings, stored?: number[]}} Reply */

export const RETRY_MS = 2000;
const STALLED_MS = 20_000;
const NO_ANSWER =
  "The experimenter's computer does not answer. Check the network, and that vrbehavior run is " +
  "still running. This page keeps trying.";

/** @param {number} ms */
export const sleep = (ms) => new Promise((resolve) => setTimeout(resolve, ms));

export class Link {
  lease = "";
  /** Called once when a newer page has taken the session. */
  onReplaced = () => {};
  #isOpen = false;

  /** @param {string} participant */
  constructor(participant) {
    this.participant = participant;
  }

  /** @param {string} name @param {object} fields @returns {Promise<Reply>} Status 0 if none came. */
  async #post(name, fields, keepalive = false) {
    const { participant, lease } = this;
    try {
      const response = await fetch(`/api/${name}`, {
        method: "POST",
        headers: { "Content-Type": "application/json" },
        body: JSON.stringify({ participant, lease, ...fields }),
        signal: AbortSignal.timeout(STALLED_MS),
        keepalive,
      });
      const reply = { ...(await response.json()), status: response.status };
      if (reply.error === "replaced" && this.#isOpen) {
        this.#isOpen = false;
        this.onReplaced();
      }
      return reply;
    } catch {
      return { status: 0, message: NO_ANSWER };
    }
  }

  /**
   * Keep asking until the session is this page's. A reloaded page shows the lease that it had.
   * @param {(refusal: Reply) => void} onRefusal
   */
  async open(onRefusal) {
    const key = `vrbehavior lease of ${this.participant}`;
    while (true) {
      const reply = await this.#post("open", { lease: sessionStorage.getItem(key) });
      if (reply.status === 200) {
        const opened = /** @type {Reply & Opened} */ (reply);
        sessionStorage.setItem(key, opened.lease);
        [this.lease, this.#isOpen] = [opened.lease, true];
        return opened;
      }
      onRefusal(reply);
      await sleep(RETRY_MS);
    }
  }

  /** @param {Item} item */
  store(item) {
    return this.#post("store", { item });
  }

  /** Tell the experimenter's page where we are. @param {string} phase @param {number | null} trial */
  report(phase, trial) {
    if (this.#isOpen) this.#post("alive", { phase, trial }, phase === "closed");
  }
}
