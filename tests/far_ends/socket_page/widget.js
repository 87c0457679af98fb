// A widget of the other common kind: PCM on a WebSocket, played through Web Audio.
const RATE = 16000;
document.querySelector("button").onclick = async () => {
  const microphone = await navigator.mediaDevices.getUserMedia({ audio: { echoCancellation: true } });
  const context = new AudioContext({ sampleRate: RATE });
  await context.audioWorklet.addModule("frames.js");
  const frames = new AudioWorkletNode(context, "frames");
  context.createMediaStreamSource(microphone).connect(frames).connect(context.destination);
  const socket = new WebSocket("page-socket");
  socket.binaryType = "arraybuffer";
  frames.port.onmessage = ({ data }) => socket.readyState === WebSocket.OPEN && socket.send(data);
  socket.onopen = () => frames.port.postMessage("open");
  socket.onmessage = ({ data }) => frames.port.postMessage(data);
};
