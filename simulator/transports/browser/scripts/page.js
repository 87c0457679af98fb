// Runs in each frame before the page's own scripts. It gives the page our microphone, and watches how the call goes.
({ address, rate, worker: workerSource, worklet: workletSource }) => {
  if (!navigator.mediaDevices) return; // an insecure page has no microphone in any browser
  const REPORT_EVERY_MS = 100;
  const PACKET_MS = 20;
  // A socket carries the call once it has sent this much, this steadily, while the page has the microphone.
  const STREAM = { messages: 4, bytes: 2000, overMs: 150, withinMs: 1500 };

  const tracks = new Set();
  const links = new Map(); // from a connection that carries the call to when it first and last did, and how it has ended
  const peers = new Set(); // that are to carry the call
  const described = new Map(); // from every peer connection to whether its far end is in this page too
  const recorders = new Map(); // to the time between their pieces
  let usesOwnVoice = false;
  let starting;

  const listens = () => [...tracks].some((track) => track.readyState === "live");
  const hasWebRtc = () => [...peers].some((peer) => !["closed", "failed"].includes(peer.connectionState));
  const urlOf = (source) => URL.createObjectURL(new Blob([source], { type: "text/javascript" }));
  const watch = (owner, name, after) => {
    const real = owner[name];
    owner[name] = function (...values) {
      const result = real.apply(this, values);
      after(this, result, ...values);
      return result;
    };
  };

  async function start() {
    const context = new AudioContext({ sampleRate: rate });
    await context.audioWorklet.addModule(urlOf(workletSource));
    const shape = { numberOfInputs: 0, numberOfOutputs: 2, outputChannelCount: [1, 1] };
    const node = new AudioWorkletNode(context, "ringtest", shape);
    node.connect(context.destination, 1);
    const [worker, { port1, port2 }] = [new Worker(urlOf(workerSource)), new MessageChannel()];
    node.port.postMessage(null, [port1]);
    worker.postMessage(address, [port2]);
    await new Promise((resolve) => (worker.onmessage = resolve));
    setInterval(async () => worker.postMessage(await state()), REPORT_EVERY_MS);
    return node;
  }

  // The real request goes first, so the page is refused wherever a browser would refuse it.
  const reallyGet = MediaDevices.prototype.getUserMedia;
  MediaDevices.prototype.getUserMedia = async function (constraints) {
    const stream = await reallyGet.call(this, constraints);
    for (const real of stream.getAudioTracks()) {
      const [settings, capabilities, label] = [real.getSettings(), real.getCapabilities(), real.label];
      real.stop();
      const node = await (starting ??= start());
      const [ours] = node.connect(new MediaStreamAudioDestinationNode(node.context, { channelCount: 1 }), 0).stream.getTracks();
      // SDKs ask a track which device it is, and change its constraints.
      Object.defineProperty(ours, "label", { value: label });
      ours.getSettings = () => ({ ...settings, sampleRate: rate, channelCount: 1 });
      ours.getCapabilities = () => capabilities;
      ours.applyConstraints = async () => {};
      tracks.add(ours);
      stream.removeTrack(real);
      stream.addTrack(ours);
    }
    return stream;
  };
  for (const name of ["getUserMedia", "webkitGetUserMedia"]) {
    Navigator.prototype[name] = (constraints, ...ends) => void navigator.mediaDevices.getUserMedia(constraints).then(...ends);
  }
  watch(MediaStreamTrack.prototype, "clone", (track, copy) => tracks.has(track) && tracks.add(copy));
  watch(MediaStream.prototype, "clone", (stream, copy) => {
    if (stream.getAudioTracks().some((track) => tracks.has(track))) copy.getAudioTracks().forEach((track) => tracks.add(track));
  });
  watch(SpeechSynthesis.prototype, "speak", (_, __, speech) => (usesOwnVoice ||= Boolean(speech.text.trim())));

  // An offer counts too, or its signalling would pass for a stream. One with no microphone is a probe of the network.
  watch(RTCPeerConnection.prototype, "setLocalDescription", (peer) => {
    if (!described.has(peer)) described.set(peer, false);
    const hasAudio = peer.getReceivers().some(({ track }) => track.kind === "audio");
    if (hasAudio && listens() && !described.get(peer)) peers.add(peer);
  });
  // Pages play a socket's audio through a pair of their own, so that Chromium cancels its echo. That is no call.
  watch(RTCPeerConnection.prototype, "setRemoteDescription", (peer, _, description) => {
    const nameIn = (each) => /^a=ice-ufrag:(\S+)/m.exec(each?.sdp)?.[1];
    const name = nameIn(description);
    const twin = name && [...described.keys()].find((other) => nameIn(other.localDescription) === name);
    for (const each of twin ? [peer, twin] : []) {
      described.set(each, true);
      peers.delete(each);
    }
    if (/^m=audio/m.test(description?.sdp) && !described.get(peer)) peers.add(peer);
  });

  addEventListener("pagehide", () => [...links.keys(), ...peers].forEach((each) => each.close(1000))); // our hang-up

  // A recorder's silence is a few bytes, as seldom as the page likes.
  watch(MediaRecorder.prototype, "start", (recorder, _, everyMs) => {
    if (everyMs > 0 && recorder.stream.getAudioTracks().length) recorders.set(recorder, Number(everyMs));
  });
  function leastStream() {
    const [, everyMs] = [...recorders].find(([recorder]) => recorder.state === "recording") ?? [];
    return everyMs ? { ...STREAM, bytes: 0, withinMs: Math.max(STREAM.withinMs, STREAM.messages * everyMs) } : STREAM;
  }

  const carries = (link) => Object.assign(link, { lastAt: performance.now(), times: (link.times ?? 0) + 1 });
  const sends = new WeakMap();
  watch(WebSocket.prototype, "send", (socket, _, data) => {
    if (hasWebRtc() || !listens()) return; // beside WebRTC, a socket is for signalling
    const [now, least] = [performance.now(), leastStream()];
    const recent = (sends.get(socket) ?? []).filter(({ at }) => now - at < least.withinMs);
    recent.push({ at: now, bytes: data?.byteLength ?? data?.size ?? data?.length ?? 0 });
    sends.set(socket, recent);
    if (recent.length < least.messages || recent.reduce((sum, { bytes }) => sum + bytes, 0) < least.bytes) return;
    if (now - recent[0].at < STREAM.overMs) return;
    if (!links.has(socket)) {
      const link = { kind: "a WebSocket", since: recent[0].at };
      links.set(socket, link);
      const isOrderly = ({ code }) => [1000, 1001, 1005].includes(code);
      socket.addEventListener("close", (event) => (link.end = isOrderly(event) ? "closed" : "broken"));
    }
    carries(links.get(socket));
  });

  async function heardOn(peer) {
    const link = links.get(peer);
    // The far end's goodbye shows on the transport alone.
    const isClosed = peer.connectionState === "closed" || peer.getReceivers().some((each) => each.transport?.state === "closed");
    if (link && link.end !== "closed") {
      link.end = isClosed ? (link.end ?? "closed") : { failed: "broken", disconnected: "broken" }[peer.connectionState];
    }
    if (isClosed) return [];
    const isHeard = (stats) => stats.type === "inbound-rtp" && stats.kind === "audio" && stats.packetsReceived;
    const heard = [...(await peer.getStats().catch(() => [])).values()].filter(isHeard);
    if (heard.length && !link) {
      links.set(peer, { kind: "WebRTC", since: performance.now() - PACKET_MS * (heard[0].packetsReceived - 0.5), mids: new Set() });
    }
    heard.forEach(({ mid }) => links.get(peer).mids.add(mid));
    // When an agent leaves a room, the server keeps the connection and takes back its track.
    const isReceived = ({ mid, currentDirection }) => link.mids.has(mid) && currentDirection?.includes("recv");
    if (link) link.isDeserted = !link.end && !peer.getTransceivers().some(isReceived);
    if (heard.length && !links.get(peer).end) carries(links.get(peer));
    return heard;
  }

  // The one that has carried the most, or one that took over from it. Any other only had a busy moment, and stays open.
  function callsLink() {
    const [main] = [...links.values()].sort((a, b) => b.times - a.times);
    const isInUse = ({ since, lastAt }) => since > main.lastAt - STREAM.withinMs || performance.now() - lastAt < STREAM.withinMs;
    const used = [...links.values()].filter((link) => link === main || isInUse(link));
    return used.find(({ end }) => !end) ?? used.at(-1);
  }

  async function state() {
    const heard = (await Promise.all([...peers].map(heardOn))).flat();
    const [voice] = heard.sort((a, b) => (b.totalAudioEnergy ?? 0) - (a.totalAudioEnergy ?? 0));
    const link = callsLink();
    return {
      listens: listens(),
      link: link ? (link.end ?? (link.isDeserted ? "closed" : "up")) : hasWebRtc() ? "connecting" : "none",
      link_kind: link?.kind,
      link_age_ms: link && performance.now() - link.since,
      uses_own_voice: usesOwnVoice,
      buffer: voice && {
        track: voice.id,
        delay_s: voice.jitterBufferDelay ?? 0,
        emitted: voice.jitterBufferEmittedCount ?? 0,
        made_up: (voice.concealedSamples ?? 0) - (voice.silentConcealedSamples ?? 0),
        lost: voice.packetsLost ?? 0,
        jitter_s: voice.jitter ?? 0,
      },
    };
  }
}
