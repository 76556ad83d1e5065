// The browser's own storage for items that the server does not have yet. It outlasts a reload.

import { sleep } from "./link.js";

/** @import { Item } from "../types.js" */

const STORE = "items";

/** @template T @param {IDBRequest<T>} request @returns {Promise<T>} */
function result(request) {
  return new Promise((resolve, reject) => {
    request.onsuccess = () => resolve(request.result);
    request.onerror = () => reject(request.error);
  });
}

export class Shelf {
  /** @type {IDBDatabase | null} */
  #database = null;
  #count = 0;

  /** @param {string} study @param {string} participant */
  constructor(study, participant) {
    this.owner = JSON.stringify([study, participant]);
  }

  /** Return what earlier pages left, oldest first. @returns {Promise<Item[]>} */
  async open() {
    try {
      const opening = indexedDB.open("vrbehavior", 1);
      opening.onupgradeneeded = () =>
        opening.result
          .createObjectStore(STORE, { keyPath: "item.id" })
          .createIndex("owner", "owner");
      this.#database = await result(opening);
      const store = this.#database.transaction(STORE).objectStore(STORE);
      const entries = await result(store.index("owner").getAll(this.owner));
      entries.sort((a, b) => a.order - b.order);
      this.#count = entries.at(-1)?.order ?? 0;
      return entries.map(({ item }) => item);
    } catch {
      return []; // storage is switched off, and `change` will say so
    }
  }

  /**
   * Put one item on the shelf and take another off, both or neither. Return whether that worked.
   * @param {{put?: Item, remove?: Item}} items @returns {Promise<boolean>}
   */
  async change({ put, remove }) {
    await sleep(0); // between frames, and in the order of the calls
    return new Promise((resolve) => {
      try {
        const change = /** @type {IDBDatabase} */ (this.#database).transaction(STORE, "readwrite");
        change.oncomplete = () => resolve(true);
        change.onabort = () => resolve(false);
        const store = change.objectStore(STORE);
        if (put) store.put({ owner: this.owner, order: ++this.#count, item: put });
        if (remove) store.delete(remove.id);
      } catch {
        resolve(false);
      }
    });
  }
}
