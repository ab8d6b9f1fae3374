// A sweep's grid of items by arms, and the panel that shows one item's votes.

const VERDICTS = {
  right: ["✓", "good"], wrong: ["✗", "bad"], invalid: ["∅", "warn"], missing: ["?", "quiet"],
};
const PREVIEW = 200; // Characters.
// By the id of its section: the pack that it was read from, its promised contents, and what draws it again.
const grids = new Map();
const isRight = (trial) => trial.verdict === "right";
const isWrong = (trial) => trial.verdict === "wrong" || trial.verdict === "invalid";

// `pool` starts the address of each sample's reply. Samples are numbered as they are there, and in the exports.
function votes(name, trial, pool, open) {
  const rows = trial.samples.map(([answer, verdict, tokens, step], index) =>
    make("tr", {}, cell(callsSection ? make("a", { href: `${pool}/${index}${step}` }, `Sample ${index}`) : `Sample ${index}`),
      cell(make("code", {}, answer)), cell(badge(verdict, VERDICTS[verdict][1])), cell(`${count(tokens)} tokens`, "right")));
  const verdict = badge(trial.verdict + (trial.tied ? ", tied" : ""), VERDICTS[trial.verdict][1]);
  const heading = make("span", {}, `${name} `, verdict, trial.answer === null ? "" : ` chose ${trial.answer}`);
  return fold(heading, open, make("table", {}, ...rows));
}

// An item's address is its section, its place in the grid counted from 1, and perhaps an arm.
panels.item = async (address) => {
  const [, number, suffix = "", chosen] = address.match(/^(\d+)(?:-of(-\d+))?(?:-by-(.+))?$/) ?? [];
  const { arms, pools, items, imported } = (await grids.get(`items${suffix}`)?.contents) ?? {};
  const item = items?.[number - 1];
  if (!item) return null;
  const itsCalls = make("button", { hidden: callsSection?.dataset.total === "0" }, "Show its calls");
  itsCalls.dataset.calls = item.lane;
  return [`Item ${item.id}`,
    // `question` is the one piece of HTML in a pack. The typesetter made it, as it did the rest of the page.
    make("p", { className: "prose question", innerHTML: item.question }),
    make("p", {}, "Answer key: ", make("code", {}, item.reference)),
    ...arms.flatMap((arm, index) => item.arms[index].map((trial, repeat, all) =>
      votes(all.length > 1 ? `${arm}, repeat ${repeat + 1}` : arm, trial,
        `#${imported ? "reply" : "call"}-${item.lane}${repeat}/${pools[arm]}`, arm === (chosen ?? arm)))),
    make("p", { className: "controls" }, itsCalls)];
};

// The texts and the formulas under a node.
const leaves = (node) => (node instanceof Text || node.matches("[data-tex], code") ? [node] : [...node.childNodes].flatMap(leaves));

// How a question opens. If it has formulas they are set in the line, and none is cut.
function preview(item) {
  const whole = make("span", { innerHTML: item.question }), kept = [];
  if (!whole.querySelector("[data-tex]")) return [item.preview];
  let room = PREVIEW;
  for (const leaf of leaves(whole)) {
    if (room <= 0) return [...kept, "…"];
    leaf.classList?.replace("display", "inline");
    if (leaf instanceof Text && leaf.length > room) return [...kept, `${leaf.data.slice(0, room)}…`];
    kept.push(leaf);
    room -= leaf.textContent.length;
  }
  return kept;
}

function itemRow(item, arms, suffix) {
  const address = `#item-${item.number}${suffix && `-of${suffix}`}`;
  const mark = (trials, arm) => {
    const verdicts = trials.map((trial) => trial.verdict);
    const [sign, tone] = new Set(verdicts).size === 1 ? VERDICTS[verdicts[0]] : ["", "warn"];
    const title = `${arm}: ${verdicts.join(", ")}`;
    const properties = { className: tone, title, ariaLabel: title, onclick: () => (location.hash = `${address}-by-${arm}`) };
    return make("button", properties, sign || `${trials.filter(isRight).length}/${trials.length}`);
  };
  return make("tr", {},
    cell(make("a", { href: address }, make("span", { className: "soft" }, item.id), " ", ...preview(item))),
    ...item.arms.map((trials, index) => cell(mark(trials, arms[index]))));
}

async function loadGrid(section, grid) {
  const { arms, items } = await grid.contents;
  items.forEach((item, at) => (item.number = at + 1));
  const select = section.querySelector("select");
  for (const arm of arms) {
    const value = `wrong in ${arm}`;
    if (![...select.options].some((option) => option.value === value)) select.append(new Option(`Wrong in ${arm}`, value));
  }
  grid.draw = (item) => itemRow(item, arms, section.id.slice("items".length));
  grid.find = finder(items, {
    text: (item) => [item.id, item.group, item.preview].join(" "),
    chosen(item, choice) {
      const trials = item.arms.flat();
      if (choice === "split") return trials.some(isRight) && !trials.every(isRight);
      if (choice === "none") return !trials.some(isRight);
      return item.arms[arms.indexOf(choice.slice("wrong in ".length))].some(isWrong);
    },
    key: (item, column) => (column ? item.arms[column - 1].filter(isRight).length : item.id),
  });
  if (grid.show) grid.show();
  else grid.show = browse(section, (query) => grid.find(query), (item) => grid.draw(item));
}

enhancers.push((root) => {
  for (const section of root.querySelectorAll(".grid")) {
    if (grids.get(section.id)?.section !== section) grids.set(section.id, { section });
    const [grid, [pack]] = [grids.get(section.id), packs("grid", section)];
    if (grid.pack !== pack) loadGrid(section, Object.assign(grid, { pack, contents: unpack(pack) }));
  }
});
onPrint((printing) => {
  for (const grid of grids.values()) {
    if (printing) grid.left = grid.section.querySelector("table").pages?.start();
    grid.show?.(printing ? 0 : grid.left, printing ? Infinity : PAGE_ROWS);
  }
});
