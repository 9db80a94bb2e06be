// A meeting's events, each once, through outages and sleep.

import { Refusal, get, meetingPath, socket } from "./api.js";
import { repeat } from "./dom.js";

const RETRY_MS = 1000;
const SILENT_MS = 4000; // a status is due every second, and a socket that slept may never close

/** Besides the server's, there are events of the type `offline`. Resolves after `done`. */
export async function follow(id, signal, onEvent) {
  const over = new AbortController();
  let seq = 0;
  let open;
  let heardAt;

  function take(event) {
    heardAt = Date.now();
    if (event.type === "error") return close();
    seq = event.seq ?? seq;
    onEvent(event);
    if (event.type === "done") over.abort();
  }

  function close() {
    if (!open) return;
    open.onmessage = open.onclose = null;
    open.close();
    open = undefined;
    if (!over.signal.aborted) onEvent({ type: "offline" });
  }

  async function connect() {
    // Unlike a socket, a request tells why it was refused.
    if (seq) await get(meetingPath(id));
    else (await get(`${meetingPath(id)}/events`)).forEach(take);
    if (over.signal.aborted) return;
    heardAt = Date.now();
    open = socket(`${meetingPath(id)}/events`, { after: seq, status: true });
    open.onmessage = ({ data }) => take(JSON.parse(data));
    open.onclose = close;
  }

  over.signal.addEventListener("abort", close);
  signal.addEventListener("abort", () => over.abort());
  await repeat(RETRY_MS, over.signal, async () => {
    if (Date.now() - heardAt > SILENT_MS) close();
    try {
      if (!open) await connect();
    } catch (error) {
      if (!(error instanceof Refusal) || error.lasting) throw error;
      onEvent({ type: "offline" });
    }
  });
}
