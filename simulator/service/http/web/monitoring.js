// Schedules with their history, failures across runs, and rulings.

const scheduleLink = (name) => `#/schedules/${encodeURIComponent(name)}`;
const scheduleUrl = (name) => `v1/schedules/${encodeURIComponent(name)}`;
const TRENDS = ["response_latency_ms", "stop_latency_ms", "greeting_latency_ms", "answered", "barge_in_success", "backchannel_yield"];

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

function trend(name, runs) {
  const isRate = !name.endsWith("_ms");
  const points = runs.filter((run) => run.metrics[name]).reverse().map((run) => {
    const { p50, p90, rate } = run.metrics[name];
    return { x: new Date(run.created_at).getTime(), p50: isRate ? rate : p50, p90: isRate ? rate : p90, words: moment(run.created_at).textContent };
  });
  if (!points.length) return null;
  const caption = `${counted(points.length, "run")}${isRate ? "" : " · median, and p90 dashed"}`;
  return percentileLines(sentence(spaced(name)), caption, points, timeAxis(points), isRate ? percent : duration);
}

function probeTrend(name, runs) {
  const points = runs.filter((run) => run.probes[name]?.value != null).reverse()
    .map((run) => ({ ...run.probes[name], x: new Date(run.created_at).getTime(), words: moment(run.created_at).textContent }));
  if (!points.length) return null;
  const { low, high } = scaleOver(points.flatMap((each) => [each.low, each.value, each.high]).filter((each) => each != null), 0, 1);
  const { unit } = points[0];
  const caption = `In ${unit}, with its interval · found in ${points.length} of ${counted(runs.length, "run")}`;
  return chart(name, caption, timeAxis(points), { low, high, label: (tick) => figure(tick) }, (atX, atY) => points.map((each) => [
    svg("path", { class: "whisker note", d: `M${atX(each.x)} ${atY(each.low ?? low)}V${atY(each.high ?? high)}` }),
    svg("circle", { class: "dot", cx: atX(each.x), cy: atY(each.value), r: 3 }, svg("title", null, `${each.words}: ${amountOf(each.value, unit)}`)),
  ]));
}

function timeAxis(points) {
  const [low, high] = [points[0].x, points.at(-1).x];
  const style = high - low > 2 * 86_400_000 ? { month: "short", day: "numeric" } : { timeStyle: "short" };
  const label = (ms) => new Date(ms).toLocaleString(undefined, style);
  const ticks = [0.08, 0.5, 0.92].map((share) => low + (high - low) * share).filter((ms, at, all) => !at || label(ms) !== label(all[at - 1]));
  return { low, high, ticks, label };
}

function schedulePage(name, signal) {
  const url = scheduleUrl(name);
  const load = () => Promise.all([url, `${url}/history`, `v1/runs?limit=15&schedule=${encodeURIComponent(name)}`].map((each) => ask(each)));
  const pause = (paused) => (event) =>
    ask(url, "PATCH", { paused }).catch((error) => event.target.replaceWith(notice("fail", error.message)));
  const draw = ([schedule, history, { runs }]) => {
    const ended = history.runs.filter((run) => run.verdict);
    const probes = new Set(ended.flatMap((run) => Object.keys(run.probes)));
    const trends = [...TRENDS.map((metric) => trend(metric, ended)), ...[...probes].map((probe) => probeTrend(probe, ended))].filter(Boolean);
    return [
      titled([name, " ", standingOf(schedule)], schedule.state.source === "api" && button(schedule.paused ? "Resume" : "Pause", pause(!schedule.paused))),
      scheduleFacts(schedule),
      ended.length > 0 && section("History", h("div", { class: "card stack" }, verdictStrip(history.runs),
        h("p", { class: "muted small" }, `${ended.filter((run) => run.verdict === "pass").length} of the last ${counted(ended.length, "run")} passed. The newest is on the right.`))),
      trends.length > 0 && section("Trends", h("div", { class: "tiles" }, trends)),
      section("Latest runs", runs.length ? [runTable(runs), h("p", null, h("a", { href: `#/runs?schedule=${encodeURIComponent(name)}` }, "All of its runs"))] : nothing("It has not run yet.")),
    ];
  };
  return living(load, draw, signal);
}

async function failuresPage(query, signal) {
  const { targets } = await ask("v1/choices");
  const row = ({ last, ...each }) => [
    badge(last.severity),
    [h("b", null, each.scenario ?? "Whole run"), muted(` · ${spaced(each.about)}`),
      h("p", { class: "small" }, last.call_id
        ? h("a", { class: "message", href: linksFrom(runLink(each.last_run_id)).callLink(last.call_id, `t=${last.at_ms}`) }, last.message)
        : h("a", { class: "message", href: runLink(each.last_run_id) }, last.message))],
    each.target, each.runs, moment(each.first_seen), moment(each.last_seen),
  ];
  const draw = ({ failures }) => (failures.length
    ? table(["Kind", "Scenario and metric", "Target", "Runs#", "First seen", "Last seen"], failures.map(row))
    : nothing("No run has failed in this time."));
  return h("div", { class: "stack" },
    titled("Failures",
      chooser("Target", [["", "any"], ...Object.keys(targets)], query.get("target") ?? "", filterBy("failures", query, "target")),
      chooser("Seen in", [["1", "a day"], ["7", "a week"], ["30", "30 days"], ["36500", "all time"]], query.get("days") ?? "30", filterBy("failures", query, "days"))),
    await living(() => ask(`v1/failures?${query}`), draw, signal));
}

async function rulingsPage() {
  const rulings = [];
  for (let page = { next: "" }; page.next !== null; rulings.push(...page.rulings)) {
    page = await ask(`v1/rulings?limit=500${page.next && `&cursor=${page.next}`}`);
  }
  const row = (each) => [
    rulingTag(each),
    [h("a", { class: "message", href: linksFrom(runLink(each.run_id)).callLink(each.call_id, `finding=${each.finding}`) }, each.machine.message),
      h("p", { class: "muted small" }, each.note)],
    each.scenario, each.by, moment(each.ruled_at),
  ];
  return h("div", { class: "stack" },
    titled("Rulings", rulings.length > 0 && button("Export", () => download("rulings.json", { rulings }))),
    rulings.length
      ? firstOf("rulings", rulings, 50, (some) => table(["Ruling", "Finding and note", "Scenario", "By", "When"], some.map(row)))
      : nothing("Nobody has reviewed a finding yet. Open a call, and choose Review."));
}
