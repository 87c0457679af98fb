// Holds the microphone's socket off the page's own thread, which the page may keep busy.
const FRAMES_TO_SETTLE = 20; // by then the timecode has come round, and what the page plays can be placed

onmessage = ({ data: address, ports: [worklet] }) => {
  const socket = new WebSocket(address);
  socket.binaryType = "arraybuffer";
  let frames = 0;
  socket.onmessage = ({ data }) => {
    worklet.postMessage(data, [data]);
    if (++frames === FRAMES_TO_SETTLE) postMessage("ready");
  };
  onmessage = ({ data }) => socket.readyState === WebSocket.OPEN && socket.send(JSON.stringify(data));
};
