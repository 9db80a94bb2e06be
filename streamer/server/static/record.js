// A stored transcript, kept in step with the server, and this tab's history of edits to it.

import { call, get, meetingPath } from "./api.js";
import { stored } from "./dom.js";

const REMEMBERED = 500;

export class Record extends EventTarget {
  facts = { revision: "" };
  turns = [];
  settled = Promise.resolve(); // when this tab's edits have been made and fetched
  #fetching = Promise.resolve();

  constructor(id) {
    super();
    this.id = id;
    this.history = stored(`history ${id}`, { undo: [], redo: [] });
  }

  /** One at a time, since each answer leaves out what the last one brought. */
  refresh() {
    const fetch = async () => {
      const { order, turns, ...facts } = await get(
        `${meetingPath(this.id)}/record?since=${this.facts.revision}`,
      );
      this.facts = { ...this.facts, ...facts };
      if (order) {
        const held = new Map(this.turns.map((turn) => [turn.key, turn]));
        this.turns = order.map((key) => held.get(key) ?? { key, ...turns[key] });
      }
      this.dispatchEvent(new Event("change"));
    };
    return (this.#fetching = this.#fetching.then(fetch, fetch));
  }

  /** Gives the edit's number. When it resolves, the edit is on the server's disk. */
  act(action) {
    return this.#change(async () => {
      const edit = await this.post(action);
      if (edit) this.remember(edit);
      return edit;
    });
  }

  #change(work) {
    const done = this.settled.then(work).finally(() => this.refresh().catch(() => {}));
    this.settled = done.catch(() => {});
    return done;
  }

  async post(action) {
    return (await call("POST", `${meetingPath(this.id)}/edits`, action)).edit;
  }

  remember(edit) {
    this.history.value = { undo: [...this.history.value.undo, edit].slice(-REMEMBERED), redo: [] };
  }

  /** `kind` is undo or redo. Each undoes the other. */
  revert(kind) {
    return this.#change(() => this.#revert(kind));
  }

  async #revert(kind) {
    const history = this.history.value;
    const edit = history[kind].pop();
    if (!edit) return;
    try {
      history[kind === "undo" ? "redo" : "undo"].push(await this.post({ action: "undo", edit }));
    } catch (error) {
      if (error.code === "try_later") history[kind].push(edit);
      throw error;
    } finally {
      this.history.value = history;
    }
  }

  get speakers() {
    return [...new Set(this.turns.map((turn) => turn.speaker).filter(Boolean))];
  }
}
