// The form that starts a run, a probe or a hunt.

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

/** A schedule may have a language that the list lacks, since its own personas can speak any. */
function languageSelect(languages, current) {
  const all = Object.entries({ ...(current && { [current]: current }), ...languages }).sort(([, a], [, b]) => a.localeCompare(b));
  return h("select", { name: "language" },
    [["", "As in the scenario"], ...all].map(([value, words]) => h("option", { value, selected: value === (current ?? "") }, words)));
}

/** The scenarios as a run and a hunt offer them. Replays come and go while the rest of the form stays as it is. */
function scenarioChoices(names, wanted) {
  const rank = (name) => (name === wanted ? 0 : name.split("/").length);
  const ordered = [...names].sort((a, b) => rank(a) - rank(b));
  const option = (name) => h("option", { value: name }, name);
  const [legend, builtIn] = [h("legend", null, "Scenarios"), h("option", { value: "" }, "The built-in one")];
  let isUntouched = true;
  const forRun = h("fieldset", { "data-field": "scenarios", onchange: () => (isUntouched = false) },
    legend, ordered.map((name) => checkbox("scenario", name, name, name === wanted)));
  const forHunt = h("select", { name: "hunted", "data-field": "scenarios" }, builtIn, ordered.map(option));
  const boxOf = (name) => [...forRun.elements].find((each) => each.value === name);
  return {
    forRun, forHunt,
    add(name) {
      if (boxOf(name)) return;
      legend.after(checkbox("scenario", name, name, false));
      builtIn.after(option(name));
    },
    /** It takes the place of the scenario that the form came with, and joins those that the reader chose. */
    choose(name) {
      this.add(name);
      if (isUntouched && boxOf(wanted)) boxOf(wanted).checked = false;
      [isUntouched, boxOf(name).checked, forHunt.value] = [false, true, name];
      return forHunt.isConnected ? forHunt : boxOf(name);
    },
    remove(name) {
      boxOf(name)?.parentElement.remove();
      [...forHunt.options].find((each) => each.value === name)?.remove();
    },
  };
}

async function startPage(query) {
  const [{ targets, scenarios, languages, probes }, { replays }] = await Promise.all([ask("v1/choices"), ask("v1/replays")]);
  const choices = scenarioChoices(scenarios, query.get("scenario") ?? "smoke");
  const params = h("div", { class: "controls" });
  const askForParams = () => put(params, targets[target.value]?.map((name) => field(name, h("input", { name: `param ${name}`, "data-field": `vars.${name}`, required: true }))));
  const target = h("select", { name: "target", required: true, onchange: askForParams }, Object.keys(targets).map((name) => h("option", { value: name }, name)));
  askForParams();
  async function start(data) {
    const run = await ask("v1/runs", "POST", {
      ...requestFor(kind.value, data), target: target.value, concurrency: Number(data.get("concurrency")), transcribe: data.has("transcribe"),
      language: data.get("language") || null,
      vars: { ...variablesIn(data.get("vars")), ...Object.fromEntries(targets[target.value].map((name) => [name, data.get(`param ${name}`)])) },
    });
    location.hash = runLink(run.id);
  }
  const count = (label, name) => field(label, h("input", { name, type: "number", min: 1, value: 1, required: true }));
  const budget = () => field("The most calls", h("input", { name: "budget", type: "number", min: 1, placeholder: "The default" }));
  const thresholds = (placeholder) => field("Thresholds, one on each line", h("textarea", { name: "thresholds", placeholder }));
  const fieldsOf = {
    run: [choices.forRun, h("div", { class: "halves" }, count("Calls for each scenario", "repeat"), thresholds("stop_latency_ms: p(90)<600"))],
    probe: [h("fieldset", null, h("legend", null, "Probes"), probes.map((name) => checkbox("only", name, name, true))),
      h("div", { class: "halves" }, budget(), thresholds("endpointing_ms: min>=700"))],
    hunt: h("div", { class: "halves" }, field("Scenario", choices.forHunt), budget()),
  };
  const own = h("div", { class: "stack whole" }, fieldsOf.run);
  const kind = h("select", { name: "kind", onchange: () => put(own, fieldsOf[kind.value]) }, Object.entries(KINDS).map(([value, words]) => h("option", { value }, words)));
  function choose(name) {
    if (kind.value === "probe") put(own, fieldsOf[(kind.value = "run")]); // a probe takes no scenario
    choices.choose(name).focus();
  }
  const stored = storedReplays(replays, { onAdded: choices.add, onDeleted: choices.remove, choose });
  return h("div", { class: "stack" }, titled("Start a run"),
    h("div", { class: "columns" },
      form(null, "Start the run", start,
        h("div", { class: "halves" }, field("What to do", kind), field("Target", target), field("Language", languageSelect(languages))), params, own,
        h("div", { class: "halves" },
          count("Calls at once", "concurrency"), field("Variables, one on each line", h("textarea", { name: "vars", placeholder: "day=Friday" }))),
        checkbox("transcribe", "on", "Transcribe the agent", true)),
      replayForm(stored.add, choose)),
    stored.element);
}
