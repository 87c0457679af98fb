// The agent answers each frame with one, so with this much queued at the start, the page's own delay is exactly that.
const OWN_DELAY_MS = 80;

registerProcessor(
  "frames",
  class extends AudioWorkletProcessor {
    heard = [];
    unplayed = null;

    constructor() {
      super();
      this.port.onmessage = ({ data }) => {
        if (data === "open") this.unplayed = Array((OWN_DELAY_MS * sampleRate) / 1000).fill(0);
        else for (const sample of new Int16Array(data)) this.unplayed.push(sample / 32768);
      };
    }

    process([[microphone]], [[loudspeaker]]) {
      if (!this.unplayed) return true;
      this.heard.push(...(microphone ?? loudspeaker.fill(0)));
      if (this.heard.length >= 320) this.port.postMessage(Int16Array.from(this.heard.splice(0, 320), (each) => each * 32767));
      loudspeaker.fill(0).set(this.unplayed.splice(0, loudspeaker.length));
      return true;
    }
  },
);
