// Runs in a tab of our own. It captures the call's tab, so it gets whatever any of its frames plays, by any means.
async (address) => {
  const raw = { echoCancellation: false, noiseSuppression: false, autoGainControl: false };
  const stream = await navigator.mediaDevices.getDisplayMedia({
    video: { width: 16, height: 16, frameRate: 1 }, // it cannot be left out of the request
    audio: { ...raw, suppressLocalAudioPlayback: true },
  });
  stream.getVideoTracks()[0].stop();
  const socket = new WebSocket(address);
  await new Promise((resolve, reject) => Object.assign(socket, { onopen: resolve, onerror: reject }));
  const { readable } = new MediaStreamTrackProcessor({ track: stream.getAudioTracks()[0], maxBufferSize: 500 });
  let rate;
  readable.pipeTo(
    new WritableStream({
      write(audio) {
        if (audio.sampleRate !== rate) socket.send(String((rate = audio.sampleRate)));
        const [mono, channel] = [0, 1].map(() => new Float32Array(audio.numberOfFrames));
        for (let planeIndex = 0; planeIndex < audio.numberOfChannels; planeIndex++) {
          audio.copyTo(channel, { planeIndex, format: "f32-planar" });
          channel.forEach((sample, at) => (mono[at] += sample / audio.numberOfChannels));
        }
        audio.close();
        socket.send(mono);
      },
    }),
  );
}
