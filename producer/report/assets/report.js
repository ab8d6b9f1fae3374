// The call browser and the sweep grid. Text from packs enters the page as text nodes, except where noted.
"use strict";

const PAGE_ROWS = 25;
const VERDICTS = {
  right: ["✓", "good"], wrong: ["✗", "bad"], invalid: ["∅", "warn"], missing: ["?", "quiet"],
};
const dialog = document.querySelector("dialog");
const count = (number) => number.toLocaleString("en-US");
const packs = (name, root = document) => [...root.querySelectorAll(`[data-pack="${name}"]`)];

function make(tag, properties, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children);
  return element;
}

const cell = (content, className = "") => make("td", { className }, content);
const badge = (text, tone) => make("span", { className: `badge ${tone}` }, text);
const fold = (heading, open, ...body) => make("details", { open }, make("summary", {}, heading), ...body);

function unpack(element) {
  const binary = atob(element.content.textContent);
  const bytes = new Uint8Array(binary.length);
  for (let i = 0; i < bytes.length; i++) bytes[i] = binary.charCodeAt(i);
  return new Response(new Response(bytes).body.pipeThrough(new DecompressionStream("deflate"))).json();
}

function openDialog(heading, ...body) {
  const mark = dialog.dataset.mark ? [make("p", { className: "note warn" }, dialog.dataset.mark)] : [];
  dialog.lastChild.replaceChildren(make("h2", {}, heading), ...mark, ...body);
  dialog.showModal();
  dialog.scrollTop = 0;
}

// Fills the section's table a page at a time, with the rows that `keep(row, has, choice)` accepts.
function browse(section, rows, keep, draw) {
  const [input, select] = section.querySelectorAll("input, select");
  const status = make("span", { className: "soft", role: "status" });
  const back = make("button", { onclick: () => show(start - PAGE_ROWS) }, "Previous");
  const next = make("button", { onclick: () => show(start + PAGE_ROWS) }, "Next");
  let kept, start;
  function show(from) {
    start = from;
    const page = kept.slice(start, start + PAGE_ROWS);
    section.querySelector("tbody").replaceChildren(...page.map(draw));
    const range = `${count(start + 1)}–${count(start + page.length)} of ${count(kept.length)}`;
    status.textContent = page.length ? range : "Nothing matches";
    back.disabled = start === 0;
    next.disabled = start + PAGE_ROWS >= kept.length;
  }
  input.oninput = select.onchange = () => {
    const words = input.value.toLowerCase().split(/\s+/).filter(Boolean);
    const has = (...texts) => words.every((word) => texts.join(" ").toLowerCase().includes(word));
    kept = rows.filter((row) => keep(row, has, select.value));
    show(0);
  };
  section.append(make("div", { className: "controls" }, back, next, status));
  input.oninput();
}

async function openCall(call) {
  const facts = [call.place, `${call.model} at effort ${call.effort}`, `attempt ${call.attempt}`,
    `${count(call.input)} tokens in, ${count(call.output)} out`, call.cost, call.trouble];
  const command = make("code", {}, `producer show ${call.job}`);
  let body = [make("p", {}, "This report is too large to hold every text. Read this one with ", command, ".")];
  if (call.at) {
    const texts = (await unpack(packs("texts")[call.at[0]]))[call.at[1]];
    body = texts.map(([heading, text]) =>
      fold(heading, text.length < 1500 || heading === "Reply", make("pre", {}, text)));
  }
  const line = make("p", { className: "soft" }, facts.filter(Boolean).join(" · "));
  openDialog(`Job ${call.job}: ${call.role}`, line, ...body);
}

async function browseCalls(section) {
  const calls = (await Promise.all(packs("calls").map(unpack))).flat();
  const keep = (call, has, choice) =>
    (!choice || call.trouble) && has(call.job, call.role, call.place, call.model, call.effort, call.trouble);
  browse(section, calls, keep, (call) =>
    make("tr", { onclick: () => openCall(call) },
      cell(make("button", {}, call.attempt > 1 ? `${call.job} (try ${call.attempt})` : call.job)),
      cell(call.role), cell(call.place), cell(`${call.model} · ${call.effort}`),
      cell(count(call.input), "right"), cell(count(call.output), "right"), cell(call.cost, "right"),
      cell(call.trouble && badge(call.trouble, "warn"))));
}

function findCalls(words) {
  const section = document.querySelector("#calls");
  const [input, select] = section.querySelectorAll("input, select");
  [input.value, select.value] = [words, ""];
  input.oninput();
  dialog.close();
  section.scrollIntoView();
}

function votes(name, trial, open) {
  const rows = trial.samples.map(([answer, verdict, tokens], index) =>
    make("tr", {}, cell(`Sample ${index + 1}`), cell(make("code", {}, answer)),
      cell(badge(verdict, VERDICTS[verdict][1])), cell(`${count(tokens)} tokens`, "right")));
  const verdict = badge(trial.verdict + (trial.tied ? ", tied" : ""), VERDICTS[trial.verdict][1]);
  const heading = make("span", {}, `${name} `, verdict, trial.answer === null ? "" : ` chose ${trial.answer}`);
  return fold(heading, open, make("table", {}, ...rows));
}

function openItem(item, arms, chosen) {
  // `question` is the one piece of HTML in a pack. The typesetter made it, as it did the rest of the page.
  openDialog(`Item ${item.id}`,
    make("p", { className: "prose question", innerHTML: item.question }),
    make("p", {}, "Answer key: ", make("code", {}, item.reference)),
    ...arms.flatMap((arm, index) => item.arms[index].map((trial, repeat, all) =>
      votes(all.length > 1 ? `${arm}, repeat ${repeat + 1}` : arm, trial, arm === (chosen ?? arm)))),
    make("p", { className: "controls" }, make("button", { onclick: () => findCalls(item.lane) }, "Show its calls")));
}

async function browseGrid(section) {
  const { arms, items } = await unpack(packs("grid", section)[0]);
  const keep = (item, has, choice) => {
    const right = item.arms.flat().map((trial) => trial.verdict === "right");
    const kinds = { "": true, split: right.includes(true) && right.includes(false), none: !right.includes(true) };
    return kinds[choice] && has(item.id, item.group, item.preview);
  };
  const mark = (item, trials, arm) => {
    const verdicts = trials.map((trial) => trial.verdict);
    const [sign, tone] = new Set(verdicts).size === 1 ? VERDICTS[verdicts[0]] : ["", "warn"];
    const score = `${verdicts.filter((verdict) => verdict === "right").length}/${trials.length}`;
    const properties = { className: tone, title: `${arm}: ${verdicts.join(", ")}` };
    return make("button", { ...properties, onclick: () => openItem(item, arms, arm) }, sign || score);
  };
  browse(section, items, keep, (item) =>
    make("tr", {},
      make("td", { onclick: () => openItem(item, arms) }, make("span", { className: "soft" }, item.id), ` ${item.preview}`),
      ...item.arms.map((trials, index) => cell(mark(item, trials, arms[index])))));
}

dialog.onclick = (event) => {
  const outside = event.target === dialog && event.clientX < dialog.getBoundingClientRect().left;
  if (outside || event.target === dialog.firstChild) dialog.close();
};
// Paper has no folds, and a link into a fold should show what it points at.
addEventListener("beforeprint", () => document.querySelectorAll("main details").forEach((fold) => (fold.open = true)));
addEventListener("hashchange", () => {
  const target = document.getElementById(location.hash.slice(1));
  if (target?.tagName === "DETAILS") target.open = true;
});
document.querySelectorAll("[data-calls]").forEach((button) => (button.onclick = () => findCalls(button.dataset.calls)));
document.querySelectorAll(".grid").forEach(browseGrid);
browseCalls(document.querySelector("#calls"));
