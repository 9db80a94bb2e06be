const CHUNK = Math.round(0.08 * sampleRate);

registerProcessor(
  "chunks",
  class extends AudioWorkletProcessor {
    chunk = new Int16Array(CHUNK);
    filled = 0;

    process([[samples = []]]) {
      for (const sample of samples) {
        this.chunk[this.filled++] = Math.max(-32768, Math.min(32767, Math.round(sample * 32768)));
        if (this.filled === CHUNK) {
          this.port.postMessage(this.chunk);
          this.filled = 0;
        }
      }
      return true;
    }
  },
);
