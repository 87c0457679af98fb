// The list of schedules, and one with its history.

const OFTEN = {
  "* * * * *": "Every minute", "*/5 * * * *": "Every 5 minutes", "*/15 * * * *": "Every 15 minutes", "0 * * * *": "Every hour",
  "0 3 * * *": "Every day at 03:00", "0 9 * * mon-fri": "Every weekday at 09:00",
};
const CHANNEL_KINDS = { slack: "Slack", github: "GitHub issue", webhook: "webhook" };
const FROM_THE_CONFIG = "This schedule is from the service's config file, and can be changed only there.";

/** A scenario is a name, or is written out in the schedule. */
const scenarioNameOf = (each, at) => (typeof each === "string" ? each : (each.name ?? each.variants?.[0]?.scenario.name ?? `scenario-${at + 1}`));
const isConfirmed = (state) => state.last_run != null && state.last_run.verdict !== "pass";

/** Its last verdict, unless that is a pass which no longer says how the agent is. */
function standingOf({ paused, state }) {
  const tag = (words, tone) => h("span", { class: `tag ${tone}` }, words);
  if (paused) return badge("paused");
  if (isConfirmed(state)) return badge(state.last_run.verdict);
  if (!state.has_a_worker) return tag("not running", "error");
  if (state.failing_since) return tag("to be confirmed", "inconclusive");
  return state.last_run ? badge("pass") : tag("no verdict yet", "note");
}

const noWorker = (schedules) => schedules.some(({ state }) => !state.has_a_worker)
  && notice("error", "The service has no worker. Until one is started, no schedule runs and no alert is sent.");

/** "3600.000s" as "1h". */
function shortPeriod(written) {
  const seconds = parseFloat(written);
  const [size, unit] = [[86_400, "d"], [3600, "h"], [60, "m"]].find(([each]) => seconds && seconds % each === 0) ?? [1, "s"];
  return `${seconds / size}${unit}`;
}

function verdictStrip(runs) {
  const bar = (run) => {
    const words = [verdictOf(run), moment(run.created_at).textContent, run.outcome?.cause].filter(Boolean).join(", ");
    return h("a", { class: verdictOf(run), href: runLink(run.id), title: words, "aria-label": words, tabindex: run.verdict === "pass" ? -1 : null });
  };
  return runs.length > 0 && h("div", { class: "strip" }, [...runs].reverse().map(bar));
}

function troubleOf({ paused, state }, runs) {
  if (!state.failing_since) return null;
  const run = isConfirmed(state)
    ? (runs.find(({ id }) => id === state.last_run.id) ?? state.last_run)
    : runs.find((each) => each.verdict && each.status !== "cancelled");
  const cause = run && causeOf(run);
  return h("p", { class: `notice ${paused ? "note" : (run?.verdict ?? "inconclusive")}` },
    cause && [cause, ". "], "Not passing since ", moment(state.failing_since), ". ",
    !isConfirmed(state) && "No alert goes out until another run confirms it. ",
    run && h("a", { href: runLink(run.id) }, "See the run"));
}

function scheduleFacts({ target, against, scenarios, language, experiment, only, cron, timezone, state }) {
  return factList([
    ["Scenarios", scenarios.length > 0 && someNames(scenarios.map(scenarioNameOf), undefined, 5)], ["Language", language],
    ["Experiment", experiment && [experiment, only.length > 0 && muted(" of ", someNames(only))]], ["Target", [target, ...against].join(", ")],
    ["When", [OFTEN[cron] ?? h("code", null, cron), !/^[*/\d]+( \*){4}$/.test(cron) && muted(` ${timezone}`)]],
    ["Last verdict", state.last_run && moment(state.last_run.ended_at)], ["Next", state.next_tick && moment(state.next_tick)],
    ["Skipped, as a run was still going", state.skipped_ticks && counted(state.skipped_ticks, "time")],
    ["Defined in", state.source === "config" && "the config file"],
  ].filter(([, value]) => value));
}

function channelLine({ channel, kind, status, error, delivered_at: deliveredAt, waiting }) {
  const last = deliveredAt ? ["Last delivered ", moment(deliveredAt), "."] : "None has been delivered.";
  const [tone, state, more] = {
    none_sent: ["note", "none sent yet", null],
    sending: ["running", "sending", deliveredAt && last],
    delivered: ["pass", "arriving", last],
    failing: ["fail", "not arriving", [`${sentence(error ?? " ").replace(/\.$/, "")}. `, waiting > 0 && `${counted(waiting, "alert")} waiting. `, last]],
  }[status];
  return h("li", null, h("b", null, channel), kind && muted(` ${CHANNEL_KINDS[kind] ?? kind}`), " ", h("span", { class: `tag ${tone}` }, state), " ",
    h("span", { class: status === "failing" ? "fail" : "muted" }, more));
}

function alertsOf({ state: { alerts } }) {
  return h("div", { class: "alerts" }, h("p", { class: "muted" }, "Alerts"), alerts.length
    ? h("ul", { class: "plain" }, alerts.map(channelLine))
    : h("p", null, h("span", { class: "tag inconclusive" }, "nobody is alerted"), muted(" A failure shows only on these pages.")));
}

function alertRules({ to, confirm, repeat_after: quiet }) {
  const when = confirm ? `An alert goes out once ${confirm + 1} runs in a row have not passed` : "An alert goes out when a run does not pass";
  const again = quiet ? `The same verdict is alerted again after ${shortPeriod(quiet)}.` : "Each further run that does not pass alerts again.";
  return to.length > 0 && h("p", { class: "muted small" }, `${when}, and when the schedule recovers. ${again}`);
}

function schedulesPage(query, signal) {
  if (query.has("new")) return scheduleFormPage(null);
  async function load() {
    const { schedules } = await ask("v1/schedules?limit=1000");
    const needsALook = ({ paused, state }) => !paused && (state.failing_since != null || state.alerts.some((each) => each.status === "failing"));
    schedules.sort((a, b) => needsALook(b) - needsALook(a));
    const recent = (each, at) => (at < 30 ? ask(`v1/runs?limit=60&schedule=${encodeURIComponent(each.name)}`) : { runs: [] });
    return Promise.all(schedules.map(async (each, at) => ({ ...each, runs: (await recent(each, at)).runs })));
  }
  const card = (each) => h("div", { class: "card stack schedule" },
    h("h2", null, h("a", { href: scheduleLink(each.name) }, each.name), " ", standingOf(each)),
    troubleOf(each, each.runs), verdictStrip(each.runs), scheduleFacts(each), alertsOf(each));
  const draw = (schedules) => h("div", { class: "stack" }, titled("Schedules", h("a", { class: "as-button", href: "#/schedules?new" }, "New schedule")),
    noWorker(schedules),
    schedules.length ? schedules.map(card) : nothing("There is no schedule yet. A schedule calls your agent at set times, and alerts you when a run does not pass."));
  return living(load, draw, signal);
}

async function schedulePage(name, query, signal) {
  const url = scheduleUrl(name);
  if (query.has("edit")) return scheduleFormPage(await ask(url));
  const load = () => Promise.all([url, `${url}/history`, `v1/runs?limit=15&schedule=${encodeURIComponent(name)}`].map((each) => ask(each)));
  const draw = ([schedule, history, { runs }]) => {
    const ended = history.runs.filter((run) => run.verdict && run.status !== "cancelled");
    const trends = trendsOf(ended);
    const isEditable = schedule.state.source === "api";
    return [
      titled([name, " ", standingOf(schedule)], isEditable && [h("a", { class: "as-button", href: `${scheduleLink(name)}?edit` }, "Edit"), pauseButton(schedule)]),
      !isEditable && h("p", { class: "muted small" }, FROM_THE_CONFIG),
      noWorker([schedule]), troubleOf(schedule, history.runs),
      h("div", { class: "card stack schedule summary" }, scheduleFacts(schedule), alertsOf(schedule), alertRules(schedule.alert), verdictStrip(history.runs),
        ended.length > 0 && h("p", { class: "muted small" }, `${ended.filter((run) => run.verdict === "pass").length} of the last ${counted(ended.length, "run")} passed. The newest is on the right.`)),
      trends.length > 0 && section("Trends", h("div", { class: "tiles" }, trends)),
      section("Latest runs", runs.length ? [runTable(runs), h("p", null, h("a", { href: runsLink({ schedule: name }) }, "All of its runs"))] : nothing("It has not run yet.")),
    ];
  };
  return living(load, draw, signal);
}
