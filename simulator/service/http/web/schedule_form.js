// Making, editing and deleting a schedule. An edit sends only what was changed, so what the form does not show is kept.

const SCHEDULE_FIELDS = {
  name: "Name", experiment: "What to do", target: "Target", scenarios: "Scenarios", language: "Language", cron: "Cron expression", timezone: "Time zone",
  repeat: "Calls for each scenario", thresholds: "Thresholds", vars: "Variables", transcribe: "Transcribe the agent",
  "alert.to": "Whom to alert", "alert.confirm": "Runs to confirm a failure", "alert.repeat_after": "Alert again after",
};
const isAlike = (a, b) => JSON.stringify(a) === JSON.stringify(b);
const keysThatDiffer = (a, b) => Object.keys(b).filter((key) => !isAlike(a[key], b[key]));
const ifUnchanged = (schedule) => ({ "If-Match": `"${schedule.state.revision}"` });

/** A schedule as the form's fields hold it. A variable of several lines has no place there. */
function scheduleValues(schedule) {
  const { name, experiment, target, scenarios, language, cron, timezone, repeat, thresholds, vars, transcribe, alert } = schedule;
  return {
    name, experiment, target, scenarios, language, cron, timezone, repeat, transcribe,
    thresholds: Object.entries(thresholds).flatMap(([metric, rules]) => rules.map((rule) => `${metric}: ${rule}`)),
    vars: Object.entries(vars).map((pair) => pair.join("=").trim()).filter((line) => !/[\r\n]/.test(line)),
    "alert.to": [...new Set(alert.to)], "alert.confirm": alert.confirm, "alert.repeat_after": alert.repeat_after && shortPeriod(alert.repeat_after),
  };
}

function newScheduleValues({ targets, alerts }) {
  return scheduleValues({
    name: "", experiment: null, target: Object.keys(targets)[0], scenarios: ["smoke"], language: null, cron: "*/15 * * * *",
    timezone: Intl.DateTimeFormat().resolvedOptions().timeZone, repeat: 1, thresholds: {}, vars: {}, transcribe: true,
    alert: { to: Object.keys(alerts).length === 1 ? Object.keys(alerts) : [], confirm: 1, repeat_after: "3600s" },
  });
}

/** A field that is disabled or absent keeps its value. */
function typedValues(data, shown) {
  const text = (key) => data.get(key)?.trim() ?? shown[key];
  return {
    name: text("name"), experiment: text("experiment") || null, target: text("target"), cron: text("cron"), timezone: text("timezone"),
    scenarios: data.getAll("scenarios").map((each) => JSON.parse(each)), repeat: Number(text("repeat")), transcribe: data.has("transcribe"),
    language: text("language") || null, thresholds: linesOf(data.get("thresholds")), vars: linesOf(data.get("vars")),
    "alert.to": data.getAll("alert.to"), "alert.confirm": Number(text("alert.confirm")), "alert.repeat_after": text("alert.repeat_after") || null,
  };
}

/** Those keys of `values`, as a JSON merge patch on a schedule whose variables were `oldVars`. */
function schedulePatch(values, keys, oldVars = []) {
  const patch = {};
  for (const key of keys) {
    if (key.startsWith("alert.")) (patch.alert ??= {})[key.slice("alert.".length)] = values[key];
    else patch[key] = values[key];
  }
  if (patch.vars) {
    const [before, after] = [oldVars, values.vars].map((lines) => variablesIn(lines.join("\n")));
    patch.vars = Object.fromEntries(keysThatDiffer(before, { ...before, ...after }).map((name) => [name, after[name]]));
    for (const name of Object.keys(before)) if (!Object.hasOwn(after, name)) patch.vars[name] = null;
  }
  return patch;
}

function scheduleFields(values, choices, isNew) {
  const labelled = (key, control, hint) => field([SCHEDULE_FIELDS[key], hint && `, ${hint}`], control);
  const input = (key, attributes) => h("input", { name: key, value: values[key], required: true, ...attributes });
  const lines = (key, placeholder) => labelled(key, h("textarea", { name: key, placeholder }, values[key].join("\n")), "one on each line");
  const select = (attributes, options, current) => h("select", attributes, options.map(([value, words]) => h("option", { value, selected: value === current }, words)));
  const ticks = (key, ...boxes) => h("fieldset", null, h("legend", null, SCHEDULE_FIELDS[key]), boxes);
  const besides = (chosen, all) => all.filter((each) => !chosen.includes(each));

  const others = besides(values.scenarios, choices.scenarios).sort((a, b) => a.split("/").length - b.split("/").length);
  const scenarios = ticks("scenarios",
    values.scenarios.map((each, at) => checkbox("scenarios", JSON.stringify(each), [scenarioNameOf(each, at), typeof each !== "string" && muted(" (written in the schedule)")], true)),
    others.map((name) => checkbox("scenarios", JSON.stringify(name), name, false)));
  const repeat = input("repeat", { type: "number", min: 1 });
  function suit(experiment) {
    scenarios.hidden = scenarios.disabled = experiment === "probe";
    repeat.disabled = Boolean(experiment);
  }
  suit(values.experiment);
  const kinds = [["", "Run scenarios"], ["probe", "Probe how the agent is tuned"], ["hunt", "Hunt for races"]];

  const cron = input("cron", { oninput: () => (often.value = Object.hasOwn(OFTEN, cron.value) ? cron.value : "") });
  const often = select({ onchange: () => (often.value ? (cron.value = often.value) : cron.focus()) },
    [["", "At other times"], ...Object.entries(OFTEN)], values.cron);
  const channels = [...values["alert.to"], ...besides(values["alert.to"], Object.keys(choices.alerts))];
  const channel = (name) => checkbox("alert.to", name, [name, muted(` ${CHANNEL_KINDS[choices.alerts[name]] ?? "(no longer in the config file)"}`)], values["alert.to"].includes(name));
  const targets = [...new Set([...Object.keys(choices.targets), values.target])].filter(Boolean);
  return [
    h("div", { class: "halves" },
      isNew && labelled("name", input("name", { maxlength: 64, placeholder: "front-desk", "data-focus": true })),
      isNew && labelled("experiment", select({ name: "experiment", onchange: (event) => suit(event.target.value) }, kinds, "")),
      labelled("target", select({ name: "target", required: true }, targets.map((name) => [name, name]), values.target)),
      labelled("language", languageSelect(choices.languages, values.language))),
    scenarios,
    h("div", { class: "halves" },
      field("How often", often), labelled("cron", cron),
      labelled("timezone", input("timezone", { list: "time-zones" })),
      h("datalist", { id: "time-zones" }, ["UTC", ...Intl.supportedValuesOf("timeZone")].map((value) => h("option", { value })))),
    h("div", { class: "halves" }, labelled("repeat", repeat), lines("thresholds", "response_latency_ms: p(90)<1500"), lines("vars", "day=Friday")),
    checkbox("transcribe", "on", SCHEDULE_FIELDS.transcribe, values.transcribe),
    channels.length ? ticks("alert.to", channels.map(channel))
      : notice("inconclusive", "Nobody can be alerted, because the service's config file has no alert channel."),
    channels.length > 0 && h("div", { class: "halves" },
      labelled("alert.confirm", input("alert.confirm", { type: "number", min: 0, max: 5 })),
      labelled("alert.repeat_after", input("alert.repeat_after", { required: false, placeholder: "Every run that does not pass" }), "such as 1h")),
  ];
}

/** What a colleague has changed, and which of it the reader's own changes would replace. */
function conflictWords(before, theirs, mine) {
  const [was, now] = [before, theirs].map(scheduleValues);
  const unshown = keysThatDiffer(before, theirs).filter((key) => key !== "state" && key !== "alert" && !(key in SCHEDULE_FIELDS));
  const wordsOf = (key) => [now[key]].flat().map((each, at) => (key === "scenarios" ? scenarioNameOf(each, at) : each)).join(", ") || "nothing";
  const changes = [
    ...keysThatDiffer(was, now).map((key) => `${SCHEDULE_FIELDS[key]} is now ${wordsOf(key)}${mine.includes(key) ? ", which your change would replace" : ""}.`),
    ...unshown.map((key) => (key === "paused" ? `It was ${theirs.paused ? "paused" : "resumed"}.` : `Its ${key} changed.`)),
  ];
  return ["Nothing was saved, because someone changed this schedule after you opened it.", ...changes,
    "The form now has their changes with yours on top. Save again if that is right."].join("\n");
}

function deleteScheduleButton(schedule) {
  const box = h("div", { class: "controls" });
  const rest = (trouble) => put(box, button("Delete this schedule", askFirst, { class: "quiet danger" }), trouble && notice("fail", trouble.message));
  const gone = () => (location.hash = "#/schedules"); // also after a 404, as when an earlier try's answer was lost
  const remove = () => ask(scheduleUrl(schedule.name), "DELETE", undefined, ifUnchanged(schedule)).then(gone, (error) => (error.status === 404 ? gone() : rest(error)));
  function askFirst() {
    put(box, h("span", null, `Delete ${schedule.name}? Its runs stay.`), button("Delete", remove, { class: "danger" }), button("Keep it", () => rest()));
    box.lastChild.focus();
  }
  rest();
  return box;
}

/** `schedule` is null for a new one. */
async function scheduleFormPage(schedule) {
  if (schedule?.state.source === "config") return [titled(schedule.name), notice("note", FROM_THE_CONFIG)];
  const [choices, box] = [await ask("v1/choices"), h("div", { class: "stack" })];
  const saved = ({ name }) => void (location.hash = scheduleLink(name));

  function draw(base, values, conflict) {
    async function change(typed) {
      const was = scheduleValues(base);
      const mine = keysThatDiffer(was, typed);
      try {
        return saved(await ask(scheduleUrl(base.name), "PATCH", schedulePatch(typed, mine, was.vars), ifUnchanged(base)));
      } catch (error) {
        if (error.status !== 412) throw error;
        const theirs = await ask(scheduleUrl(base.name));
        draw(theirs, { ...scheduleValues(theirs), ...Object.fromEntries(mine.map((key) => [key, typed[key]])) }, conflictWords(base, theirs, mine));
        scrollTo(0, 0);
      }
    }
    const create = (typed) => ask("v1/schedules", "POST", schedulePatch(typed, Object.keys(typed))).then(saved);
    async function save(data) {
      const typed = typedValues(data, values);
      if (!typed.scenarios.length && !typed.experiment) throw new Error("Choose a scenario.");
      await (base ? change : create)(typed);
    }
    put(box,
      titled(base ? `Edit ${base.name}` : "New schedule", h("a", { href: base ? scheduleLink(base.name) : "#/schedules" }, "Leave without saving")),
      conflict && notice("fail", conflict),
      form(null, base ? "Save" : "Create the schedule", save, scheduleFields(values, choices, !base)),
      base && deleteScheduleButton(base));
  }
  draw(schedule, schedule ? scheduleValues(schedule) : newScheduleValues(choices));
  return box;
}
