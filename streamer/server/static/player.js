import { address, meetingPath, send } from "./api.js";
import { clock, guarded, h, setText } from "./dom.js";

const SPEEDS = [1, 0.75, 0.5];
const LEAD_S = 0.08; // a word's start is no surer than this

export class Player {
  #audio = new Audio();
  #path;
  #loop;

  /** `onTime` is told of the time while it plays, and of none when it stops. */
  constructor(id, signal, onTime) {
    const audio = this.#audio;
    this.#path = `${meetingPath(id)}/audio`;
    const time = h("span", { class: "timing" }, clock(0));
    const oninput = () => this.seek(slider.valueAsNumber);
    const slider = h("input", {
      type: "range",
      value: 0,
      step: 1,
      "aria-label": "Position",
      oninput,
    });
    this.element = h("div", { class: "position" }, slider, time, audio);
    this.onchange = () => {};

    const tick = () => {
      if (this.#loop && audio.currentTime > this.#loop[1] + LEAD_S) this.seek(this.#loop[0]);
      slider.value = audio.currentTime;
      slider.ariaValueText = clock(audio.currentTime);
      setText(time, `${clock(audio.currentTime)} / ${clock(audio.duration || 0)}`);
      onTime(audio.paused ? undefined : this.time);
    };
    let frame;
    const run = () => {
      tick();
      cancelAnimationFrame(frame);
      if (!audio.paused) frame = requestAnimationFrame(run);
    };
    audio.onplay = audio.onpause = audio.onratechange = () => (run(), this.onchange());
    audio.ontimeupdate = tick; // a hidden page gets no frames
    audio.ondurationchange = () => ((slider.max = audio.duration || 0), tick());
    audio.onended = () => this.#loop && this.play(this.#loop[0]);
    // The element does not say why, and the server may.
    audio.onerror = guarded(
      () =>
        signal.aborted || send("GET", this.#path, undefined, { signal: AbortSignal.timeout(2000) }),
    );
    signal.addEventListener("abort", () => {
      audio.removeAttribute("src");
      audio.load();
    });
  }

  load() {
    this.#audio.src = address(this.#path, { at: Date.now() });
  }

  get time() {
    return this.#audio.currentTime + LEAD_S + 0.001;
  }

  get playing() {
    return !this.#audio.paused;
  }

  get looping() {
    return Boolean(this.#loop);
  }

  get speed() {
    return this.#audio.playbackRate;
  }

  seek(time) {
    if (this.#loop && (time < this.#loop[0] || time > this.#loop[1])) this.loop();
    this.#audio.currentTime = Math.max(time - LEAD_S, 0);
  }

  play(time) {
    if (!this.#audio.src) return;
    if (this.#audio.error) this.load();
    if (time !== undefined) this.seek(time);
    this.#audio.play().catch(() => {}); // a pause came first, or `onerror` tells
  }

  pause() {
    this.#audio.pause();
  }

  /** Without a stretch, it ends the loop. */
  loop(stretch) {
    this.#loop = stretch;
    if (stretch) this.play(stretch[0]);
    this.onchange();
  }

  slower() {
    const speed = SPEEDS[(SPEEDS.indexOf(this.speed) + 1) % SPEEDS.length];
    this.#audio.playbackRate = this.#audio.defaultPlaybackRate = speed;
  }
}
