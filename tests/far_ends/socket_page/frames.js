registerProcessor(
  "frames",
  class extends AudioWorkletProcessor {
    heard = [];
    unplayed = [];

    constructor() {
      super();
      this.port.onmessage = ({ data }) => {
        if (typeof data === "string") this.unplayed = [];
        else for (const sample of new Int16Array(data)) this.unplayed.push(sample / 32768);
      };
    }

    process([[microphone]], [[loudspeaker]]) {
      this.heard.push(...(microphone ?? []));
      if (this.heard.length >= 320) this.port.postMessage(Int16Array.from(this.heard.splice(0, 320), (each) => each * 32767));
      loudspeaker.fill(0).set(this.unplayed.splice(0, loudspeaker.length));
      return true;
    }
  },
);
