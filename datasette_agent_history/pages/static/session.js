// Loading on demand, keys and marks on a session's page.
const all = (selector, within = document) => [...within.querySelectorAll(selector)];

document.addEventListener("toggle", async ({ target }) => {
  const holder = target.open && all("[data-load]", target).find((each) => each.closest("details") === target);
  if (!holder) return;
  holder.removeAttribute("data-load");
  if (typeof loadFromSite === "function") return loadFromSite(holder);
  const address = new URL(holder.querySelector("a").href);
  address.searchParams.set("part", 1);
  const response = await fetch(address).catch(() => null);
  if (response?.ok) holder.innerHTML = await response.text();
}, true);

const turns = () => all("#turns > .turn:not(.before)");
const READING_LINE = 120;
const topOf = (element) => element.getBoundingClientRect().top;
const atReadingLine = () => turns().findLast((turn) => topOf(turn) < READING_LINE);

// The last turns of a page never reach its top, so a turn that a key chose stays current until the reader scrolls.
let chosen = {};
function currentTurn() {
  if (chosen.turn?.isConnected && Math.abs(chosen.at - scrollY) < 2) return chosen.turn;
  const focus = document.activeElement;
  const inView = !focus.matches(".turn") && topOf(focus) > 0 && topOf(focus) < innerHeight;
  return (inView && focus.closest("#turns > .turn:not(.before)")) || atReadingLine();
}

function choose(turn, scroll = true) {
  if (!turn) return;
  turn.focus({ preventScroll: true });
  if (scroll) turn.scrollIntoView();
  chosen = { turn, at: scrollY };
}

function move(step) {
  const current = currentTurn();
  const next = step < 0 && current && topOf(current) < 0 ? current : turns()[turns().indexOf(current) + step];
  if (next) return choose(next);
  const link = document.querySelector(`.pager [rel=${step > 0 ? "next" : "prev"}]`);
  if (link) location.assign(link.href + (step > 0 ? "#first" : "#last"));
}

function unfold(turn) {
  if (!turn) return;
  const folds = all(".run, .step, .todos, .subagent, .more, .plan > details", turn);
  // What a sub-agent brought with it when it opened must not keep the turn from folding again.
  const open = folds.some((fold) => !fold.open && !fold.parentElement.closest(".subagent"));
  for (const fold of folds) fold.open = open;
  choose(turn, !open && topOf(turn) < 0);
}

document.addEventListener("keydown", (event) => {
  if (event.ctrlKey || event.metaKey || event.altKey || event.target.closest("input, textarea, select, dialog")) return;
  if (event.key === "j" || event.key === "k") move(event.key === "j" ? 1 : -1);
  else if (event.key === "o") unfold(currentTurn() ?? turns()[0]);
  else if (event.key === "Escape") for (const menu of all(".menu[open]")) menu.open = false;
});

if (["#first", "#last"].includes(location.hash)) {
  choose(turns().at(location.hash === "#first" ? 0 : -1));
  history.replaceState(null, "", location.pathname + location.search);
}

document.addEventListener("scroll", () => {
  const id = atReadingLine()?.id;
  for (const link of all(".outline a")) link.ariaCurrent = link.hash === `#${id}` ? "true" : null;
}, { passive: true });

document.addEventListener("click", (event) => {
  for (const menu of all(".menu[open]")) if (!menu.contains(event.target)) menu.open = false;
});

function markTerms(element, terms) {
  const pattern = new RegExp(`(${terms.map((words) => words.join("[^\\p{L}\\p{N}]*")).join("|")})`, "iu");
  const walker = document.createTreeWalker(element, NodeFilter.SHOW_TEXT);
  const nodes = [];
  while (walker.nextNode()) if (!walker.currentNode.parentElement.closest(".who, summary")) nodes.push(walker.currentNode);
  for (const node of nodes) {
    const marked = (textContent, n) => n % 2 ? Object.assign(document.createElement("mark"), { textContent }) : textContent;
    node.replaceWith(...node.data.split(pattern).map(marked));
  }
}

const target = document.querySelector(".target:not(.turn)");
const terms = JSON.parse(document.getElementById("head").dataset.terms);
if (target && terms.length) {
  markTerms(target, terms);
  // Markup can part the words of a phrase.
  if (!target.querySelector("mark")) markTerms(target, terms.flat().map((word) => [word]));
}

function showBestMark() {
  const marks = all("mark", target).slice(0, 300);
  for (const fold of all("details", target)) fold.open ||= marks.some((mark) => fold.contains(mark));
  const seen = marks.map((mark) => ({ mark, top: topOf(mark), word: mark.textContent.toLowerCase() }));
  const wordsNear = ({ top }) => new Set(seen.filter((each) => Math.abs(each.top - top) < 60).map(({ word }) => word)).size;
  seen.toSorted((one, other) => wordsNear(other) - wordsNear(one))[0]?.mark.scrollIntoView({ block: "center" });
}
if (target) addEventListener("load", showBestMark);
