// This browser as a meeting's sender. Audio is held until the server has it on disk.

import { Refusal, hostToken, socket } from "./api.js";
import { notify, sentence, stored, warnBeforeLeaving } from "./dom.js";
import { Microphone } from "./microphone.js";

const TICK_MS = 1000;
const SILENT_MS = 10000; // with no answer for this long, a socket is taken to be dead
const SLIP_S = 2; // with so much less audio than time, the rest was lost

class Capture extends EventTarget {
  microphone;
  #seat = stored("seat", null); // outlasts a reload, so that the meeting can be taken up again
  #wishes;
  #running;
  #socket;
  #heardAt;
  #queue; // of audio and gaps, each with its first frame
  #sent; // the frame that the socket has got to, once it is ready
  #frames;
  #seq;
  #paused;
  #slipping;
  #first;

  get active() {
    return Boolean(this.microphone);
  }

  get meeting() {
    return this.#seat.value?.meeting;
  }

  /** Resolves with the meeting's id. */
  start(microphone, wishes) {
    this.#wishes = wishes;
    this.#seat.value = { rate: microphone.rate, device: microphone.device, began: Date.now() };
    return this.#begin(microphone, 0);
  }

  async resume() {
    const { rate, device, began } = this.#seat.value;
    const microphone = Object.assign(new Microphone(), { rate });
    await microphone.open(device).catch(() => microphone.open());
    this.#wishes = {};
    await this.#begin(microphone, Math.round(((Date.now() - began) / 1000) * rate)).catch(
      (error) => {
        microphone.close();
        throw error;
      },
    );
  }

  /** What has been captured is still delivered. */
  stop() {
    this.microphone?.close();
    this.microphone = undefined;
    this.#send();
    this.dispatchEvent(new Event("change"));
  }

  #begin(microphone, frames) {
    if (this.#running)
      return Promise.reject(new Error("this browser is still sending its last meeting"));
    const { signal } = (this.#running = new AbortController());
    this.microphone = microphone;
    this.#queue = [];
    this.#frames = frames;
    this.#seq = 0;
    this.#paused = this.#slipping = false;
    microphone.onchunk = (pcm) =>
      this.#add(pcm.length, this.#paused ? { reason: "paused" } : { pcm });
    const timer = setInterval(() => this.#tick(), TICK_MS);
    signal.addEventListener("abort", () => clearInterval(timer));
    warnBeforeLeaving(signal);
    stayAwake(signal);
    this.#connect();
    return new Promise((resolve, reject) => (this.#first = { resolve, reject }));
  }

  #add(frames, content) {
    this.#queue.push({ at: this.#frames, frames, ...content });
    this.#frames += frames;
    this.#send();
  }

  #tick() {
    const { rate, device, began } = this.#seat.value;
    const microphone = this.microphone;
    if (microphone) {
      // Twice running, or else the audio may only be waiting for this thread.
      const lost = Math.round(((Date.now() - began) / 1000) * rate) - this.#frames;
      const slipping = lost > SLIP_S * rate;
      if (slipping && this.#slipping) this.#add(lost, { reason: "no audio from the browser" });
      this.#slipping = slipping && !this.#slipping;
      if (!microphone.plugged && this.#slipping) microphone.open(device).catch(() => {});
    }
    const waiting = this.#queue.length || this.#sent === undefined;
    if (!this.#socket) this.#connect();
    else if (waiting && Date.now() - this.#heardAt > SILENT_MS) this.#drop(Refusal.unreachable());
  }

  #connect() {
    const { meeting, secret, rate } = this.#seat.value;
    const fields = meeting ? { meeting, secret, after: this.#seq } : this.#wishes;
    const own = (this.#socket = socket("stream", {}, hostToken.value));
    this.#sent = undefined;
    this.#heardAt = Date.now();
    own.onopen = () => own.send(JSON.stringify({ type: "start", sample_rate: rate, ...fields }));
    own.onmessage = ({ data }) => this.#hear(JSON.parse(data));
    own.onclose = () => this.#drop(Refusal.unreachable());
  }

  #hear(event) {
    this.#heardAt = Date.now();
    this.#seq = event.seq ?? this.#seq;
    if (event.state) this.#paused = event.state === "paused";
    if (event.samples !== undefined) {
      this.#queue = this.#queue.filter(({ at, frames }) => at + frames > event.samples);
    }
    if (event.type === "ready") {
      this.#seat.value = { ...this.#seat.value, meeting: event.meeting, secret: event.secret };
      this.#sent = event.samples;
      this.#first?.resolve(event.meeting);
      this.#first = undefined;
      this.#send();
      this.dispatchEvent(new Event("change"));
    }
    // A new meeting would not be paused, so one that ends in a pause ends the capture too.
    const over = event.type === "done" && (this.#paused || event.stopped);
    if (over || event.state === "stopped") this.stop();
    if (event.type === "error") this.#drop(new Refusal(event.message, event.code));
    if (event.type === "done") this.#done();
  }

  #send() {
    if (this.#sent === undefined) return;
    const say = (message) => this.#socket.send(JSON.stringify(message));
    const from = this.#queue.findLastIndex(({ at, frames }) => at + frames <= this.#sent) + 1;
    for (const { at, frames, pcm, reason } of this.#queue.slice(from)) {
      if (at > this.#sent)
        say({ type: "gap", samples: at - this.#sent, reason: "the page was reloaded" });
      const had = Math.max(this.#sent - at, 0);
      if (pcm) this.#socket.send(pcm.subarray(had));
      else say({ type: "gap", samples: frames - had, reason });
      this.#sent = at + frames;
    }
    if (!this.active) say({ type: "stop" });
  }

  #done() {
    const origin = this.#queue[0]?.at ?? this.#frames;
    if (!this.active && !this.#queue.some(({ pcm }) => pcm)) return this.#finish();
    notify("The meeting ended while this browser was away. The rest goes into a new one.", {
      problem: true,
    });
    const { rate, device, began } = this.#seat.value;
    this.#seat.value = { rate, device, began: began + (1000 * origin) / rate };
    this.#wishes = { ...this.#wishes, room: null };
    for (const own of this.#queue) own.at -= origin;
    this.#frames -= origin;
    this.#seq = 0;
    this.#disconnect();
  }

  #drop(error) {
    this.#disconnect();
    if (this.#first) {
      this.microphone.onchunk = () => {};
      this.microphone = undefined; // it is the dialog's again
      this.#running.abort();
      this.#running = undefined;
      this.#first.reject(error);
      this.#first = undefined;
    } else if (error.code !== "try_later") {
      const held = this.#queue.reduce((sum, { pcm }) => sum + (pcm?.length ?? 0), 0);
      const lost = `The last ${Math.ceil(held / this.#seat.value.rate)} s were not stored.`;
      notify(`Recording has stopped. ${sentence(error.message)} ${lost}`, { problem: true });
      this.#finish();
    }
  }

  #disconnect() {
    if (this.#socket) this.#socket.onmessage = this.#socket.onclose = null;
    this.#socket?.close();
    this.#socket = this.#sent = undefined;
  }

  #finish() {
    this.#disconnect();
    this.#running.abort();
    this.#running = undefined;
    this.#seat.value = null;
    this.stop();
  }
}

/** The browser lets the lock go whenever the page is hidden. */
export function stayAwake(signal) {
  let lock;
  const hold = async () => {
    if (!document.hidden) lock = await navigator.wakeLock?.request().catch(() => {});
    if (signal.aborted) lock?.release();
  };
  document.addEventListener("visibilitychange", hold, { signal });
  signal.addEventListener("abort", () => lock?.release());
  hold();
}

export const capture = new Capture();
