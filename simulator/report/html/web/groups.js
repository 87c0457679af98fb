// A run's results by group. A figure that has a miss plays the first one.

function groupsSection({ columns, rows, notes }, source) {
  const cell = ({ words, is_worse: isWorse, is_measured: isMeasured, miss }) => {
    const shown = isWorse ? h("b", { class: "worse-group" }, words) : words;
    if (!isMeasured) return muted(words);
    return miss ? h("a", { href: source.callLink(miss.call, `t=${miss.at_ms}`) }, shown) : shown;
  };
  const row = ({ name, voices, cells }, at) => [at ? name : h("b", null, name), voices, ...cells.map(cell)];
  return section("By group",
    table(columns.map((name, at) => (at ? `${name}#` : name)), rows.map(row), "suite"),
    h("p", { class: "muted small" }, notes.join(" ")));
}
