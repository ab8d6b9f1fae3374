// Every fold, call and item has an address, so that it can be linked to and Back closes it.

const dialog = document.querySelector("dialog");
// By the word that starts an address: a function from the rest of it to a heading and the parts below that.
const panels = {};
// The folds that each step of the history opened.
const openedAt = new Map();
// Those around the target of the link just clicked. The browser opens them itself, before it tells us.
let closedAtClick = [];
let step = history.state?.step ?? 0;

function place() {
  try {
    return decodeURIComponent(location.hash.slice(1));
  } catch {
    return "";
  }
}

function focusOn(element) {
  if (element.tabIndex < 0) element.tabIndex = -1;
  element.focus({ preventScroll: true });
}

const closedAround = (target) => (target ? [...document.querySelectorAll("details:not([open])")].filter((each) => each.contains(target)) : []);

function reveal(target, scroll) {
  const opened = [...closedAtClick.splice(0).filter((each) => each.contains(target)), ...closedAround(target)];
  for (const each of opened) each.open = true;
  if (opened.length) openedAt.set(step, opened);
  document.querySelector(".pointed")?.classList.remove("pointed");
  target.classList.add("pointed");
  fit(opened[0] ?? target);
  if (scroll) target.scrollIntoView();
  focusOn(target.querySelector(":scope > summary") ?? target);
}

async function openPanel(asked, word, rest) {
  const [heading, ...body] = (await panels[word](rest)) ?? ["Not found", make("p", {}, `This run has no such ${word}.`)];
  if (place() !== asked) return;
  const mark = dialog.dataset.mark ? [make("p", { className: "note warn" }, dialog.dataset.mark)] : [];
  dialog.lastChild.replaceChildren(make("h2", {}, heading), ...mark, ...body);
  if (dialog.open) dialog.firstChild.focus();
  else dialog.showModal();
  dialog.scrollTop = 0;
  enhance(dialog);
}

// `late` is for a place whose part of the page has only now arrived.
function goToPlace(late = false) {
  const left = step;
  const fresh = history.state === null;
  if (fresh) history.replaceState({ step: document.readyState === "complete" ? step + 1 : 0 }, "");
  step = history.state.step;
  for (let undone = left; undone > step; undone--) openedAt.get(undone)?.forEach((each) => (each.open = false));
  if (fresh) openedAt.delete(step);

  const [, word, rest] = place().match(/^(\w+)-(.+)/) ?? [];
  const target = document.getElementById(place());
  if (!target && Object.hasOwn(panels, word)) return openPanel(place(), word, rest);
  dialog.close();
  if (target) reveal(target, fresh || late);
}

// Leaves the address of something that the reader has closed by hand.
function leavePlace() {
  history.replaceState({ step }, "", location.pathname + location.search);
}

function closePanel() {
  if (step > 0) return history.back();
  leavePlace();
  dialog.close();
}

addEventListener("hashchange", () => goToPlace());
addEventListener("click", (event) => {
  const link = event.target.closest('a[href^="#"]');
  if (link) closedAtClick = closedAround(document.getElementById(link.getAttribute("href").slice(1)));
  if (link?.getAttribute("href") === location.hash) { // The address stays, so no other event follows.
    const target = document.getElementById(place());
    if (target) reveal(target, true);
  }
  const clicked = link ? null : event.target.closest("main summary")?.parentNode;
  if (!clicked?.id) return;
  if (clicked.open) return void (clicked.contains(document.getElementById(place())) && leavePlace());
  history.pushState({ step: ++step }, "", `#${clicked.id}`);
  openedAt.set(step, [clicked]);
});
dialog.oncancel = (event) => {
  event.preventDefault();
  closePanel();
};
dialog.onclick = (event) => {
  const outside = event.target === dialog && event.clientX < dialog.getBoundingClientRect().left;
  if (outside || event.target === dialog.firstChild) closePanel();
};
