// Elements are built, never parsed, so text stays text whoever wrote it.

const SVG = "http://www.w3.org/2000/svg";

function fill(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes ?? {})) {
    if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else if (name === "style") for (const pair of Object.entries(value)) element.style.setProperty(...pair);
    else if (value !== false && value != null) element.setAttribute(name, value === true ? "" : value);
  }
  element.append(...present(children));
  return element;
}

// A bidi control would reorder the words after it, and those may be ours.
const inOrder = (child) => (typeof child === "string" ? child.replace(/[\u202a-\u202e\u2066-\u2069]/g, "\ufffd") : child);
const present = (children) => children.flat(Infinity).filter((child) => child != null && child !== false).map(inOrder);
const h = (tag, attributes, ...children) => fill(document.createElement(tag), attributes, children);
const svg = (tag, attributes, ...children) => fill(document.createElementNS(SVG, tag), attributes, children);
const put = (parent, ...children) => parent.replaceChildren(...present(children));
const embedded = (id) => JSON.parse(document.getElementById(id)?.textContent ?? "null");

const badge = (state) => h("span", { class: `badge ${state}` }, STATUS_WORDS[state] ?? state);
const muted = (...children) => h("span", { class: "muted" }, children);
const section = (title, ...children) => h("section", null, h("h2", null, title), children);
const notice = (kind, text) => h("p", { class: `notice ${kind}`, role: kind === "fail" ? "alert" : null }, text);
const button = (label, onclick, attributes) => h("button", { type: "button", onclick, ...attributes }, label);
const factList = (facts) => h("dl", { class: "facts" }, facts.map(([name, value]) => h("div", null, h("dt", null, name), h("dd", null, value))));

const textRuler = document.createElement("canvas").getContext("2d");

/** In pixels, in the page's font. */
function textWidth(text, pixels, weight = 400) {
  textRuler.family ??= getComputedStyle(document.documentElement).fontFamily;
  textRuler.font = `${weight} ${pixels}px ${textRuler.family}`;
  return textRuler.measureText(text).width;
}

/** A heading that ends in # is of numbers. On a phone, each cell shows its heading. */
function table(headings, rows, kind = "stacks") {
  const names = headings.map((heading) => heading.replace(/#$/, ""));
  const classOf = (index) => (headings[index].endsWith("#") ? "number" : null);
  const cells = (row) => row.map((cell, at) => h("td", { class: classOf(at), "data-label": names[at] }, cell));
  return h("div", { class: "card scrolls" },
    h("table", { class: kind },
      h("thead", null, h("tr", null, names.map((name, at) => h("th", { scope: "col", class: classOf(at) }, name)))),
      h("tbody", null, rows.map((row) => h("tr", null, cells(row))))));
}

/** Each option is a value, or a value and its words. */
function chooser(label, options, current, onchange) {
  const option = (each) => {
    const [value, words] = Array.isArray(each) ? each : [each, each];
    return h("option", { value, selected: value === current }, words);
  };
  const select = h("select", { onchange: (event) => onchange(event.target.value) }, options.map(option));
  return h("label", { class: "field" }, h("span", null, label), select);
}

function folded(title, ...children) {
  return h("details", { open: remembered.get(title), ontoggle: (event) => remembered.set(title, event.target.open) }, h("summary", null, title), children);
}

/** Returns whether the focus was in the box, and is now on the like of what had it. */
function putKeepingFocus(box, ...children) {
  const nameOf = (each) => `${each.tagName} ${each.getAttribute("href") ?? each.closest("label")?.firstChild.textContent ?? each.textContent}`;
  const had = box.contains(document.activeElement) && document.activeElement;
  put(box, children);
  const heir = had && [...box.querySelectorAll(had.tagName)].find((each) => nameOf(each) === nameOf(had));
  if (!heir) return false;
  heir.focus({ preventScroll: true });
  if (had.selectionStart != null) heir.setSelectionRange(had.selectionStart, had.selectionEnd);
  return true;
}

/** Shows the first few, and more on request. The name is its own on the page. */
function firstOf(name, items, few, draw) {
  const box = h("div");
  const show = (count) => {
    const more = () => {
      remembered.set(name, count + Math.max(few, 20));
      show(remembered.get(name));
      (box.querySelector(":scope > .more") ?? [...box.querySelectorAll("a")].at(-1))?.focus({ preventScroll: true });
    };
    const left = items.length - count;
    put(box, draw(items.slice(0, count)), left > 0 && button(`Show more (${left})`, more, { class: "more" }));
  };
  show(remembered.get(name) ?? few);
  return box;
}

function download(name, value) {
  const url = URL.createObjectURL(new Blob([JSON.stringify(value, null, 2)], { type: "application/json" }));
  h("a", { href: url, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(url), 60_000);
}

/** Returns whether it could be kept. Some browsers give a page on disk no storage. */
function keep(key, value, storage = "localStorage") {
  try {
    window[storage].setItem(`ringtest ${key}`, JSON.stringify(value));
    return true;
  } catch {
    return false;
  }
}

function kept(key, storage = "localStorage") {
  try {
    return JSON.parse(window[storage].getItem(`ringtest ${key}`));
  } catch {
    return null;
  }
}

function topBar(home, ...links) {
  const root = document.documentElement;
  if (kept("theme")) root.dataset.theme = kept("theme");
  const flip = () => {
    const isDark = (root.dataset.theme ?? (matchMedia("(prefers-color-scheme: dark)").matches && "dark")) === "dark";
    keep("theme", (root.dataset.theme = isDark ? "light" : "dark"));
  };
  const mark = svg("svg", { viewBox: "0 0 16 16", "aria-hidden": "true" }, svg("path", { d: "M2 6v4M6 2v12M10 4v8M14 7v2" }));
  put(document.getElementById("top"),
    h("a", { class: "brand", href: home }, mark, "ringtest"),
    h("nav", { "aria-label": "Pages" }, links),
    button("◐", flip, { class: "quiet", "aria-label": "Switch between light and dark", title: "Light or dark" }));
}
