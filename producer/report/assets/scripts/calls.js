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
// `one` takes a job's number or its place, and gives that attempt or else the last, with its texts.
let callSource = async () => {
  const calls = (await Promise.all(packs("calls").map(unpack))).flat();
  return {
    find: finder(calls, {
      text: (call) => [call.job, call.role, call.place, call.model, call.effort, call.trouble].join(" "),
      chosen: (call) => call.trouble,
      key: (call, column) => call[CALL_COLUMNS[column]],
    }),
    async one(name, attempt) {
      const call = calls.findLast((each) => (`${each.job}` === name || each.place === name) && (!attempt || each.attempt === +attempt));
      return call?.at ? { ...call, texts: await textsOf(call, calls) } : call;
    },
  };
};
let calls, showCalls;

panels.call = async (address) => {
  const [, name, attempt] = address.match(/^(.*?)(?:-try-(\d+))?$/);
  const call = await (await calls).one(name, attempt);
  if (!call) return null;
  const facts = [call.place, `${call.model} at effort ${call.effort}`, `attempt ${call.attempt}`,
    `${count(call.input)} tokens in, ${count(call.output)} out`, call.cost, call.trouble];
  const command = make("code", {}, `producer show ${call.job}`);
  const texts = call.texts?.map(([heading, text]) => fold(heading, text.length < 1500 || heading === "Reply", make("pre", {}, text)));
  const body = texts ?? [make("p", {}, "This report is too large to hold every text. Read this one with ", command, ".")];
  if (!body.length) body.push(make("p", {}, "Its texts were deleted."));
  return [`Job ${call.job}: ${call.role}`, make("p", { className: "soft" }, facts.filter(Boolean).join(" · ")), ...body];
};

function callRow(call) {
  const href = `#call-${call.job}-try-${call.attempt}`;
  return make("tr", { onclick: (event) => event.target.closest("a") || (location.hash = href) },
    cell(make("a", { href }, call.attempt > 1 ? `${call.job} (try ${call.attempt})` : call.job)),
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
