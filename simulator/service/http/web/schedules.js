// The list of schedules, and one with its history.

function verdictStrip(runs) {
  const bar = (run) => {
    const words = `${run.verdict ?? "running"}, ${moment(run.created_at).textContent}`;
    return h("a", { class: run.verdict ?? "running", href: runLink(run.id), title: words, "aria-label": words, tabindex: run.verdict === "pass" ? -1 : null });
  };
  return h("div", { class: "strip" }, [...runs].reverse().map(bar));
}

const standingOf = ({ paused, state }) => (paused ? badge("paused") : state.last_run ? badge(state.last_run.verdict) : muted("no verdict yet"));

function scheduleFacts({ target, experiment, cron, timezone, state }) {
  return factList([
    ["Target", target], ["Experiment", experiment], ["When", [h("code", null, cron), ` ${timezone}`]],
    ["Last verdict", state.last_run && moment(state.last_run.ended_at)], ["Next", state.next_tick && moment(state.next_tick)],
    ["Not passing since", state.failing_since && moment(state.failing_since)], ["Ticks skipped", state.skipped_ticks],
  ].filter(([, value]) => value));
}

function schedulesPage(signal) {
  async function load() {
    const { schedules } = await ask("v1/schedules?limit=1000");
    const recent = (each, at) => (at < 30 ? ask(`v1/runs?limit=60&schedule=${encodeURIComponent(each.name)}`) : { runs: [] });
    return Promise.all(schedules.map(async (each, at) => ({ ...each, runs: (await recent(each, at)).runs })));
  }
  const card = (each) => h("div", { class: "card stack" },
    h("h2", null, h("a", { href: scheduleLink(each.name) }, each.name), " ", standingOf(each)), verdictStrip(each.runs), scheduleFacts(each));
  const draw = (schedules) => h("div", { class: "stack" }, titled("Schedules"),
    schedules.length ? schedules.map(card) : nothing("There is no schedule. Add one to ringtest.yaml, or POST it to /v1/schedules."));
  return living(load, draw, signal);
}

function schedulePage(name, signal) {
  const url = scheduleUrl(name);
  const load = () => Promise.all([url, `${url}/history`, `v1/runs?limit=15&schedule=${encodeURIComponent(name)}`].map((each) => ask(each)));
  const draw = ([schedule, history, { runs }]) => {
    const ended = history.runs.filter((run) => run.verdict);
    const probes = new Set(ended.flatMap((run) => Object.keys(run.probes)));
    const trends = [...TRENDS.map((metric) => trend(metric, ended)), ...[...probes].map((probe) => probeTrend(probe, ended))].filter(Boolean);
    return [
      titled([name, " ", standingOf(schedule)], schedule.state.source === "api" && pauseButton(schedule)),
      scheduleFacts(schedule),
      ended.length > 0 && section("History", h("div", { class: "card stack" }, verdictStrip(history.runs),
        h("p", { class: "muted small" }, `${ended.filter((run) => run.verdict === "pass").length} of the last ${counted(ended.length, "run")} passed. The newest is on the right.`))),
      trends.length > 0 && section("Trends", h("div", { class: "tiles" }, trends)),
      section("Latest runs", runs.length ? [runTable(runs), h("p", null, h("a", { href: `#/runs?schedule=${encodeURIComponent(name)}` }, "All of its runs"))] : nothing("It has not run yet.")),
    ];
  };
  return living(load, draw, signal);
}
