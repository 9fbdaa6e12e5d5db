// The server renders every state. Keys only send its forms, strictly in turn, so a quick typist loses nothing.
const byId = (id) => document.getElementById(id);
const rows = () => [...byId("phrases").children];
const address = () => byId("place").dataset.address;
const input = byId("add").elements.phrase;
const done = [];
let current = 0;
let turn = Promise.resolve();

function inTurn(step) {
  turn = turn.then(step).then(show, (error) => {
    const warning = Object.assign(document.createElement("p"), { className: "warning", role: "alert" });
    warning.textContent = `The last step was not done. ${error.message}`;
    byId("notice").replaceChildren(warning);
  });
}

function show() {
  const all = rows();
  current = Math.max(0, Math.min(current, all.length - 1));
  all.forEach((row, number) => row.classList.toggle("current", number === current));
  for (const mark of byId("paper").querySelectorAll("mark")) {
    const numbers = mark.dataset.phrases.split(" ").map(Number);
    const verdicts = numbers.map((number) => all[number].dataset.verdict);
    mark.className = ["accepted", "open", "rejected"].find((verdict) => verdicts.includes(verdict));
    mark.classList.toggle("current", numbers.includes(current));
  }
  byId("undo").disabled = !done.length;
  if (!document.activeElement.matches("input")) all[current]?.focus({ preventScroll: !current });
}

async function load(url, fields) {
  const response = await fetch(url, fields && { method: "POST", body: new URLSearchParams(fields) });
  const page = new DOMParser().parseFromString(await response.text(), "text/html");
  if (!page.getElementById("place")) throw new Error(page.querySelector("[role=alert]")?.textContent ?? "");
  const before = address();
  for (const part of page.querySelectorAll("[data-swap]")) byId(part.id).replaceWith(part);
  if (address() !== before) {
    current = 0;
    scrollTo(0, 0);
    history.replaceState(null, "", address());
    byId("said").textContent = byId("paper").querySelector("h2").textContent;
  }
  return response.ok;
}

// The server knows which spellings are one phrase, so the row that changed tells what to undo.
async function decide(phrase, verdict) {
  const before = rows().map((row) => row.dataset.verdict);
  if (!(await load(address(), { phrase, verdict }))) return false;
  const changed = rows().findIndex((row, number) => row.dataset.verdict !== before[number]);
  const row = verdict === "open" && rows().length < before.length ? current : changed;
  if (row >= 0) {
    done.push({ url: address(), phrase, verdict: before[row] ?? "open", row });
    current = row;
  }
  byId("said").textContent = `${phrase}: ${verdict}`;
  return true;
}

async function undo() {
  const last = done.at(-1);
  if (!last || !(await load(last.url, { phrase: last.phrase, verdict: last.verdict }))) return;
  current = done.pop().row;
  byId("said").textContent = `${last.phrase}: ${last.verdict} again`;
}

const judge = (verdict) => async () => {
  if (rows().length && (await decide(rows()[current].dataset.phrase, verdict))) current += 1;
};
const follow = (id) => () => byId(id) && load(byId(id).href);
const move = (step) => () => (current += step);
const steps = {
  a: judge("accepted"), r: judge("rejected"), u: undo,
  ArrowDown: move(1), j: move(1), ArrowUp: move(-1), k: move(-1),
  ArrowRight: follow("next"), n: follow("next"), ArrowLeft: follow("previous"), p: follow("previous"),
  w: follow("skip"), d: () => location.assign(byId("download").href),
};

addEventListener("keydown", (event) => {
  if (event.ctrlKey || event.metaKey || event.altKey) return;
  if (event.target.matches("input")) {
    if (event.key === "Escape") event.target.blur();
  } else if (event.key === "+" || event.key === "i") {
    event.preventDefault();
    input.focus();
  } else if (steps[event.key]) {
    event.preventDefault();
    inTurn(steps[event.key]);
  }
});

addEventListener("submit", (event) => {
  if (event.target.method !== "post") return;
  event.preventDefault();
  const phrase = event.target.elements.phrase.value;
  const row = rows().indexOf(event.target.closest("li"));
  if (row < 0) {
    input.value = "";
    input.blur();
  }
  inTurn(() => {
    if (row >= 0) current = row;
    return decide(phrase, event.submitter?.value || "accepted");
  });
});

addEventListener("click", (event) => {
  if (event.target.id === "undo") inTurn(undo);
  if (!event.target.matches("#next, #previous, #skip") || event.ctrlKey || event.metaKey) return;
  event.preventDefault();
  inTurn(follow(event.target.id));
});

show();
