// Every fold, call and item has an address, so that it can be linked to and Back closes it.

const dialog = document.querySelector("dialog");
// By the word that starts an address: a function from the rest of it to a heading and the parts below that.
const panels = {};
const PANEL = /^(\w+)-(.+)/;
const panelAt = (address) => !document.getElementById(address) && Object.hasOwn(panels, address.match(PANEL)?.[1]);
// The folds that each step of the history opened.
const openedAt = new Map();
// Those around the target of the link just clicked. The browser opens them itself, before it tells us.
let closedAtClick = [];
// The link or button that was last used outside the panel, and the promise of the panel that is being shown.
let opener, panelShown;
let behindPanel = 0; // How far the page is scrolled behind it.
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

// Shows the panel that the address names. With `again`, the parts that are as they were stay, and so does the reader.
async function openPanel(again = false) {
  const asked = place(), [, word, rest] = asked.match(PANEL);
  const [heading, ...body] = (await panels[word](rest)) ?? ["Not found", make("p", {}, `This run has no such ${word}.`)];
  if (place() !== asked) return;
  const mark = dialog.dataset.mark ? [make("p", { className: "note warn" }, dialog.dataset.mark)] : [];
  const box = dialog.lastChild, top = again ? dialog.scrollTop : 0;
  if (!again) box.replaceChildren();
  const parts = [make("h2", {}, heading), ...mark, ...body];
  parts.forEach((part, at) => {
    const old = box.children[at];
    part.asMade = part.cloneNode(true);
    if (!old) box.append(part);
    else if (!old.asMade.isEqualNode(part)) old.replaceWith(part);
  });
  while (box.children[parts.length]) box.lastChild.remove();
  if (!dialog.open) dialog.showModal();
  behindPanel = scrollY;
  if (!dialog.contains(document.activeElement)) dialog.firstChild.focus({ preventScroll: true });
  dialog.scrollTop = top;
  enhance(dialog);
}

// Closes the panel, and gives the focus back to what opened it. Its row may have been drawn again meanwhile.
function leavePanel() {
  const [was, href] = [opener, opener?.getAttribute("href")];
  dialog.close();
  scrollTo(0, behindPanel); // Back would go where the page stood before it grew, or to the top of a section.
  (was?.isConnected ? was : [...document.querySelectorAll("main a")].find((link) => link.getAttribute("href") === href))?.focus({ preventScroll: true });
}

// `late` is for a place whose part of the page has only now arrived.
function goToPlace(late = false) {
  const left = step;
  const fresh = history.state === null;
  if (fresh) history.replaceState({ step: document.readyState === "complete" ? step + 1 : 0 }, "");
  step = history.state.step;
  for (let undone = left; undone > step; undone--) openedAt.get(undone)?.forEach((each) => (each.open = false));
  if (fresh) openedAt.delete(step);

  const target = document.getElementById(place());
  if (panelAt(place())) return void (panelShown = openPanel());
  if (dialog.open && step < left) return leavePanel();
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
  leavePanel();
}

addEventListener("scroll", () => dialog.open && panelAt(place()) && (behindPanel = scrollY));
addEventListener("focusin", (event) => dialog.open || event.target === opener || (opener = null));
addEventListener("hashchange", () => goToPlace());
addEventListener("click", (event) => {
  const link = event.target.closest('a[href^="#"]');
  if (!dialog.open) opener = event.target.closest("a, button") ?? event.target.closest("tr")?.querySelector("a");
  if (link?.matches(".onward")) { // The same conversation, a turn longer. It takes no step of the history.
    event.preventDefault();
    history.replaceState(history.state, "", link.hash);
    return void openPanel(true);
  }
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
