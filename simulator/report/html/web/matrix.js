// A scenario's matrix as a heat map of its clean calls.

function heatMap(scenario, allCalls, callLink) {
  const matrix = scenario.terms.matrix;
  const dimensions = Object.keys(matrix).filter((name) => matrix[name].length > 1);
  const calls = allCalls.filter((call) => call.scenario === scenario.name);
  if (!dimensions.length || !calls.length) return null;
  const key = `matrix of ${scenario.name}`;
  let [down, across] = remembered.get(key) ?? (dimensions.length > 1 ? dimensions : [null, dimensions[0]]);
  const grid = h("div", { class: "scrolls" });

  function cell(own = []) {
    const measured = own.filter((call) => call.counted || failsTheRun(call.status));
    const troubled = measured.filter((call) => failsTheRun(call.status) || call.misses).sort(worstFirst);
    if (!own.length) return h("td");
    const words = measured.length ? `${measured.length - troubled.length} of ${measured.length}` : "not measured";
    const title = `${measured.length - troubled.length} clean of ${measured.length} measured, of ${counted(own.length, "call")}${troubled[0]?.trouble ? `. ${troubled[0].trouble.title}` : ""}`;
    const kind = !measured.length ? "unmeasured" : troubled.length ? "hot" : "clean";
    const style = { "--heat": `${18 + (37 * troubled.length) / (measured.length || 1)}%` };
    return h("td", null, h("a", { class: kind, style, title, "aria-label": title, href: troubleLink(troubled[0] ?? measured[0] ?? own[0], callLink) }, words));
  }

  function draw() {
    remembered.set(key, [down, across]);
    const keyOf = (row, column) => JSON.stringify([row, column]);
    const cells = new Map();
    for (const call of calls) {
      const place = keyOf(down ? call.params[down] : "", call.params[across]);
      if (!cells.has(place)) cells.set(place, []);
      cells.get(place).push(call);
    }
    const columns = matrix[across].slice(0, 100);
    put(grid, h("table", { class: "heat" },
      h("tr", null, h("th", { scope: "row" }, [down, across].filter(Boolean).join(" \\ ")), columns.map((value) => h("th", { scope: "col" }, value))),
      (down ? matrix[down].slice(0, 100) : [""]).map((row) =>
        h("tr", null, h("th", { scope: "row" }, row), columns.map((column) => cell(cells.get(keyOf(row, column))))))));
  }

  draw();
  return h("figure", { class: "card" },
    h("figcaption", null, h("h3", null, scenario.name),
      muted("Calls in which nothing went wrong, of those measured. A red cell plays what did.")),
    dimensions.length > 2 && h("div", { class: "controls" },
      chooser("Rows", dimensions, down, (name) => draw((down = name))),
      chooser("Columns", dimensions, across, (name) => draw((across = name)))),
    grid);
}
