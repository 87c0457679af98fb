// Uploading a call to replay, and the stored replays. They share a page with the form that starts a run, and never redraw it.

const replayUrl = (name) => `v1/replays/${encodeURIComponent(name)}`;

function replayForm(onStored, choose) {
  async function upload(data) {
    data.set("transcribe", data.has("transcribe"));
    for (const [name, value] of [...data]) if (value === "") data.delete(name);
    const made = await ask("v1/replays", "POST", data);
    element.elements.recording.value = element.elements.name.value = ""; // so that another click does not store it again
    onStored(made.name);
    return h("div", { class: "stack" },
      h("p", null, `"${made.name}" is stored. `, made.original_verdict && ["The original call: ", badge(made.original_verdict)]),
      made.findings.slice(0, 8).map((each) => h("p", { class: "small" }, muted(`${clock(each.at_ms)} `), each.message)),
      made.warnings.map((each) => h("p", { class: "muted small" }, each)),
      h("p", null, button("Choose it for a run", () => choose(made.name))));
  }
  const sides = [["", "work it out"], ["left", "left"], ["right", "right"]];
  const element = form(null, "Upload", upload,
    h("h2", null, "Replay a production call"),
    h("p", { class: "muted small" }, "A recording with the caller and the agent on two channels becomes a stored scenario."),
    field("Recording", h("input", { name: "recording", type: "file", required: true })),
    field("Name", h("input", { name: "name", placeholder: "stops-for-uh-huh" })),
    field("The agent's channel", h("select", { name: "agent_channel" }, sides.map(([value, words]) => h("option", { value }, words)))),
    checkbox("transcribe", "on", "Transcribe it", true), checkbox("revoice", "true", "Replace the caller's voice", false));
  return element;
}

function storedReplays(names, { onAdded, onDeleted, choose }) {
  const list = h("ul", { class: "card plain replays" });
  const element = h("section", { class: "stored", hidden: !names.length }, h("h2", null, "Stored replays"), list);
  function row(name) {
    const below = h("div", { class: "stack" });
    const named = (verb) => ({ class: "quiet", "aria-label": `${verb} ${name}` });
    const isOpen = () => below.querySelector(".steps") !== null;
    const viewButton = actionButton("View", async () => show(!isOpen() && replayOutline(await ask(replayUrl(name)))), null, named("View"));
    function show(content) {
      put(below, content);
      const words = isOpen() ? "Hide" : "View";
      put(fill(viewButton.firstChild, named(words), []), words);
    }
    function gone() {
      item.remove();
      element.hidden = !list.children.length;
      onDeleted(name);
    }
    const unlessGone = (error) => (error.status === 404 ? gone() : Promise.reject(error)); // by a colleague, or by a try whose answer was lost
    function confirm({ schedules }) {
      const keep = button("Keep it", () => show(null));
      show(h("div", { class: "controls" },
        h("span", null, `Delete "${name}" and its audio? That cannot be undone. `,
          schedules.length > 0 && h("b", null, `These schedules run it, and will fail without it: ${schedules.join(", ")}.`)),
        actionButton("Delete it", () => ask(replayUrl(name), "DELETE").then(gone, unlessGone)), keep));
      keep.focus();
    }
    const item = h("li", null,
      h("div", { class: "spread" }, h("b", null, name),
        h("div", { class: "controls" },
          viewButton, button("Choose", () => choose(name), named("Choose")),
          actionButton("Delete", () => ask(replayUrl(name)).then(confirm, unlessGone), null, named("Delete")))),
      below);
    return item;
  }
  put(list, names.map(row));
  return {
    element,
    add(name) {
      list.prepend(row(name));
      element.hidden = false;
      onAdded(name);
    },
  };
}

const STEP_WORDS = { say: "Says", interrupt: "Interrupts", backchannel: "Backchannels", distract: "Makes a sound", dtmf: "Presses", wait: "Waits", hangup: "Hangs up",
  respond: "Answers with the next lines, in whatever order it is asked" };

function replayOutline({ steps, thresholds }) {
  const step = ({ agent, verb, text, is_recorded: isRecorded, options }) => h("li", null,
    agent && h("p", { class: "muted" }, `Agent: ${agent}`),
    h("p", null, h("b", null, STEP_WORDS[verb] ?? sentence(verb)), " ", text === "..." ? muted("(not transcribed)") : text, " ",
      isRecorded && [h("span", { class: "tag" }, "original audio"), " "], h("span", { class: "muted small" }, paramsOf(options))));
  const rules = Object.entries(thresholds).map(([metric, own]) => `${metric}: ${own.join(", ")}`);
  return [h("ol", { class: "steps" }, steps.map(step)), rules.length > 0 && h("p", { class: "small" }, muted("Thresholds "), rules.join(" · "))];
}
