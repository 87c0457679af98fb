// Buttons that change something on the service.

const actionsShown = new Map();
addEventListener("hashchange", () => actionsShown.clear());

/**
 * A button that waits for `act`, shows what that returns or why it failed, and can then be pressed again.
 * While it is on the page, the same `key` gives the same element, so that a redraw keeps its message.
 */
function actionButton(label, act, key = null, attributes = null) {
  if (actionsShown.get(key)?.isConnected) return actionsShown.get(key);
  const outcome = h("span", { role: "status" });
  async function onclick(event) {
    if (event.detail > 1 || isBusy(control)) return; // the first half of a double click may have been answered already
    await whileBusy(control, async () => {
      put(outcome);
      try {
        put(outcome, muted(await act()));
      } catch (error) {
        put(outcome, h("span", { class: "fail", role: "alert" }, error.message));
      }
    });
  }
  const control = button(label, onclick, attributes);
  const element = h("span", { class: "action" }, control, outcome);
  if (key) actionsShown.set(key, element);
  return element;
}

// Not `disabled`, which would drop the focus.
const isBusy = (control) => control.getAttribute("aria-disabled") === "true";

/** If the work leads to another page, the control stays busy, since it is still shown while that page loads. */
async function whileBusy(control, work) {
  const pageShown = () => location.hash.split("?")[0];
  const page = pageShown();
  control.setAttribute("aria-disabled", "true");
  await work();
  if (pageShown() === page) control.removeAttribute("aria-disabled");
}

function cancelButton(id) {
  return actionButton("Cancel the run", () => ask(`${runUrl(id)}/cancel`, "POST").then(() => "Cancelling…"), `cancel ${id}`);
}

function pauseButton({ name, paused }) {
  const flip = () => ask(scheduleUrl(name), "PATCH", { paused: !paused }).then(() => (paused ? "Resumed." : "Paused."));
  return actionButton(paused ? "Resume" : "Pause", flip, `${paused ? "resume" : "pause"} ${name}`);
}
