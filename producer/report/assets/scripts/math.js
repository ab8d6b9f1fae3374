// Typesets each formula with Temml. One that cannot be set faithfully stays on the page as its source.

const SLASH = "\u0338";
const GROUP = String.raw`\{(?:[^{}]|\{(?:[^{}]|\{[^{}]*\})*\})*\}`;
const TAG = new RegExp(String.raw`\\tag(\*?)\s*(${GROUP})`, "g");
const LABEL = /\\label\s*(?:\[\w*\])?\{([^{}]*)\}/g;
const TAGGED_BY_ROW = /\\begin\{(?:align|alignat|gather)\*\}/;
// Definitions could run away, and what overlaps or is raised could strike or cover the wrong thing.
const REFUSED = /\\(?:(?:re)?newcommand|providecommand|[gex]?def|let|futurelet|(?:math)?[lrc]lap|raise(?:box)?|lower)(?![a-z])/i;
// The first branch passes over what only looks like a negation. The spaces that follow one only aim it.
const NEGATION = new RegExp(
  String.raw`\\\\|\\(not|centernot|slashed|cancel)(?![a-zA-Z])(?:\s|~|\\[ !,:;>]|\\[bB]igg?[lmr]?(?![a-zA-Z]))*` +
    String.raw`(\\(?:x[a-zA-Z]+|math[a-z]+)\s*${GROUP}|${GROUP}|\\[a-zA-Z]+|\\.|:=|[^]?)`, "g");
const SLASHED = new RegExp(String.raw`(\\[a-zA-Z]+|\\.|[^\s{}]) ?${SLASH}`, "g");
// Symbols that Unicode negates only in another shape, of the same meaning.
const NEGATED_AS = new Map([..."|‖⟵⟶⟷⟸⟹⟺⩽⩾⪯⪰⊧◁▷"].map((symbol, at) => [symbol, "∣∥←→↔⇐⇒⇔≤≥≼≽⊨⊲⊳"[at]]));
const LONG_FORMULA = 14; // Symbols. A shorter one fits any screen, and reads better unbroken.

// Common commands that Temml lacks. Colours are dropped, so that no formula hides its own terms.
const MACROS = {
  "\\mbox": "\\text", "\\mathbbm": "\\mathbb", "\\mathds": "\\mathbb", "\\lcm": "\\operatorname{lcm}",
  "\\ensuremath": "{#1}", "\\xspace": "", "\\qedhere": "", "\\allowdisplaybreaks": "", "\\displaybreak": "",
  "\\nonumber": "", "\\notag": "", "\\allowbreak": "", "\\nobreak": "", "\\intertext": "\\text{#1}\\\\",
  "\\textcolor": "\\@secondoftwo", "\\colorbox": "\\@secondoftwo{#1}\\text", "\\color": "\\@secondoftwo{#1}{}",
};
const literally = (name) => name.replace(/[_^#$%&~\\]/g, (character) => `\\char"${character.charCodeAt(0).toString(16)} `);

// What a formula needs from its document, or what Temml knows under another name.
const REWRITES = [
  [/^(?![^]*\\begin)[^]*\\\\[},;][^]*/, (escaped) => escaped.replace(/\\\\(?=[{},;|!])/g, "\\")], // For GitHub's Markdown.
  [/\\(?:begin|end)\{(?:equation|displaymath|math)\*?\}/g, " "],
  [/\\begin\{eqnarray\*?\}/g, "\\begin{darray}{rcl}"],
  [/\\end\{eqnarray\*?\}/g, "\\end{darray}"],
  [/\\(begin|end)\{(?:flalign)\*?\}/g, "\\$1{align*}"],
  [/\\(begin|end)\{multline[d*]?\}/g, "\\$1{gathered}"],
  [/\\(begin|end)\{(align|alignat|gather)\}/g, "\\$1{$2*}"], // Its own count would not be the author's.
  [/\\begin\{(aligned|gathered|array)\}\[[tbc]\]/g, "\\begin{$1}"],
  [new RegExp(String.raw`\\begin\{array\}${GROUP}`, "g"), (opening) => opening.replace(/@\{(?:\\[ ,;!]|\\q?quad|\s)*\}/g, "")],
  [/\\(eq)?ref\s*\{([^{}]*)\}/g, (_, eq, name) => `\\text{${eq ? `(${literally(name)})` : `[${literally(name)}]`}}`],
  [SLASHED, "\\not $1"],
];

function converted(tex, display) {
  const holder = document.createElement("span");
  temml.render(tex, holder, { displayMode: display, throwOnError: true, wrap: "none", maxSize: [12, 120], macros: { ...MACROS } });
  return holder.firstChild;
}

// A comment is a line of its own, or plain words that end a line. Any other % may be a percentage or a remainder.
function withoutComments(tex) {
  const rest = tex.replace(/(?<=\n)[ \t]*%.*\n|(?<!\\|\d)%(?:[ \t]*|[a-zA-Z ,.']*[a-zA-Z]{3}[a-zA-Z ,.']*)\n/g, "\n");
  if (/(?<!\\)(?:\\\\)*%/.test(rest)) throw new Error("a % would hide the rest of its line");
  return rest;
}

// A row with a label and no tag is tagged with that name, which is also what a reference to it shows.
function tagged(tex, display) {
  const named = (row) => {
    const names = [...row.matchAll(LABEL)].map((label) => literally(label[1]));
    let tag = display && !row.includes("\\tag") ? `\\tag{${names.join(", ")}}` : "";
    return row.replace(LABEL, () => [tag, (tag = "")][0]);
  };
  tex = tex.split("\\\\").map(named).join("\\\\");
  if (TAGGED_BY_ROW.test(tex)) return tex;
  const set = (_, bare, name) => `\\qquad\\text{${bare ? name : `(${name})`}}`;
  const tags = [...tex.matchAll(TAG)];
  return tags.length === 1 && !tex.includes("{darray}") ? tex.replace(TAG, " ") + set(...tags[0]) : tex.replace(TAG, set);
}

// A negated relation becomes its own character, since a font may draw a combining slash out of sight.
function negated(written, command, symbol) {
  if (!command) return written;
  const math = converted(symbol, false);
  const text = math.textContent.trim();
  if (!text || math.querySelector("mphantom")) throw new Error("a slash through nothing");
  const own = ((NEGATED_AS.get(text) ?? text) + SLASH).normalize("NFC");
  if (own.length === 1) return own === "∄" ? ` ${own} ` : `\\mathrel{${own}}`;
  return command === "cancel" ? written : `\\mathrel{\\cancel{${symbol}}}`;
}

function mathElement(name, attributes, ...children) {
  const element = document.createElementNS("http://www.w3.org/1998/Math/MathML", name);
  for (const [key, value] of Object.entries(attributes)) element.setAttribute(key, value);
  element.append(...children);
  return element;
}

// Browsers break no line inside a formula, so a long one is cut into pieces after its operators.
function cutIntoPieces(math) {
  let parts = [...math.children];
  while (parts.length === 1 && parts[0].localName === "mrow" && !parts[0].hasAttributes()) {
    if (parts[0].querySelector(':scope > [stretchy="true"]')) break;
    parts = [...parts[0].children];
  }
  const pieces = [mathElement("mrow", {})];
  parts.forEach((part, at) => {
    pieces.at(-1).append(part);
    const operator = part.localName === "mo" && !part.matches('[fence], [form], [lspace="0em"], [rspace="0em"], [movablelimits]');
    const gap = part.localName === "mspace" && parseFloat(part.getAttribute("width")) >= 1;
    if (!(operator || gap || part.localName === "mtext") || at === 0 || at === parts.length - 1) return;
    if (operator) part.setAttribute("form", "infix");
    pieces.push(mathElement("mrow", {}));
  });
  math.replaceChildren(...pieces);
  math.removeAttribute("style");
  math.classList.add("long");
}

function mathOf(source, display) {
  let tex = withoutComments(source);
  if (REFUSED.test(tex)) throw new Error("refused");
  for (const [pattern, replacement] of REWRITES) tex = tex.replace(pattern, replacement);
  tex = tagged(tex, display).replace(NEGATION, negated);
  if (tex.includes(SLASH)) throw new Error("a slash that belongs to no symbol");
  const lineBreaks = (math) => [...math.querySelectorAll("mo:empty:not([fence], [form])")];
  let math = converted(tex, display);
  if (lineBreaks(math).length && display) math = converted(`\\begin{gathered}${tex}\\end{gathered}`, display);
  for (const lost of lineBreaks(math)) lost.replaceWith(mathElement("mspace", { width: "2em" }));
  if (math.querySelector("merror, a, img, [href]")) throw new Error("more than mathematics");
  for (const part of math.querySelectorAll("[style]")) {
    if (parseFloat(part.style.marginLeft) < -0.6) part.style.marginLeft = "0";
  }
  // The stroke is only drawn, so a copy or a screen reader needs a slash too.
  for (const struck of math.querySelectorAll('menclose[notation*="diagonalstrike"]')) {
    struck.append(mathElement("mtext", { class: "unseen" }, SLASH));
  }
  if (math.textContent.length > LONG_FORMULA || math.querySelector("mtable")) cutIntoPieces(math);
  return math;
}

enhancers.push((root) => {
  for (const formula of root.querySelectorAll("[data-tex]:not(.set)")) {
    formula.classList.add("set");
    try {
      formula.replaceChildren(mathOf(formula.dataset.tex, formula.classList.contains("display")));
    } catch (error) {
      formula.title = `Shown as its source: ${error.message.trim().split("\n")[0]}`;
    }
  }
});

// A piece that is wider than its column shrinks, by the rules of math.css; past that it scrolls.
fitters.push((root) => {
  const shown = [...root.querySelectorAll("math.long")].filter((math) => math.checkVisibility?.() ?? true);
  const sizes = shown.map((math) => {
    const widest = Math.max(...[...math.children].map((piece) => piece.getBoundingClientRect().width));
    const holder = math.parentNode.parentNode.closest("p, li, td, div, summary, main");
    const page = holder.closest(".scroll, .t-table") ? null : holder.closest(".card, main");
    // A table's cell has already grown with the formula.
    const left = (page?.getBoundingClientRect().right ?? Infinity) - holder.getBoundingClientRect().left;
    const room = Math.min(holder.clientWidth, left);
    return [widest / parseFloat(getComputedStyle(math).fontSize), widest > room];
  });
  shown.forEach((math, at) => {
    if (!math.style.getPropertyValue("--ems")) math.style.setProperty("--ems", sizes[at][0] * 1.03);
    if (sizes[at][1]) math.parentNode.classList.add("display");
  });
});
