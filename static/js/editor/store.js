import { Outbox } from "./outbox.js";
import { isComplete } from "./triplets.js";

const TIMEOUT_MS = 15000;
const LONGEST_RETRY_MS = 8000;

const newVersion = () => crypto.getRandomValues(new Uint32Array(3)).reduce((text, n) => text + n.toString(36), "");
const csrfToken = () => document.cookie.match(/(?:^|; )csrftoken=([^;]+)/)?.[1] ?? "";

/** Ids sort in the order in which they were made. */
export const newItemId = () => `new-${Date.now().toString(36)}${newVersion().slice(0, 8)}`;

/**
 * The items being edited: the server's state, with unconfirmed changes laid over it.
 * Without a `saveUrl` nothing leaves the page. Events: change, conflict, refused, done.
 */
export class Store extends EventTarget {
  status = "saved";
  submitting = false;
  #history = [];
  #syncing = false;
  #again = false;
  #failures = 0;
  #timer;

  constructor({ state, saveUrl, storageKey, holdsUnfinished = false }) {
    super();
    Object.assign(this, { state, confirmed: state.items, saveUrl, holdsUnfinished, outbox: new Outbox(storageKey) });
    if (!saveUrl) return;
    addEventListener("online", () => this.sync());
    addEventListener("focus", () => this.sync());
    addEventListener("pageshow", (event) => event.persisted && location.reload());
    addEventListener("storage", (event) => this.outbox.owns(event.key) && !event.newValue && this.sync());
    addEventListener("beforeunload", (event) => this.status === "offline" && this.#unsent().length && event.preventDefault());
    if (this.#unsent().length) this.sync();
  }

  get items() {
    const known = new Set(this.confirmed.map((item) => item.id));
    const added = this.outbox.all().map((change) => change.item).filter((id) => !known.has(id) && id.startsWith("new-"));
    return [...this.confirmed, ...added.sort().map((id) => ({ id }))]
      .map((item) => ({ ...item, value: (this.outbox.get(item.id) ?? item).value }))
      .filter((item) => item.value);
  }

  get canUndo() {
    return this.#history.length > 0;
  }

  item(id) {
    return this.items.find((item) => item.id === id);
  }

  /** `others` are [id, value] pairs that change, and are undone, with it. A run of `typing` is undone as one. */
  set(id, value, { others = [], typing = false } = {}) {
    const before = (each) => this.item(each)?.value ?? null;
    if (!typing || this.#history.at(-1)?.id !== id) {
      this.#history.push({ id, value: before(id), others: others.map(([each]) => [each, before(each)]) });
    }
    for (const pair of [[id, value], ...others]) this.#write(...pair);
  }

  /** Return the id of the item that changed back. */
  undo() {
    const step = this.#history.pop();
    if (!step) return undefined;
    // The server never saw this item unfinished, so it cannot go back to that.
    if (this.holdsUnfinished && isComplete(this.item(step.id)?.value) && !isComplete(step.value)) {
      this.#history = this.#history.filter((earlier) => earlier.id !== step.id);
      step.value = null;
    }
    for (const pair of [[step.id, step.value], ...step.others]) this.#write(...pair);
    return step.id;
  }

  submit() {
    this.submitting = true;
    this.outbox.adoptStored();
    this.#tell("change");
    this.sync();
  }

  /** Send what is unsent and fetch the current state, one request at a time. */
  async sync() {
    if (!this.saveUrl || this.status === "done") return;
    this.#again = true;
    if (this.#syncing) return;
    this.#syncing = true;
    clearTimeout(this.#timer);
    while (this.#again && this.status !== "done") {
      this.#again = false;
      await this.#exchange(this.#unsent(), this.submitting);
    }
    this.#syncing = false;
  }

  #write(id, value) {
    const earlier = this.outbox.get(id);
    // The server holds the version that this page last saw, or one that it sent and heard nothing of.
    const seen = this.confirmed.find((item) => item.id === id)?.version ?? "";
    const replaces = earlier ? [...earlier.replaces, earlier.version] : [seen];
    if (replaces.length > 150) replaces.splice(50, 1);
    this.outbox.put({ item: id, version: newVersion(), replaces, value });
    if (this.saveUrl && this.status === "saved" && this.#unsent().length) this.status = "saving";
    this.#tell("change");
    queueMicrotask(() => this.sync());
  }

  #unsent() {
    return this.outbox.all().filter(({ value }) => !(this.holdsUnfinished && value && !isComplete(value)));
  }

  async #exchange(changes, submit) {
    let response, reply;
    try {
      response = await fetch(this.saveUrl, {
        method: "POST",
        headers: { "Content-Type": "application/json", "X-CSRFToken": csrfToken() },
        body: JSON.stringify({ changes, submit, seen: this.state.revision }),
        redirect: "manual",
        signal: AbortSignal.timeout(TIMEOUT_MS),
      });
      if (response.ok || response.status === 400) reply = await response.json();
    } catch {
      response = null;
    }
    if (!reply) return this.#retryLater(response && [0, 403, 404].includes(response.status) ? "locked-out" : "offline");
    this.#failures = 0;
    if (reply.error && changes.length > 1) {
      // One bad change must not take the others with it.
      for (const change of changes) await this.#exchange([change], false);
      this.#again = true;
      return undefined;
    }
    return this.#receive(reply, changes, submit);
  }

  #receive(reply, changes, submit) {
    changes.forEach((change) => this.outbox.remove(change));
    if (reply.done) {
      this.outbox.all().forEach((change) => this.outbox.remove(change));
      this.status = "done";
      return this.#tell("done");
    }
    if (submit || reply.error) this.submitting = false;
    if (reply.items) [this.state, this.confirmed] = [reply, reply.items];
    this.status = this.#unsent().length ? "saving" : "saved";
    this.#tell("change");
    if (reply.error) return this.#tell("refused", reply.error);
    const lost = ({ item, version, value }) => value && this.confirmed.find(({ id }) => id === item)?.version !== version;
    return submit || changes.some(lost) ? this.#tell("conflict") : undefined;
  }

  #retryLater(status) {
    this.status = status;
    this.#again = false;
    clearTimeout(this.#timer);
    this.#timer = setTimeout(() => this.sync(), Math.min(500 * 2 ** this.#failures++, LONGEST_RETRY_MS));
    this.#tell("change");
  }

  #tell(name, detail) {
    this.dispatchEvent(new CustomEvent(name, { detail }));
  }
}
