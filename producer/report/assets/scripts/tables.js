// Tables that sort, fit a phone or a sheet of paper, and take one stop of the Tab key.

const PAGE_ROWS = 25;
const PHONE = matchMedia("screen and (max-width: 46rem)");
const PAPER_WIDTH = 680; // Pixels between the margins of A4.
const SHORT_CELL = 32; // Characters. A longer one takes a whole line of its card.
const NUMBER = /^(?:at most |about |[~<>≤≥≈×] ?)*([-+−]?)\$?(\d[\d,]*\.?\d*(?:e[-+]?\d+)?|\.\d+)(?:\/(\d[\d,]*))?([kM]\b)?/;
const words = new Intl.Collator("en", { numeric: true });

// Numbers by size, then words. `order` is 1 or -1, and leaves what has no value at the end.
function compare(a, b, order) {
  const rank = (value) => (typeof value === "number" ? 0 : /[\p{L}\p{N}]/u.test(value) ? 1 : 2);
  return rank(a) - rank(b) || order * (typeof a === "number" ? a - b : words.compare(a, b));
}

const textOf = (td) => (td?.dataset.value ?? td?.textContent ?? "").trim();

function valueOf(td) {
  const text = textOf(td);
  const [, sign, digits, outOf, unit] = text.match(NUMBER) ?? [];
  if (!digits) return text;
  const size = (digits.replaceAll(",", "") / (outOf?.replaceAll(",", "") || 1)) * ({ k: 1e3, M: 1e6 }[unit] ?? 1);
  return Number.isFinite(size) ? size * (sign && sign !== "+" ? -1 : 1) : text;
}

// The column that the reader sorted by, and 1 or -1; or null.
function sorting(table) {
  const th = table.querySelector("th[aria-sort]");
  return th && [th.cellIndex, th.ariaSort === "ascending" ? 1 : -1];
}

// Cells that begin with the same number, as dates do, are told apart by the rest.
function sortRows(table) {
  const [column, order] = sorting(table), focused = document.activeElement;
  for (const body of table.tBodies) {
    const rows = [...body.rows].map((row) => ({ row, value: valueOf(row.cells[column]), text: textOf(row.cells[column]) }));
    rows.sort((a, b) => compare(a.value, b.value, order) || order * words.compare(a.text, b.text));
    if (rows.some(({ row }, at) => row !== body.rows[at])) body.append(...rows.map(({ row }) => row));
  }
  if (focused !== document.activeElement) focused.focus({ preventScroll: true });
}

// The first click puts the largest numbers first, and words in their alphabet.
function sortBy(th) {
  const table = th.closest("table");
  const numbers = th.matches(".right") || typeof valueOf(table.tBodies[0]?.rows[0]?.cells[th.cellIndex]) === "number";
  const descending = th.ariaSort ? th.ariaSort === "ascending" : numbers;
  table.querySelector("th[aria-sort]")?.removeAttribute("aria-sort");
  th.setAttribute("aria-sort", descending ? "descending" : "ascending");
  (table.resort ?? sortRows)(table);
}

const stops = (root) => [...root.querySelectorAll("button, a")];

// Tab reaches one control in the table, and the arrow keys move from there.
function keepOneStop(table, stop = table.querySelector('[tabindex="0"]') ?? stops(table)[0]) {
  for (const each of stops(table)) each.tabIndex = each === stop ? 0 : -1;
}

function moveByArrow(event) {
  const move = { ArrowLeft: [0, -1], ArrowRight: [0, 1], ArrowUp: [-1, 0], ArrowDown: [1, 0] }[event.key];
  const row = event.target.closest("tr");
  if (!move || !row || event.altKey || event.metaKey) return;
  const next = event.currentTarget.rows[row.rowIndex + move[0]];
  const there = next ? stops(next) : [];
  there[Math.min(stops(row).indexOf(event.target) + move[1], there.length - 1)]?.focus();
  event.preventDefault();
}

function labelCells(table) {
  const names = [...table.tHead.rows[0].cells].map((th) => th.textContent.trim());
  for (const td of table.querySelectorAll(":scope > tbody > tr > td")) {
    td.dataset.label = names[td.cellIndex] ?? "";
    td.classList.toggle("spans", td.textContent.length > SHORT_CELL);
  }
}

const ownTables = (root) => [...root.querySelectorAll("table")].filter((table) => table.tHead && !table.closest(".prose"));

enhancers.push((root) => {
  for (const table of ownTables(root)) {
    for (const th of table.tHead.querySelectorAll("th")) {
      if (th.onclick || !th.textContent.trim()) continue;
      th.append(make("button", {}, ...th.childNodes));
      th.onclick = () => sortBy(th);
    }
    if (sorting(table) && !table.resort) sortRows(table);
    table.onkeydown = moveByArrow;
    keepOneStop(table.resort ? table : table.tHead);
  }
});
addEventListener("focusin", (event) => {
  const table = event.target.closest?.("table");
  if (table?.onkeydown && (table.resort || table.tHead.contains(event.target))) keepOneStop(table.resort ? table : table.tHead, event.target);
});

// On a phone, a table that is too wide becomes a card for each row.
fitters.push((root) => {
  for (const table of ownTables(root).filter((each) => each.parentNode.matches(".scroll"))) {
    const box = table.parentNode;
    if (onPaper || !PHONE.matches) table.classList.remove("stacked");
    else if (box.scrollWidth > box.clientWidth + 2) table.classList.add("stacked");
    if (table.matches(".stacked")) labelCells(table);
  }
});

// On paper, any table that is too wide shrinks.
onPrint((printing) => {
  if (!printing) return;
  const tables = [...document.querySelectorAll("table")];
  document.body.classList.add("measuring");
  const zooms = tables.map((table) => {
    const indent = table.getBoundingClientRect().left - table.closest("main, dialog").firstElementChild.getBoundingClientRect().left;
    return (PAPER_WIDTH - Math.min(Math.max(indent, 0), PAPER_WIDTH / 4)) / table.offsetWidth;
  });
  document.body.classList.remove("measuring");
  tables.forEach((table, at) => table.style.setProperty("--paper-zoom", Math.min(1, zooms[at])));
});

// Fills the section's table a page at a time, and returns a function that does so again.
// `find({words, choice, sort, start, limit})` gives {total, rows} or its promise, and `draw` makes a row's element.
function browse(section, find, draw) {
  const [input, select] = section.querySelectorAll("input, select");
  const table = section.querySelector("table");
  const status = make("span", { className: "soft", role: "status" });
  const turn = async (by) => {
    await show(start + by);
    if (table.getBoundingClientRect().top < 0) section.scrollIntoView();
    table.querySelector("tbody :is(a, button)")?.focus({ preventScroll: true });
  };
  const back = make("button", { onclick: () => turn(-PAGE_ROWS) }, "Previous");
  const next = make("button", { onclick: () => turn(PAGE_ROWS) }, "Next");
  let start = 0, asked = 0, drawn;

  function fill({ total, rows }) {
    const range = `${count(start + 1)}–${count(start + rows.length)} of ${count(total)}`;
    status.textContent = rows.length ? range : "Nothing matches";
    status.dataset.filter = [input.value, select.value && select.selectedOptions[0].text].filter(Boolean).join(", ");
    back.disabled = start === 0;
    next.disabled = start + rows.length >= total;
    if (rows.length === drawn?.length && rows.every((row, at) => row === drawn[at])) return;
    const row = document.activeElement.closest("tbody tr"), at = row ? stops(row).indexOf(document.activeElement) : -1;
    const [focused, index] = [table.contains(row) && stops(row)[0].href, row?.sectionRowIndex];
    const now = (drawn = rows).map(draw);
    table.tBodies[0].replaceChildren(...now);
    // The focus stays with its row, or else at its height.
    const heir = focused && (now.find((each) => stops(each)[0].href === focused) ?? now[index] ?? now.at(-1));
    if (heir) stops(heir)[at]?.focus({ preventScroll: true });
    enhance(section);
  }
  function show(from = start, limit = PAGE_ROWS) {
    const turn = ++asked;
    const query = { words: input.value.toLowerCase().split(/\s+/).filter(Boolean), choice: select.value };
    const found = find({ ...query, sort: sorting(table), start: (start = from), limit });
    return found.then ? found.then((page) => turn === asked && fill(page)) : fill(found);
  }
  table.pages = { show, start: () => start, controls: [input, select] };
  input.oninput = select.onchange = table.resort = () => show(0);
  section.append(make("div", { className: "controls pager" }, back, next, status));
  show();
  return show;
}

// A `find` for rows that the page holds. `text` is what the words are looked for in, and `key` a column's value.
function finder(all, { text, chosen, key }) {
  return ({ words, choice, sort, start, limit }) => {
    const has = (written) => words.every((word) => written.includes(word));
    const rows = all.filter((row) => (!choice || chosen(row, choice)) && (!words.length || has(text(row).toLowerCase())));
    if (sort) rows.sort((a, b) => compare(key(a, sort[0]), key(b, sort[0]), sort[1]));
    return { total: rows.length, rows: rows.slice(start, start + limit) };
  };
}
