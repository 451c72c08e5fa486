// Draws the report from the JSON that mod.rs puts in the page. Text enters the page only as text nodes.

/**
 * @typedef {object} Cell
 * @property {string} target
 * @property {string} label
 * @property {boolean} good
 * @property {string} verdict
 * @property {string} tally
 * @property {[string, string][]} about What the probe found, by name.
 *
 * @typedef {object} Detail Each number is a place in `texts`, where 0 is the empty text.
 * @property {number} reason
 * @property {number} output
 * @property {number} rerun
 * @property {[number, number][]} facts
 * @property {number[]} differences
 *
 * @typedef {object} Test
 * @property {number} binary A place in `texts`.
 * @property {string} name
 * @property {string} states A key of `STATES` for each cell. A capital letter makes the run fail.
 * @property {number[]} [details] A place in `details` for each cell.
 * @property {number[]} [times] Its milliseconds in each cell.
 * @property {{causes: string[], text: string, lines: number[]}} [why] The lines are places among the texts.
 *
 * @typedef {object} Report
 * @property {boolean} good
 * @property {string} verdict
 * @property {string} summary
 * @property {{bad: boolean, title: string, text: string}[]} notices
 * @property {Cell[]} cells
 * @property {Test[]} tests
 * @property {Detail[]} details
 * @property {string[]} texts
 *
 * @typedef {{target: string, columns: number[]}} Group The adjacent cells of one target.
 */

/** @type {Record<string, {style: string, word: string, mark: string}>} */
const STATES = {
  p: { style: "pass", word: "pass", mark: "" },
  F: { style: "fail", word: "fail", mark: "F" },
  C: { style: "crash", word: "crash", mark: "C" },
  T: { style: "timeout", word: "timeout", mark: "T" },
  U: { style: "unstable", word: "unstable", mark: "U" },
  D: { style: "differs", word: "differs from snapshot", mark: "D" },
  x: { style: "expected", word: "expected failure", mark: "x" },
  s: { style: "skip", word: "skip", mark: "s" },
  "-": { style: "absent", word: "no result", mark: "·" },
};
const FAILING = /[A-Z]/;
const ROW_HEIGHT = 22;
/** How many rows are drawn beyond each edge of the view. */
const SPARE_ROWS = 10;
const FACTS_AT_ONCE = 300;

/** @param {string} id */
const part = (id) => /** @type {HTMLElement} */ (document.getElementById(id));
/** @param {string} id */
const filter = (id) => /** @type {HTMLInputElement} */ (part(id)).value;

/** @type {Report} */
const report = JSON.parse(part("data").textContent ?? "");
const { cells, texts } = report;
const binaries = new Set(report.tests.map((test) => test.binary));

/** What is on show. */
const shown = {
  view: "tests",
  /** @type {Group[]} */
  groups: [],
  /** @type {number[]} */
  columns: [],
  /** @type {Test[]} */
  tests: [],
  /** The selected row and column. */
  row: 0,
  column: 0,
};

/**
 * @param {string} tag
 * @param {string} style
 * @param {(Node | string)[]} children
 */
function make(tag, style, ...children) {
  const element = document.createElement(tag);
  element.className = style;
  element.append(...children);
  return element;
}

/**
 * @param {string} label
 * @param {(button: HTMLElement) => void} action
 */
function button(label, action) {
  const element = make("button", "", label);
  element.addEventListener("click", () => action(element));
  return element;
}

/** @param {string} state */
const square = (state) => make("i", STATES[state].style, STATES[state].mark);
/** @param {number} column */
const title = (column) => `${cells[column].target} ${cells[column].label}`;
/** @param {Test} test */
const causes = (test) => (test.why?.causes ?? []).map((cause) => make("span", "cause", cause));
/**
 * @param {Test} test
 * @param {number} column
 */
const detail = (test, column) => report.details[test.details?.[column] ?? 0];
/** @param {number} [milliseconds] */
const seconds = (milliseconds) => (milliseconds ? `${(milliseconds / 1000).toFixed(2)} s` : "");
/**
 * A test's longest time in the cells on show.
 * @param {Test} test
 */
const longest = (test) => (test.times ? Math.max(...shown.columns.map((column) => test.times?.[column] ?? 0)) : 0);

/**
 * @param {string} style
 * @param {string[]} titles
 * @param {(Node | string)[][]} rows
 */
function table(style, titles, rows) {
  const head = make("thead", "", make("tr", "", ...titles.map((text) => make("th", "", text))));
  const body = make("tbody", "");
  for (const row of rows) body.append(make("tr", "", ...row.map((content) => make("td", "", content))));
  return make("table", style, head, body);
}

// ---- Facts

/**
 * The names of a test's facts in the cells on show, as places in `texts`.
 * @param {Test} test
 */
function factNames(test) {
  if (!test.details) return [];
  return [...new Set(shown.columns.flatMap((column) => detail(test, column).facts.map(([name]) => name)))];
}

/**
 * @param {Test} test
 * @param {number} name
 * @param {number} column
 */
const factValue = (test, name, column) => detail(test, column).facts.find((fact) => fact[0] === name)?.[1];

/**
 * A fact on one target: each value once, with its cells unless it holds in all.
 * @param {Test} test
 * @param {number} name
 * @param {Group} group
 */
function factEntry(test, name, group) {
  const entry = make("div", "");
  for (const value of new Set(group.columns.map((column) => factValue(test, name, column)))) {
    if (value === undefined) continue;
    const columns = group.columns.filter((column) => factValue(test, name, column) === value);
    const labels = columns.map((column) => cells[column].label).join(", ");
    entry.append(
      make("code", "", texts[value]),
      make("small", "", columns.length < group.columns.length ? labels : ""),
    );
  }
  return entry;
}

/** @param {{test: Test, name: number}[]} facts */
function factTable(facts) {
  const rows = facts.map(({ test, name }) => [
    make("div", "", make("b", "", texts[name]), make("small", "", test.name)),
    ...shown.groups.map((group) => factEntry(test, name, group)),
  ]);
  return table("facts", ["Fact", ...shown.groups.map((group) => group.target)], rows);
}

/** @param {Test} test */
const factsOf = (test) => factNames(test).map((name) => ({ test, name }));

/** @param {number} most */
function drawFacts(most) {
  const facts = shown.tests.flatMap(factsOf);
  part("count").textContent = `${facts.length} facts`;
  part("sheet").replaceChildren(factTable(facts.slice(0, most)));
  if (facts.length > most) part("sheet").append(button("Show more", () => drawFacts(most + FACTS_AT_ONCE)));
}

// ---- Cells

function drawCells() {
  const chosen = shown.columns.map((column) => cells[column]);
  const names = [...new Set(chosen.flatMap((cell) => cell.about.map(([name]) => name)))];
  const rows = chosen.map((cell) => [
    cell.target,
    cell.label,
    make("b", cell.good ? "good" : "bad", cell.verdict),
    cell.tally,
    ...names.map((name) => cell.about.find((pair) => pair[0] === name)?.[1] ?? ""),
  ]);
  part("count").textContent = `${chosen.length} of ${cells.length} cells`;
  part("sheet").replaceChildren(table("", ["target", "cell", "result", "tests", ...names], rows));
}

// ---- The matrix

/**
 * The width of each target's columns, which its name may decide.
 * @type {string[]}
 */
let widths = [];

function drawHead() {
  const targets = shown.groups.map((group) => {
    const labels = group.columns.map((column) => {
      const label = make("span", cells[column].good ? "faint" : "", cells[column].label);
      label.title = `${title(column)}: ${cells[column].tally}`;
      return label;
    });
    return make("div", "target", make("b", "", group.target), make("div", "labels", ...labels));
  });
  part("head").replaceChildren(make("div", "name"), ...targets, make("div", "time", "time"), make("div", "causes"));
  widths = targets.map((target) => `${target.getBoundingClientRect().width}px`);
}

/**
 * @param {Test} test
 * @param {number} row
 */
function drawRow(test, row) {
  const name = make("div", "name", test.name);
  if (binaries.size > 1) name.append(" ", make("span", "faint", texts[test.binary]));
  name.title = `${texts[test.binary]} ${test.name}`;
  const groups = shown.groups.map((group, place) => {
    const squares = make("div", "squares");
    squares.style.width = widths[place];
    for (const column of group.columns) {
      const one = square(test.states[column]);
      one.title = `${title(column)}: ${STATES[test.states[column]].word}`;
      one.dataset.column = String(column);
      one.classList.toggle("chosen", row === shown.row && column === shown.column);
      squares.append(one);
    }
    return squares;
  });
  const line = make("div", row === shown.row ? "row chosen" : "row", name, ...groups);
  line.append(make("div", "time", seconds(longest(test))), make("div", "causes", ...causes(test)));
  line.dataset.row = String(row);
  return line;
}

/** Draws the rows in view, so that the work does not grow with the number of tests. */
function drawRows() {
  const { scrollTop, clientHeight } = part("matrix");
  const first = Math.max(0, Math.floor(scrollTop / ROW_HEIGHT) - SPARE_ROWS);
  const tests = shown.tests.slice(first, first + Math.ceil(clientHeight / ROW_HEIGHT) + 2 * SPARE_ROWS);
  part("rows").style.paddingTop = `${first * ROW_HEIGHT}px`;
  part("rows").replaceChildren(...tests.map((test, offset) => drawRow(test, first + offset)));
}

/** @param {string} command */
function rerunLine(command) {
  const text = make("pre", "", command);
  const copy = button("Copy", async (self) => {
    getSelection()?.selectAllChildren(text);
    // Where the clipboard is refused, the command stays selected.
    await navigator.clipboard?.writeText(command).then(
      () => self.replaceChildren("Copied"),
      () => self.replaceChildren("Selected"),
    );
  });
  return make("div", "rerun", text, copy);
}

function drawDetail() {
  const test = shown.tests[shown.row];
  const pane = part("detail");
  if (!test) return pane.replaceChildren(make("p", "faint", "No test matches."));
  pane.replaceChildren(make("h2", "", test.name, " ", make("span", "faint", texts[test.binary])));
  if (test.why) pane.append(make("p", "why", ...causes(test), `It ${test.why.text}.`));
  for (const line of test.why?.lines ?? []) pane.append(make("p", "faint", texts[line]));
  const state = test.states[shown.column];
  const { reason, output, rerun, differences } = detail(test, shown.column);
  const words = [reason, ...differences].filter(Boolean).map((text) => `; ${texts[text]}`);
  const word = make("b", FAILING.test(state) ? "bad" : "", STATES[state].word);
  const time = seconds(test.times?.[shown.column]);
  pane.append(make("p", "", `${title(shown.column)}: `, word, time && ` after ${time}`, ...words));
  if (rerun) pane.append(rerunLine(texts[rerun]));
  if (output) pane.append(make("pre", "output", texts[output].trimEnd()));
  if (factNames(test).length > 0) pane.append(factTable(factsOf(test)));
}

/**
 * Selects a test, in a given cell or else in the one that has the most to say.
 * @param {number} row
 * @param {number} [column]
 */
function select(row, column) {
  shown.row = Math.max(0, Math.min(row, shown.tests.length - 1));
  const states = shown.tests[shown.row]?.states ?? "";
  const telling = [FAILING, /x/, /s/, /p/].map((kind) => shown.columns.find((at) => kind.test(states[at])));
  shown.column = column ?? telling.find((at) => at !== undefined) ?? shown.columns[0];
  drawRows();
  drawDetail();
}

/** @param {KeyboardEvent} event */
function move(event) {
  const down = { ArrowUp: -1, ArrowDown: 1 }[event.key];
  const right = { ArrowLeft: -1, ArrowRight: 1 }[event.key];
  if (!down && !right) return;
  event.preventDefault();
  const beside = shown.columns[shown.columns.indexOf(shown.column) + (right ?? 0)] ?? shown.column;
  select(shown.row + (down ?? 0), right ? beside : undefined);
  const matrix = part("matrix");
  const top = shown.row * ROW_HEIGHT;
  const lowest = top + ROW_HEIGHT + part("head").offsetHeight - matrix.clientHeight;
  matrix.scrollTop = Math.min(top, Math.max(matrix.scrollTop, lowest));
}

/** @param {MouseEvent} event */
function pick(event) {
  const hit = /** @type {HTMLElement} */ (event.target);
  const row = /** @type {HTMLElement | null} */ (hit.closest(".row"))?.dataset.row;
  if (row) select(Number(row), hit.dataset.column ? Number(hit.dataset.column) : undefined);
}

// ---- Filters

/** @type {Record<string, (states: string, test: Test) => boolean>} */
const KINDS = {
  all: () => true,
  failing: (states) => FAILING.test(states),
  expected: (states) => states.includes("x"),
  skipped: (states) => states.includes("s"),
  differing: (states, test) =>
    new Set(states.replaceAll("-", "")).size > 1 ||
    factNames(test).some((name) => new Set(shown.columns.map((column) => factValue(test, name, column))).size > 1),
};

function chooseColumns() {
  shown.columns = [...cells.keys()].filter((column) => ["", cells[column].target].includes(filter("target")));
  shown.groups = [];
  for (const column of shown.columns) {
    const last = shown.groups.at(-1);
    if (last?.target === cells[column].target) last.columns.push(column);
    else shown.groups.push({ target: cells[column].target, columns: [column] });
  }
}

/** Keeps the tests that the filters take: failures first, then expected failures, then the rest; or by time. */
function chooseTests() {
  const words = filter("search").toLowerCase().split(/\s+/).filter(Boolean);
  const [binary, isWanted] = [filter("binary"), KINDS[filter("show")]];
  /** @type {Test[][]} */
  const ranks = [[], [], []];
  for (const test of report.tests) {
    const facts = shown.view === "facts" ? factNames(test).map((name) => texts[name]) : [];
    const text = [texts[test.binary], test.name, ...(test.why?.causes ?? []), ...facts].join(" ").toLowerCase();
    if (!words.every((word) => text.includes(word)) || (binary && String(test.binary) !== binary)) continue;
    const states = shown.columns.map((column) => test.states[column]).join("");
    if (!/[^-]/.test(states) || !isWanted(states, test)) continue;
    ranks[FAILING.test(states) ? 0 : states.includes("x") ? 1 : 2].push(test);
  }
  shown.tests = ranks.flat();
  if (filter("order") === "time") {
    const times = new Map(shown.tests.map((test) => [test, longest(test)]));
    shown.tests.sort((a, b) => (times.get(b) ?? 0) - (times.get(a) ?? 0));
  }
}

function draw() {
  chooseColumns();
  chooseTests();
  for (const tab of part("views").querySelectorAll("button")) tab.ariaPressed = String(tab.value === shown.view);
  for (const id of ["matrix", "detail", "legend"]) part(id).hidden = shown.view !== "tests";
  part("sheet").hidden = shown.view === "tests";
  if (shown.view === "facts") return drawFacts(FACTS_AT_ONCE);
  if (shown.view === "cells") return drawCells();
  part("count").textContent = `${shown.tests.length} of ${report.tests.length} tests`;
  part("body").style.height = `${shown.tests.length * ROW_HEIGHT}px`;
  part("matrix").scrollTop = 0;
  drawHead();
  select(0);
}

function start() {
  document.title = `everyarch: ${report.verdict}`;
  part("matrix").style.setProperty("--row", `${ROW_HEIGHT}px`);
  part("verdict").append(report.verdict);
  part("verdict").className = report.good ? "good" : "bad";
  part("summary").append(report.summary);
  for (const notice of report.notices) {
    const heading = make("summary", notice.bad ? "bad" : "faint", notice.title);
    part("notices").append(make("details", "", heading, make("pre", "", notice.text)));
  }
  for (const [state, { word }] of Object.entries(STATES)) {
    const occurs = report.tests.some((test) => test.states.includes(state));
    if (occurs) part("legend").append(make("span", "key", square(state), word));
  }
  for (const binary of binaries) part("binary").append(new Option(texts[binary], String(binary)));
  for (const target of new Set(cells.map((cell) => cell.target))) part("target").append(new Option(target, target));

  for (const tab of part("views").querySelectorAll("button")) {
    tab.addEventListener("click", () => {
      shown.view = tab.value;
      draw();
    });
  }
  part("filters").addEventListener("input", draw);
  part("matrix").addEventListener("scroll", drawRows, { passive: true });
  part("matrix").addEventListener("keydown", move);
  part("rows").addEventListener("click", pick);
  addEventListener("resize", drawRows);
  draw();
}

start();
