// A call's player. It stays in view, and its timeline and the transcript follow it until the reader moves them.

const MOST_OF_THE_SCREEN = 0.5; // a taller player keeps only its controls in view

const takesText = (element) => Boolean(element.closest?.("textarea, [contenteditable], input:not([type=range], [type=checkbox], [type=radio])"));

/** A browser cannot seek in a file from a server that has no range requests, so that file is fetched whole. */
async function seekableUrl(url, signal) {
  if (location.protocol === "file:") return url;
  try {
    const reply = await fetch(url, { headers: { Range: "bytes=0-0" }, cache: "no-store", signal });
    if (reply.status !== 200) return url;
    const whole = URL.createObjectURL(await reply.blob());
    signal.addEventListener("abort", () => setTimeout(() => URL.revokeObjectURL(whole), 60_000));
    return whole;
  } catch {
    return url; // a sandboxed page may play what it may not fetch
  }
}

/** The recording, which can be moved and started before it has loaded. */
function recordingAt(url, signal, onChange, onError) {
  const audio = h("audio", { preload: "auto", onplay: onChange, onpause: onChange, onerror: onError });
  let early = { ms: 0, isPlaying: false };
  const play = () => audio.play().catch(onChange); // a page that was opened by its address may not play unasked
  seekableUrl(url, signal).then((found) => {
    if (signal.aborted) return;
    const { ms, isPlaying } = early;
    [early, audio.src] = [null, found];
    audio.currentTime = ms / 1000;
    if (isPlaying) play();
  });
  signal.addEventListener("abort", () => audio.pause());
  return {
    element: audio,
    ms: () => early?.ms ?? audio.currentTime * 1000,
    isPlaying: () => early?.isPlaying ?? !(audio.paused || audio.error),
    seek: (ms) => (early ? (early.ms = ms) : (audio.currentTime = ms / 1000)),
    setPlaying(isPlaying) {
      if (early) early.isPlaying = isPlaying;
      else if (isPlaying) play();
      else audio.pause();
      onChange();
    },
  };
}

function playerOf(view, source, signal) {
  const url = `${source.base}calls/${encodeURIComponent(view.call.id)}/recording.wav`;
  const trouble = h("div");
  const onError = () => {
    put(trouble, notice("plain", source.base ? "The recording could not be loaded." : "The recording is not here. Keep the calls folder beside this report."));
    keepMoving();
  };
  const recording = recordingAt(url, signal, keepMoving, onError);
  recording.element.addEventListener("loadeddata", () => put(trouble)); // as after signing in again
  const picture = timeline(view, seek, signal);
  const followers = [picture];
  const position = h("input", { type: "range", min: 0, max: view.call.duration_ms, step: "any", value: 0, "aria-label": "Position", oninput: () => seek(Number(position.value)) });
  const time = h("span", { class: "number time" });
  const playButton = button("Play", toggle, { class: "primary" });
  const followButton = button("Follow", () => { rejoin(); picture.element.focus({ preventScroll: true }); }, { class: "follow", hidden: true, title: "Follow the audio again" });
  let frame = 0;
  let held = null; // while the reader holds the slider

  function move() {
    const ms = recording.ms();
    if (!held) position.value = ms;
    put(time, clock(ms), muted(` / ${clock(view.call.duration_ms)}`));
    followers.forEach((each) => each.follow(ms));
    followButton.hidden = !followers.some((each) => each.isHeld());
  }

  function keepMoving() {
    cancelAnimationFrame(frame);
    if (signal.aborted) return;
    const isPlaying = held?.wasPlaying || recording.isPlaying();
    const label = isPlaying ? "Pause" : "Play";
    if (playButton.textContent !== label) put(playButton, label); // a new text would lose a click that began on the old
    move();
    if (recording.isPlaying()) frame = requestAnimationFrame(keepMoving);
  }

  function rejoin() {
    followers.forEach((each) => each.rejoin());
    move();
  }

  function seek(ms) {
    recording.seek(Math.max(0, ms));
    rejoin();
  }

  function toggle() {
    if (!recording.isPlaying()) rejoin();
    recording.setPlaying(!recording.isPlaying());
  }

  // The audio waits under the reader's finger, and goes on from where that lets go.
  position.addEventListener("pointerdown", () => {
    held ??= { wasPlaying: recording.isPlaying() };
    recording.setPlaying(false);
  });
  const letGo = () => {
    const wasPlaying = held?.wasPlaying;
    held = null;
    if (wasPlaying) recording.setPlaying(true);
  };
  for (const name of ["pointerup", "pointercancel", "blur"]) addEventListener(name, letGo, { signal });

  const others = () => [...document.querySelectorAll("audio")].filter((each) => each !== recording.element && !each.paused);
  function onSpace(event) {
    if (event.key !== " " || event.ctrlKey || event.metaKey || event.altKey || takesText(event.target) || !element.isConnected) return;
    if (event.target.matches("audio") && !recording.isPlaying()) return; // which has controls of its own
    event.preventDefault(); // or it would scroll the page, or press the button that has the focus
    if (event.type === "keyup" || event.repeat) return;
    if (others().length) others().forEach((each) => each.pause());
    else toggle();
  }
  for (const name of ["keydown", "keyup"]) addEventListener(name, onSpace, { capture: true, signal });
  addEventListener("play", ({ target }) => (target === recording.element ? others().forEach((each) => each.pause()) : recording.setPlaying(false)), { capture: true, signal });

  const steps = { ArrowLeft: (step) => seek(recording.ms() - step), ArrowRight: (step) => seek(recording.ms() + step), Home: () => seek(0) };
  const zooms = { "+": () => picture.zoom(2), "=": () => picture.zoom(2), "-": () => picture.zoom(0.5), 0: picture.fit };
  const onKeys = (keys) => (event) => {
    if (!Object.hasOwn(keys, event.key) || event.ctrlKey || event.metaKey || event.altKey) return;
    event.preventDefault();
    keys[event.key](event.shiftKey ? 100 : 1000);
  };
  picture.element.addEventListener("keydown", onKeys({ ...steps, ...zooms, ...picture.lane?.keys }));
  position.addEventListener("keydown", onKeys(steps));

  const controls = h("div", { class: "controls transport" }, playButton, time, position, followButton,
    h("span", { class: "controls zooms" },
      button("−", () => picture.zoom(0.5), { "aria-label": "Zoom out" }), button("+", () => picture.zoom(2), { "aria-label": "Zoom in" }), button("Fit", picture.fit)));
  const element = h("div", { class: "card player" }, trouble, picture.element, picture.lane?.details, recording.element, controls);
  keepInView(element, controls, signal, move);
  move();
  const key = (kind, name) => h("span", { class: `key ${kind}` }, name);
  return {
    element,
    legend: h("div", { class: "controls muted small player-legend" },
      key("caller", "Caller, above"), key("agent", "Agent, below"), key("cue", "Cue"), key("overlap", "Both speak"), key("fail", "Finding"),
      h("span", null, h("span", { class: "wide-only" }, "Space plays · ← → seek · + − zoom · drag pans · "), h("a", { href: url, download: `${view.call.id}.wav` }, "WAV"))),
    /** A follower has `follow(ms)`, `isHeld()` and `rejoin()`. */
    lead: (follower) => followers.push(follower),
    playFrom(ms, leadIn) {
      picture.around(ms);
      seek(ms - leadIn);
      recording.setPlaying(true);
    },
  };
}

/** Sets --player to the height that stays on the screen, so that nothing is scrolled to a place under it. */
function keepInView(player, controls, signal, onMeasured) {
  const { style } = document.documentElement;
  function measure() {
    const whole = player.offsetHeight;
    const stays = whole <= innerHeight * MOST_OF_THE_SCREEN ? whole : whole - controls.offsetTop + 6;
    player.style.top = `${stays - whole}px`;
    style.setProperty("--player", `${stays}px`);
    onMeasured();
  }
  const sizes = new ResizeObserver(() => requestAnimationFrame(() => signal.aborted || measure()));
  sizes.observe(player);
  addEventListener("resize", measure, { signal });
  signal.addEventListener("abort", () => {
    sizes.disconnect();
    style.removeProperty("--player");
  });
}
