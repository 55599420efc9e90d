/** Changes that the server has not confirmed, at most one for each item. They outlast a reload or a crash. */
export class Outbox {
  #changes = new Map();
  #prefix;

  constructor(key) {
    this.#prefix = key && `diavlo:${key}:`;
    this.adoptStored();
  }

  get(item) {
    return this.#changes.get(item);
  }

  all() {
    return [...this.#changes.values()];
  }

  owns(storageKey) {
    return Boolean(this.#prefix && storageKey?.startsWith(this.#prefix));
  }

  put(change) {
    this.#changes.set(change.item, change);
    this.#withStorage((storage) => storage.setItem(this.#prefix + change.item, JSON.stringify(change)));
  }

  /** Forget a change, unless a newer one has taken its place. */
  remove({ item, version }) {
    if (this.get(item)?.version === version) this.#changes.delete(item);
    this.#withStorage((storage) => {
      if (JSON.parse(storage.getItem(this.#prefix + item))?.version === version) storage.removeItem(this.#prefix + item);
    });
  }

  /** Take on what an earlier page or another tab left unsent. */
  adoptStored() {
    this.#withStorage((storage) => {
      for (const key of Object.keys(storage).filter((each) => this.owns(each))) {
        const change = JSON.parse(storage.getItem(key));
        if (!this.#changes.has(change.item)) this.#changes.set(change.item, change);
      }
    });
  }

  #withStorage(action) {
    try {
      if (this.#prefix) action(localStorage);
    } catch {
      // Storage is full or forbidden. The change is still in memory, and leaving the page warns of it.
    }
  }
}
