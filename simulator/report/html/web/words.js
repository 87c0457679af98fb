// How figures are written.

function duration(ms) {
  if (ms == null) return "never";
  return Math.abs(ms) < 999.5 ? `${Math.round(ms)} ms` : `${Number((ms / 1000).toFixed(2))} s`;
}

function clock(ms, digits = 1) {
  const rounded = Number((Math.abs(ms) / 1000).toFixed(digits));
  const seconds = (rounded % 60).toFixed(digits).padStart(digits ? digits + 3 : 2, "0");
  return `${ms < 0 && rounded ? "−" : ""}${Math.floor(rounded / 60)}:${seconds}`;
}

/** One miss in a thousand must not read as 100%. */
function percent(share) {
  const whole = Math.round(share * 100);
  return whole === 100 && share < 1 ? ">99%" : whole === 0 && share > 0 ? "<1%" : `${whole}%`;
}

const figure = (value, unit) => (unit === "ms" || value == null ? duration(value) : String(Number(value.toFixed(2))));
const withUnit = (value, unit) => (unit === "rate" ? percent(value) : unit === "ms" || value == null ? duration(value) : `${figure(value)} ${unit}`);
const outOf = (share, count) => `${Math.round(share * count).toLocaleString("en")} of ${count.toLocaleString("en")}`;
const counted = (count, noun) => `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;
const spaced = (name) => name.replace(/_ms$/, "").replaceAll("_", " ");
const shortened = (text, most) => (text.length > most ? `${text.slice(0, most).toWellFormed()}…` : text);
const sentence = (text) => text[0].toUpperCase() + text.slice(1);
const paramsOf = (params) => Object.entries(params).map(([name, value]) => `${name}: ${value}`).join(", ");
const callNumber = (id) => `call ${id.slice(id.lastIndexOf("-") + 1)}`;
const moment = (iso) => h("time", { datetime: iso, title: iso },
  new Date(iso).toLocaleString(undefined, { dateStyle: "medium", timeStyle: "short" }));
const VERDICTS = ["fail", "error", "inconclusive", "pass"];
const CALL_STATUSES = ["fail", "broke_threshold", "worse_than_baseline", "error", "inconclusive", "pass"];
const STATUS_WORDS = { broke_threshold: "broke a threshold", worse_than_baseline: "worse than baseline" };
const failsTheRun = (status) => CALL_STATUSES.indexOf(status) < CALL_STATUSES.indexOf("error");
