// What the dashboard's forms share.

const field = (label, control) => h("label", { class: "field" }, h("span", null, label), control);
const checkbox = (name, value, words, checked) => h("label", null, h("input", { type: "checkbox", name, value, checked }), " ", words);

/** `act` gets the form's data, and may return what to show below it. */
function form(attributes, action, act, ...fields) {
  const [submit, outcome] = [h("button", { class: "primary" }, action), h("div", { role: "status" })];
  submit.addEventListener("click", (event) => event.detail > 1 && event.preventDefault());
  async function onsubmit(event) {
    event.preventDefault();
    if (isBusy(submit)) return;
    await whileBusy(submit, async () => {
      put(outcome, muted("Working…"));
      try {
        put(outcome, await act(new FormData(element)));
      } catch (error) {
        put(outcome, notice("fail", inTheFormsWords(error, element)));
      }
    });
  }
  const element = h("form", { class: "card", ...attributes, onsubmit }, fields, submit, outcome);
  return element;
}

/** The service names a field as its API does. A control of that name, or with that `data-field`, has the form's word. */
function inTheFormsWords(error, element) {
  const controls = [...element.querySelectorAll("[name], [data-field]")];
  const controlFor = (name) => controls.find((each) => (each.dataset.field ?? each.name) === name);
  const lines = (error.errors ?? []).map(({ field: path, detail }) => {
    const [, name, key] = path.match(/^([^.[]*)(?:\.(.*))?/);
    const own = controlFor(path);
    const label = (own ?? controlFor(name))?.closest(".field, fieldset")?.firstChild.textContent.split(",")[0];
    return [`${path}: ${detail}`, label && `${[label, !own && key].filter(Boolean).join(", ")}: ${detail}`];
  });
  // The message has a line for each problem. One that also names a file's line is about that file, and not about the form.
  return lines.reduce((text, [theirs, ours]) => (ours ? text.replace(`\n${theirs}`, () => `\n${ours}`) : text), `\n${error.message}`).slice(1);
}

const linesOf = (text) => text.split("\n").map((line) => line.trim()).filter(Boolean);

function variablesIn(text) {
  return Object.fromEntries(linesOf(text).map((line) => {
    const at = line.indexOf("=");
    if (at < 1) throw new Error(`"${line}" has no value. Write it like day=Friday.`);
    return [line.slice(0, at).trim(), line.slice(at + 1)];
  }));
}
