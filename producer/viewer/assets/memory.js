
// Remembers what the reader did to a page, and does it again after a reload or in a new tab: the folds, each table's
// order, filter and page, the focus and the place. It is kept in the browser, so a restart of the viewer loses none.

const MEMORY = "proofmill-places";
const REMEMBERED_MS = 24 * 3600 * 1000;
const READ_AT = 0.2; // How far down the window a reader's eye is.

// What makes a node the same one in two answers of the server, or in two visits.
function identity(node) {
  if (node.id) return `#${node.id}`;
  const name = node.matches?.("details, tr") ? node.firstElementChild?.textContent.trim().slice(0, 12) : "";
  return `${node.nodeName} ${node.classList?.[0] ?? ""} ${name}`;
}

const namesakes = (parent, name) => [...(parent?.children ?? [])].filter((child) => identity(child) === name);

// The way to an element from the nearest id above it.
function pathOf(element) {
  if (element.id || element === document.body) return [element.id];
  const name = identity(element);
  return [...pathOf(element.parentNode), [name, namesakes(element.parentNode, name).indexOf(element)]];
}

const atPath = ([id, ...steps]) =>
  steps.reduce((parent, [name, at]) => namesakes(parent, name)[at], id ? document.getElementById(id) : document.body);

// What the reader is looking at and all that holds it, smallest first, each with its height in the window.
function inView() {
  const reaches = (child) => child.checkVisibility() && child.getBoundingClientRect().bottom > innerHeight * READ_AT;
  const marks = [];
  for (let mark = document.querySelector("main"); scrollY > 0 && mark && !mark.matches("svg, [data-tex]"); mark = [...mark.children].find(reaches)) {
    marks.unshift([mark, mark.getBoundingClientRect().top]);
  }
  return marks;
}

function scrollBack(marks) {
  const [mark, top] = marks.find(([each]) => each?.isConnected && each.getClientRects().length) ?? [];
  if (mark) scrollBy(0, mark.getBoundingClientRect().top - top);
}

// A browser may refuse its storage, and the page must work without.
function memories() {
  try {
    return Object.entries(JSON.parse(localStorage[MEMORY])).filter(([, memory]) => memory.time > Date.now() - REMEMBERED_MS);
  } catch {
    return [];
  }
}

const awaitsFindings = (page = document) => page.querySelector('#now:has(#behind) ~ #findings[data-version=""]');
// What is still to be done again, whether the reader has taken over meanwhile, and the folds that they have toggled.
let toRestore = new Map(memories()).get(location.pathname), tookOver = false;
const toggled = new Set();

function remember() {
  if (toRestore || document.querySelector("#error")) return;
  const folds = [...new Set([...toggled, ...document.querySelectorAll("details[open]")])].filter((each) => each.isConnected);
  const memory = {
    time: Date.now(),
    place: place(),
    folds: folds.map((each) => [pathOf(each), each.open]),
    tables: ownTables(document).map((table) =>
      [pathOf(table), sorting(table), table.pages?.controls.map((each) => each.value), table.pages?.start()]),
    focus: pathOf(document.activeElement),
    marks: inView().map(([mark, top]) => [pathOf(mark), top]),
    panel: dialog.scrollTop,
  };
  try {
    localStorage[MEMORY] = JSON.stringify(Object.fromEntries([...memories(), [location.pathname, memory]]));
  } catch {}
}

function restoreTable([path, sort, values, start]) {
  const table = atPath(path), th = sort && table?.tHead.rows[0].cells[sort[0]];
  if (th) th.ariaSort = sort[1] > 0 ? "ascending" : "descending";
  if (!table?.pages || !values) return th && sortRows(table);
  table.pages.controls.forEach((control, at) => (control.value = values[at]));
  return table.pages.show(start);
}

// Runs when the page has loaded, or else when its findings have come.
async function comeBack() {
  const memory = toRestore;
  if (!memory || awaitsFindings() || document.querySelector("#error")) return;
  await Promise.allSettled([calls, panelShown, document.fonts.ready, ...[...grids.values()].map((grid) => grid.contents)]);
  const here = !place() || place() === memory.place; // An address of some other place leads there.
  for (const [path, open] of memory.folds) {
    const fold = atPath(path);
    if (!fold || (!here && fold.open) || (tookOver && toggled.has(fold))) continue;
    fold.open = open;
    toggled.add(fold);
  }
  await Promise.allSettled(memory.tables.map(restoreTable));
  fit();
  if (!tookOver && !here) document.getElementById(place())?.scrollIntoView();
  if (!tookOver && here) {
    scrollBack(memory.marks.map(([path, top]) => [atPath(path), top]));
    dialog.scrollTop = memory.panel;
    atPath(memory.focus)?.focus({ preventScroll: true });
  }
  toRestore = null;
}

addEventListener("click", (event) => event.target.closest("summary") && toggled.add(event.target.closest("details")));
for (const use of ["wheel", "keydown", "pointerdown"]) addEventListener(use, () => (tookOver = true), { passive: true });
addEventListener("load", comeBack);
addEventListener("pagehide", remember);
addEventListener("blur", remember);
document.addEventListener("visibilitychange", () => document.hidden && remember());
