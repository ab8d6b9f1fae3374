// The list of calls, and the panel that shows one.

const CALL_COLUMNS = ["job", "role", "place", "model", "input", "output", "usd", "trouble"];
const callsSection = document.querySelector("#calls");

// A call holds only its new turns. The earlier ones are with the calls that it goes on from.
async function textsOf(call, calls) {
  const all = packs("texts"), opened = {}, parts = [];
  for (let messages; call; ) {
    const [pack, place, earlier, itsMessages] = call.at;
    opened[pack] ??= await unpack(all[pack]);
    parts.push(opened[pack][place].slice(0, messages));
    [call, messages] = [calls[earlier], itsMessages];
  }
  return parts.reverse().flat();
}

// Where calls come from: here the page's own packs. The viewer puts its server in their place.
// `one` takes a job's number or its place, and gives that attempt or else the last, with its texts and the job of its next turn.
// `reply` gives the text at a place of an import, which has made no calls.
let callSource = async () => {
  const calls = (await Promise.all(packs("calls").map(unpack))).flat();
  return {
    find: finder(calls, {
      text: (call) => [call.job, call.role, call.place, call.model, call.effort, call.trouble].join(" "),
      chosen: (call) => call.trouble,
      key: (call, column) => call[CALL_COLUMNS[column]],
    }),
    async reply(place) {
      const [index] = await Promise.all(packs("reply-index").map(unpack));
      const pack = Object.entries(index ?? {}).find(([lane]) => place.startsWith(`${lane}/`))?.[1];
      return pack === undefined ? {} : { text: (await unpack(packs("replies")[pack]))[place] ?? "" };
    },
    async one(name, attempt) {
      const call = calls.findLast((each) => (`${each.job}` === name || each.place === name) && (!attempt || each.attempt === +attempt));
      if (!call?.at) return call;
      return { ...call, texts: await textsOf(call, calls), next: calls.find((each) => each.answers === call.job)?.job };
    },
  };
};
let calls, showCalls;

panels.call = async (address) => {
  const [, name, attempt] = address.match(/^(.*?)(?:-try-(\d+))?$/);
  const call = await (await calls).one(name, attempt);
  if (!call) return null;
  const facts = call.model === undefined ? [call.place, call.state] : [call.place, `${call.model} at effort ${call.effort}`,
    `attempt ${call.attempt}`, `${count(call.input)} tokens in, ${count(call.output)} out`, call.cost, call.trouble];
  const body = call.texts ? turns(call.texts) :
    [make("p", {}, "This report is too large to hold every text. Read this one with ", make("code", {}, `producer show ${call.job}`), ".")];
  if (call.note) body.push(make("p", {}, call.note));
  if (call.next) body.push(make("p", { className: "controls" }, make("a", { className: "onward", href: `#call-${call.next}` }, `Next turn: job ${call.next}`)));
  const heading = make("span", { className: call.moving ? "" : "final" }, `Job ${call.job}: ${call.role}`);
  return [heading, make("p", { className: "soft" }, facts.filter(Boolean).join(" · ")), ...body];
};

panels.reply = async (place) => {
  const reply = await (await calls).reply(place);
  if (!reply) return null;
  const body = reply.text ? turns([["Reply", reply.text]]) : [make("p", {}, reply.text === "" ? "It was imported without a text." :
    "This report is too large to hold every reply. The viewer shows this one.")];
  return [make("span", { className: "final" }, "An imported reply"), make("p", { className: "soft" }, place), ...body];
};

function callRow(call) {
  const href = `#call-${call.job}-try-${call.attempt}`;
  const link = make("a", { href }, call.attempt > 1 ? `${call.job} (try ${call.attempt})` : call.job);
  return make("tr", { onclick: (event) => event.target.closest("a") || link.click() }, cell(link),
    cell(call.role), cell(call.place), cell(`${call.model} · ${call.effort}`),
    cell(count(call.input), "right"), cell(count(call.output), "right"), cell(call.cost, "right"),
    cell(call.trouble && badge(call.trouble, "warn")));
}

enhancers.push(() => {
  if (calls || !callsSection) return;
  calls = callSource();
  calls.then(({ find }) => (showCalls = browse(callsSection, find, callRow)));
});

addEventListener("click", (event) => {
  const wanted = event.target.closest("[data-calls]")?.dataset.calls;
  if (wanted === undefined) return;
  const [input, select] = callsSection.querySelectorAll("input, select");
  [input.value, select.value] = [wanted, ""];
  showCalls?.(0);
  if (place() === "calls") reveal(callsSection, true);
  else location.hash = "calls";
});
