
// Keeps a page of the viewer current. It applies only what the server changed between two answers, so what
// the reader did stays: open folds, sorted tables, filters, focus and the place on the page.

const MOVING_MS = 1500;
const AT_REST_MS = 10000; // A stopped run may be resumed.
const REST = 4; // Wait at least this many times as long as the last answer took.
const REGIONS = ["title", "header", "nav", "main"];
const WHOLE = "template, th, [data-tex]"; // The page's scripts rebuild these, so they are replaced and not patched.

// For each node of the server's last answer, its counterpart on the page.
const shownAs = new WeakMap();

function pair(sent, shown) {
  shownAs.set(sent, shown);
  sent.childNodes.forEach((child, at) => pair(child, shown.childNodes[at]));
  return sent;
}

function patch(before, after) {
  const shown = shownAs.get(before);
  shownAs.set(after, shown);
  if (!(after instanceof Element)) return void (before.data === after.data || (shown.data = after.data));
  if (after.dataset.version && after.dataset.version === before.dataset.version) return after.append(...before.childNodes);
  for (const name of new Set([...before.getAttributeNames(), ...after.getAttributeNames()])) {
    if (before.getAttribute(name) === after.getAttribute(name) || (name === "open" && shown.open)) continue;
    if (after.hasAttribute(name)) shown.setAttribute(name, after.getAttribute(name));
    else shown.removeAttribute(name);
  }
  const unmatched = new Map();
  for (const child of [...before.childNodes].reverse()) {
    if (!unmatched.get(identity(child))?.push(child)) unmatched.set(identity(child), [child]);
  }
  let previous = null;
  for (const child of after.childNodes) {
    const old = unmatched.get(identity(child))?.pop();
    if (old && !child.matches?.(WHOLE)) patch(old, child);
    else if (old && old.outerHTML === child.outerHTML) shownAs.set(child, shownAs.get(old));
    else {
      if (old) shownAs.get(old).remove();
      shownAs.set(child, shownAs.get(pair(child, document.importNode(child, true))));
    }
    // The rows of a sorted table are out of order on purpose.
    const node = shownAs.get(child);
    const early = previous && node.isConnected && !node.matches?.("tr") &&
      previous.compareDocumentPosition(node) & Node.DOCUMENT_POSITION_PRECEDING && shown.localName !== "tbody";
    if (!node.isConnected || early) previous ? previous.after(node) : shown.prepend(node);
    previous = node;
  }
  for (const gone of [...unmatched.values()].flat()) shownAs.get(gone).remove();
}

function keepingPlace(change) {
  const marks = inView();
  change();
  scrollBack(marks);
}

let lastSent = REGIONS.map((name) => document.querySelector(name)).map((shown) => pair(shown.cloneNode(true), shown));

async function refresh() {
  const version = document.querySelector("#findings")?.dataset.version;
  const answer = await fetch(`${location.origin}${location.pathname}?have=${version ?? ""}`);
  const page = new DOMParser().parseFromString(await answer.text(), "text/html");
  if (document.querySelector("#error")) return answer.ok && location.reload();
  if (answer.status === 403) throw new Error(page.body.textContent);
  if (!answer.ok) throw new Error(page.querySelector("#error")?.textContent ?? `The viewer answered ${answer.status}.`);
  const sent = REGIONS.map((name) => page.querySelector(name));
  // A viewer that has just started has no findings yet. Those on the page stay until it has.
  if (version && awaitsFindings(page)) {
    page.querySelector("#findings").dataset.version = version;
    page.querySelector("#behind").remove();
  }
  keepingPlace(() => {
    sent.forEach((region, at) => patch(lastSent[at], region));
    lastSent = sent;
    enhance();
  });
  await showCalls?.();
  if (dialog.open && !dialog.querySelector(".final")) await openPanel(true);
  if (version === "" && document.querySelector("#findings").dataset.version) {
    if (!dialog.open) goToPlace(true);
    await comeBack();
  }
}

async function tryRefresh() {
  const notice = document.querySelector("#offline");
  try {
    await refresh();
    notice.hidden = true;
  } catch (error) {
    notice.textContent = `This page is not current. ${error instanceof TypeError ? "The viewer does not answer." : error.message}`;
    notice.hidden = false;
  }
}

async function keepCurrent() {
  for (let took = 0; ; ) {
    const pause = document.querySelector("[data-moving], #offline:not([hidden])") ? MOVING_MS : AT_REST_MS;
    await new Promise((wake) => setTimeout(wake, Math.max(pause, Math.min(REST * took, AT_REST_MS))));
    if (document.hidden) await new Promise((wake) => document.addEventListener("visibilitychange", wake, { once: true }));
    const started = performance.now();
    await tryRefresh();
    took = performance.now() - started;
  }
}

callSource = () => {
  const ask = async (what, values) => {
    const run = document.querySelector("#now").dataset.run;
    const answer = await fetch(`${location.origin}/runs/${run}/${what}?${new URLSearchParams(values)}`);
    return answer.ok ? answer.json() : null;
  };
  let last = [];
  return Promise.resolve({
    async find({ words, choice, sort, start }) {
      const order = { order: CALL_COLUMNS[sort?.[0] ?? 0], descending: +(sort?.[1] < 0) };
      const page = await ask("calls", { words: words.join(" "), troubled: +Boolean(choice), start, ...order });
      if (!page) throw new Error("The calls cannot be read now.");
      if (JSON.stringify(page.rows) !== JSON.stringify(last)) last = page.rows; // The same rows are not drawn again.
      return { total: page.total, rows: last };
    },
    reply: (place) => ask("reply", { place }),
    one: (name, attempt = 0) => ask("call", { [/^\d+$/.test(name) ? "job" : "place"]: name, attempt }),
  });
};
// A cookie has taken over from the token, which is not to be copied along with a link.
if (new URLSearchParams(location.search).has("token")) history.replaceState(history.state, "", location.pathname + location.hash);
keepCurrent();
