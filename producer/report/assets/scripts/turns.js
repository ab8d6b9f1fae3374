// A call's texts as the turns of a conversation. They are cut by their markup alone, and no character is dropped:
// a model asks and answers in tagged sections, and what a tool found stands between a BEGIN and an END line.

const LONG_PROMPT = 1500, LONG_RESULT = 8000; // Characters. A longer one starts folded.
const ROLES = { system: "System prompt", user: "Prompt", assistant: "Reply" };
// What opens a part, with its label; and what closes the part that a match opened.
const SECTION = {
  opening: /(?<=^[ \t*_#`]{0,8}|>[ \t]{0,8})<([a-z][a-z_-]{0,40}?)(-[0-9a-f]{6})?(?:[ \t]([^<>\n]{0,80}))?>/gim,
  label: ([, name, , remark]) => [name.toLowerCase(), remark].filter(Boolean).join(" "),
  closing: ([, name, suffix = ""]) => `</${name}${suffix}>`,
};
const QUOTATION = {
  opening: /^===== BEGIN (.{1,1000}) ([0-9a-f]{8}) =====$/gm,
  label: ([, name]) => name,
  closing: ([, name, code]) => `===== END ${name} ${code} =====`,
};
const FENCED = /^(```[\w+-]{0,20}[ \t\r]*\n)([^]*)(\n[ \t]*```)$/;
const TITLE = /^# (.{1,120})\n/;

// The text as {label, before, body, after}, where `before` and `after` are markup. Prose between parts has no label.
function cutUp(text, syntax) {
  const parts = [], unclosed = new Set();
  let at = 0;
  const add = (end, label, opening = "", closing = "") => {
    const inner = text.slice(at + opening.length, end - closing.length), kept = inner.trimEnd();
    const trimmed = kept.slice(kept.lastIndexOf("\n", kept.length - kept.trimStart().length) + 1);
    const [, top = "", code = trimmed, bottom = ""] = (label && trimmed.match(FENCED)) || [];
    const [fence, body, last] = code.includes("```") ? ["", trimmed, ""] : [top, code, bottom];
    const before = opening + kept.slice(0, kept.length - trimmed.length) + fence;
    parts.push({ label, before, body, after: last + inner.slice(kept.length) + closing });
    at = end;
  };
  for (const found of text.matchAll(syntax.opening)) {
    const closing = syntax.closing(found);
    if (found.index < at || unclosed.has(closing)) continue;
    const end = text.indexOf(closing, found.index + found[0].length);
    if (end < 0) {
      unclosed.add(closing);
      continue;
    }
    add(found.index);
    add(end + closing.length, syntax.label(found), found[0], closing);
  }
  add(text.length);
  return parts;
}

const markup = (text) => (text ? make("span", { className: "mark" }, text) : "");

function partOf({ label, before, body, after }) {
  const part = make("span", { className: label || body ? "part" : "" }, markup(before), body, markup(after));
  if (label) part.dataset.label = label;
  return part;
}

function turn(heading, gist, open, voice, title, parts) {
  const text = make("pre", { className: "source" }, markup(title));
  for (const part of parts) text.append(partOf(part));
  const made = fold(make("span", {}, heading, gist && make("span", { className: "soft" }, gist)), open, text);
  return Object.assign(made, { className: `turn ${voice}` });
}

// `texts` has each message under its role, and then the call's own reasoning, reply and error under their headings.
function turns(texts) {
  const several = texts.some(([kind]) => kind === "assistant");
  let replies = 0;
  const made = texts.map(([kind, text]) => {
    if (kind === "assistant" || kind === "Reply") {
      const parts = cutUp(text, SECTION), names = new Set(parts.map((part) => part.label).filter(Boolean));
      return turn(several ? `Reply ${++replies}` : "Reply", [...names].join(", "), true, "model", "", parts);
    }
    if (!ROLES[kind]) return turn(kind, "", text.length < LONG_PROMPT, kind === "Reasoning" ? "model" : "", "", [{ body: text }]);
    // A later turn of ours says in its first line what it is, such as the result of an experiment.
    const [title = "", name = replies ? "Follow-up" : ROLES[kind]] = (replies && text.match(TITLE)) || [];
    return turn(name, "", text.length < (replies ? LONG_RESULT : LONG_PROMPT), "", title, cutUp(text.slice(title.length), QUOTATION));
  });
  const box = make("input", { type: "checkbox", checked: dialog.matches(".exact"), onchange: () => dialog.classList.toggle("exact", box.checked) });
  return [make("p", { className: "controls", hidden: !made.some((each) => each.querySelector(".mark")) }, make("label", {}, box, " Show the exact text, with its tags")), ...made];
}
