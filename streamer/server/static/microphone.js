// The browser's microphone, as chunks of 16-bit PCM.

import { h } from "./dom.js";

const RATE = 16000;
const FAULTS = {
  NotAllowedError: "this page may not use the microphone; allow that in the address bar",
  NotFoundError: "there is no microphone",
  OverconstrainedError: "that microphone is not plugged in",
  NotReadableError: "the microphone cannot be opened; another program may be using it",
};

export class Microphone {
  onchunk = () => {};
  level = 0;
  #stream;
  #context;
  #turn = 0;

  get plugged() {
    return this.#stream?.active ?? false;
  }

  /** Once it has a `rate`, it keeps that. */
  async open(device) {
    this.close();
    const turn = this.#turn;
    // These filters are made for calls, and take distant speakers for noise.
    const audio = {
      deviceId: device ? { exact: device } : undefined,
      echoCancellation: false,
      noiseSuppression: false,
    };
    const stream = await navigator.mediaDevices.getUserMedia({ audio }).catch((error) => {
      throw new Error(FAULTS[error.name] ?? error.message);
    });
    if (turn !== this.#turn) return stream.getTracks().forEach((track) => track.stop());
    this.#stream = stream;
    this.device = stream.getTracks()[0].getSettings().deviceId;
    let source;
    try {
      source = (this.#context = new AudioContext({
        sampleRate: this.rate ?? RATE,
      })).createMediaStreamSource(stream);
    } catch {
      source = (this.#context = new AudioContext()).createMediaStreamSource(stream); // Firefox cannot resample it
    }
    this.rate ??= source.context.sampleRate;
    await source.context.audioWorklet.addModule("page/microphone-worklet.js").catch((error) => {
      if (turn === this.#turn) throw error;
    });
    if (turn !== this.#turn) return;
    const mono = { numberOfOutputs: 0, channelCount: 1, channelCountMode: "explicit" };
    const node = new AudioWorkletNode(source.context, "chunks", mono);
    node.port.onmessage = ({ data }) => {
      if (turn !== this.#turn || !this.plugged) return;
      this.level = data.reduce((most, sample) => Math.max(most, sample), 0) / 32768;
      this.onchunk(data);
    };
    source.connect(node);
    await source.context.resume();
  }

  close() {
    this.#turn += 1;
    this.#stream?.getTracks().forEach((track) => track.stop());
    this.#context?.close();
    this.#stream = this.#context = undefined;
    this.level = 0;
  }
}

export function levelMeter(microphone) {
  const meter = h("meter", { min: -60, max: 0, value: -60, "aria-label": "Microphone level" });
  const timer = setInterval(() => {
    if (!meter.isConnected) clearInterval(timer);
    meter.hidden = !microphone();
    meter.value = 20 * Math.log10((microphone()?.level ?? 0) + 1e-6);
  }, 150);
  return meter;
}
