// Buttons that change a run or a schedule.

function cancelButton(id) {
  const cancel = (event) => {
    event.target.disabled = true;
    ask(`${runUrl(id)}/cancel`, "POST").catch((error) => event.target.replaceWith(notice("fail", error.message)));
  };
  return button("Cancel the run", cancel);
}

function pauseButton({ name, paused }) {
  const flip = (event) =>
    ask(scheduleUrl(name), "PATCH", { paused: !paused }).catch((error) => event.target.replaceWith(notice("fail", error.message)));
  return button(paused ? "Resume" : "Pause", flip);
}
