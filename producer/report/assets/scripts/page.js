// What the page's scripts share. Text enters the page as text nodes, except where noted.
"use strict";

// Each brings to life what is new under the root that it is given, and leaves the rest alone.
const enhancers = [];
// Each adapts what is under the root to the room that it has now.
const fitters = [];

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

// Marks the sides on which a box has more than it shows.
function cue(box) {
  box.classList.toggle("more-left", box.scrollLeft > 2);
  box.classList.toggle("more-right", box.scrollLeft + box.clientWidth < box.scrollWidth - 2);
}

function fit(root = document) {
  for (const fitter of fitters) fitter(root);
  const boxes = [...root.querySelectorAll(".scroll, .display, .prose table, nav > div")];
  boxes.filter((box) => box.checkVisibility?.() ?? true).forEach(cue);
}

function enhance(root = document) {
  for (const enhancer of enhancers) enhancer(root);
  fit(root);
}

// Calls `change(true)` when the page goes to paper, and `change(false)` when it comes back.
function onPrint(change) {
  let printing = false;
  const set = (now) => printing !== now && change((printing = now));
  addEventListener("beforeprint", () => set(true));
  addEventListener("afterprint", () => set(false));
  matchMedia("print").onchange = (media) => set(media.matches);
}

let onPaper = false, openedForPrint = [];
onPrint((printing) => {
  onPaper = printing;
  if (printing) openedForPrint = [...document.querySelectorAll("details:not([open])")];
  for (const each of openedForPrint) each.open = printing;
  fit();
});

addEventListener("DOMContentLoaded", () => {
  enhance();
  document.fonts.ready.then(() => fit());
  goToPlace();
});
addEventListener("resize", () => fit());
addEventListener("toggle", (event) => event.target.open && fit(event.target), true);
addEventListener("scroll", (event) => event.target.matches?.(".more-left, .more-right") && cue(event.target), true);
