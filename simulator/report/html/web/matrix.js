// A scenario's matrix as a heat map of its clean calls.

function heatMap(scenario, allCalls, callLink) {
  const matrix = scenario.terms.matrix;
  const dimensions = Object.keys(matrix).filter((name) => matrix[name].length > 1);
  const calls = allCalls.filter((call) => call.scenario === scenario.name);
  if (!dimensions.length || !calls.length) return null;
  let [down, across] = dimensions.length > 1 ? dimensions : [null, dimensions[0]];
  const grid = h("div", { class: "scrolls" });

  function cell(own = []) {
    const measured = own.filter((call) => call.counted || call.verdict === "fail");
    const troubled = measured.filter((call) => call.verdict === "fail" || call.misses);
    if (!own.length) return h("td");
    const words = measured.length ? `${measured.length - troubled.length}/${measured.length}` : "–";
    const title = `${measured.length - troubled.length} clean of ${measured.length} measured, of ${counted(own.length, "call")}`;
    const kind = !measured.length ? "unmeasured" : troubled.length ? "hot" : "clean";
    const style = { "--heat": `${18 + (37 * troubled.length) / (measured.length || 1)}%` };
    return h("td", null, h("a", { class: kind, style, title, "aria-label": title, href: callLink((troubled[0] ?? own[0]).id) }, words));
  }

  function draw() {
    const keyOf = (row, column) => JSON.stringify([row, column]);
    const cells = new Map();
    for (const call of calls) {
      const key = keyOf(down ? call.params[down] : "", call.params[across]);
      if (!cells.has(key)) cells.set(key, []);
      cells.get(key).push(call);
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
      muted("Calls with no finding against the agent, of those measured")),
    dimensions.length > 2 && h("div", { class: "controls" },
      chooser("Rows", dimensions, down, (name) => draw((down = name))),
      chooser("Columns", dimensions, across, (name) => draw((across = name)))),
    grid);
}
