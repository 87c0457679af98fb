// Signing in, starting a run, and uploading a call to replay.

const field = (label, control) => h("label", { class: "field" }, h("span", null, label), control);

/** `act` gets the form's data, and may return what to show below it. */
function form(attributes, action, act, ...fields) {
  const [submit, outcome] = [h("button", { class: "primary" }, action), h("div", { role: "status" })];
  async function onsubmit(event) {
    event.preventDefault();
    submit.disabled = true;
    put(outcome, muted("Working…"));
    try {
      put(outcome, await act(new FormData(event.target)));
    } catch (error) {
      put(outcome, notice("fail", error.message));
    }
    submit.disabled = false;
  }
  return h("form", { class: "card", ...attributes, onsubmit }, fields, submit, outcome);
}

function signInPage(onSignedIn) {
  const signIn = (data) => ask("session", "POST", { token: data.get("token") }).then(onSignedIn);
  return form({ class: "card narrow" }, "Sign in", signIn,
    h("h1", { class: "title" }, "Sign in"),
    h("input", { hidden: true, autocomplete: "username", value: "ringtest" }), // password managers look for one
    field("The service's RINGTEST_API_TOKEN", h("input", { name: "token", type: "password", required: true, autocomplete: "current-password", "data-focus": true })));
}

const linesOf = (text) => text.split("\n").map((line) => line.trim()).filter(Boolean);

function variablesIn(text) {
  return Object.fromEntries(linesOf(text).map((line) => {
    const at = line.indexOf("=");
    if (at < 1) throw new Error(`"${line}" has no value. Write it like day=Friday.`);
    return [line.slice(0, at).trim(), line.slice(at + 1)];
  }));
}

const KINDS = { run: "Run scenarios", probe: "Probe how the agent is tuned", hunt: "Hunt for races" };

/** The part of a request that depends on its kind. */
function requestFor(kind, data) {
  const thresholds = linesOf(data.get("thresholds") ?? "");
  const budget = data.get("budget") ? Number(data.get("budget")) : null;
  if (kind === "hunt") return { experiment: kind, budget, scenarios: [data.get("hunted")].filter(Boolean) };
  const chosen = data.getAll(kind === "probe" ? "only" : "scenario");
  if (!chosen.length) throw new Error(`Choose a ${kind === "probe" ? "probe" : "scenario"}.`);
  return kind === "probe" ? { experiment: kind, budget, only: chosen, thresholds } : { scenarios: chosen, repeat: Number(data.get("repeat")), thresholds };
}

async function startPage(query) {
  const { targets, scenarios, probes } = await ask("v1/choices");
  const wanted = query.get("scenario") ?? "smoke";
  const params = h("div", { class: "controls" });
  const askForParams = () => put(params, targets[target.value]?.map((name) => field(name, h("input", { name: `param ${name}`, required: true }))));
  const target = h("select", { name: "target", required: true, onchange: askForParams }, Object.keys(targets).map((name) => h("option", { value: name }, name)));
  askForParams();
  async function start(data) {
    const run = await ask("v1/runs", "POST", {
      ...requestFor(kind.value, data), target: target.value, concurrency: Number(data.get("concurrency")), transcribe: data.has("transcribe"),
      vars: { ...variablesIn(data.get("vars")), ...Object.fromEntries(targets[target.value].map((name) => [name, data.get(`param ${name}`)])) },
    });
    location.hash = runLink(run.id);
  }
  const box = (name, value, words, checked) => h("label", null, h("input", { type: "checkbox", name, value, checked }), " ", words);
  const count = (label, name) => field(label, h("input", { name, type: "number", min: 1, value: 1, required: true }));
  const budget = () => field("The most calls", h("input", { name: "budget", type: "number", min: 1, placeholder: "The default" }));
  const thresholds = (placeholder) => field("Thresholds, one on each line", h("textarea", { name: "thresholds", placeholder }));
  const rank = (name) => (name === wanted ? 0 : name.split("/").length);
  const ordered = [...scenarios].sort((a, b) => rank(a) - rank(b));
  const fieldsOf = {
    run: [h("fieldset", null, h("legend", null, "Scenarios"), ordered.map((name) => box("scenario", name, name, name === wanted))),
      h("div", { class: "halves" }, count("Calls for each scenario", "repeat"), thresholds("stop_latency_ms: p(90)<600"))],
    probe: [h("fieldset", null, h("legend", null, "Probes"), probes.map((name) => box("only", name, name, true))),
      h("div", { class: "halves" }, budget(), thresholds("endpointing_ms: min>=700"))],
    hunt: h("div", { class: "halves" },
      field("Scenario", h("select", { name: "hunted" }, h("option", { value: "" }, "The built-in one"), ordered.map((name) => h("option", { value: name }, name)))), budget()),
  };
  const own = h("div", { class: "stack whole" }, fieldsOf.run);
  const kind = h("select", { name: "kind", onchange: () => put(own, fieldsOf[kind.value]) }, Object.entries(KINDS).map(([value, words]) => h("option", { value }, words)));
  return h("div", { class: "stack" }, titled("Start a run"),
    h("div", { class: "columns" },
      form(null, "Start the run", start,
        h("div", { class: "halves" }, field("What to do", kind), field("Target", target)), params, own,
        h("div", { class: "halves" },
          count("Calls at once", "concurrency"), field("Variables, one on each line", h("textarea", { name: "vars", placeholder: "day=Friday" }))),
        box("transcribe", "on", "Transcribe the agent", true)),
      replayForm(box)));
}

function replayForm(box) {
  async function upload(data) {
    data.set("transcribe", data.has("transcribe"));
    for (const [name, value] of [...data]) if (value === "") data.delete(name);
    const made = await ask("v1/replays", "POST", data);
    return h("div", { class: "stack" },
      h("p", null, `"${made.name}" is stored. `, made.original_verdict && ["The original call: ", badge(made.original_verdict)]),
      made.findings.slice(0, 8).map((each) => h("p", { class: "small" }, muted(`${clock(each.at_ms)} `), each.message)),
      made.warnings.map((each) => h("p", { class: "muted small" }, each)),
      h("p", null, h("a", { href: `#/start?scenario=${encodeURIComponent(made.name)}` }, "Choose it for a run")));
  }
  const sides = [["", "work it out"], ["left", "left"], ["right", "right"]];
  return form(null, "Upload", upload,
    h("h2", null, "Replay a production call"),
    h("p", { class: "muted small" }, "A recording with the caller and the agent on two channels becomes a stored scenario."),
    field("Recording", h("input", { name: "recording", type: "file", required: true })),
    field("Name", h("input", { name: "name", placeholder: "stops-for-uh-huh" })),
    field("The agent's channel", h("select", { name: "agent_channel" }, sides.map(([value, words]) => h("option", { value }, words)))),
    box("transcribe", "on", "Transcribe it", true), box("revoice", "true", "Replace the caller's voice", false));
}
