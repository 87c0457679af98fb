// Plays our frames on the browser's audio clock: the caller's voice to one output, and the timecode to the other.
const MARGIN = 0.03 * sampleRate; // a frame may come this late and leave no gap
const LOOKS_EVERY = sampleRate / 2;
const QUIET = 0.001;
const HISS = 2 ** -14; // no real microphone gives zeros, and Pipecat's recorder sends nothing until they end

registerProcessor(
  "ringtest",
  class extends AudioWorkletProcessor {
    frames = []; // each holds the voice, and then as much of the timecode
    used = 0; // of the first frame
    queued = 0;
    leastQueued = Infinity;
    sinceLook = 0;

    constructor() {
      super();
      this.port.onmessage = ({ ports: [worker] }) => {
        worker.onmessage = ({ data }) => {
          if (!this.hasBegun) this.add(new Float32Array(2 * MARGIN));
          this.hasBegun = true;
          this.add(new Float32Array(data));
        };
      };
    }

    add(frame) {
      this.frames.push(frame);
      this.queued += frame.length / 2;
    }

    // The next sample of the voice, at frames[0][used], is done with.
    step() {
      this.queued--;
      if (++this.used === this.frames[0].length / 2) [this.used] = [0, this.frames.shift()];
    }

    process(_, [[voice], [code]]) {
      for (let at = 0; at < voice.length; at++) voice[at] = HISS * (Math.random() - 0.5);
      code.fill(0);
      for (let at = 0; at < voice.length && this.queued; at++) {
        const [frame] = this.frames;
        voice[at] += frame[this.used];
        code[at] = frame[frame.length / 2 + this.used];
        this.step();
      }
      this.leastQueued = Math.min(this.leastQueued, this.queued);
      if ((this.sinceLook += voice.length) >= LOOKS_EVERY) this.catchUp();
      return true;
    }

    // A stall leaves a backlog. Only silence is dropped to win it back, so the page misses nothing.
    catchUp() {
      const isQuiet = (frame) => frame.subarray(0, frame.length / 2).every((sample) => Math.abs(sample) < QUIET);
      if (this.leastQueued > 2 * MARGIN && this.frames.every(isQuiet)) {
        for (let excess = this.leastQueued - MARGIN; excess > 0; excess--) this.step();
      }
      [this.leastQueued, this.sinceLook] = [Infinity, 0];
    }
  },
);
