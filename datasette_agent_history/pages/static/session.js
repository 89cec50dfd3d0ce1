// Loading on demand, keys, marks and the tag dialog of a session's page.
const all = (selector, within = document) => [...within.querySelectorAll(selector)];

document.addEventListener("toggle", async ({ target }) => {
  const holder = target.open && all("[data-load]", target).find((each) => each.closest("details") === target);
  if (!holder) return;
  holder.removeAttribute("data-load");
  const response = await fetch(`${holder.querySelector("a").href}?part=1`).catch(() => null);
  if (response?.ok) holder.innerHTML = await response.text();
}, true);

const turns = () => all("#turns > .turn:not(.before)");
const currentTurn = () =>
  document.activeElement.closest("#turns > .turn") ?? turns().findLast((turn) => turn.getBoundingClientRect().top < 120);

document.addEventListener("keydown", (event) => {
  if (event.ctrlKey || event.metaKey || event.altKey || event.target.closest("input, textarea, select")) return;
  const step = { j: 1, k: -1 }[event.key];
  if (step) {
    const next = turns()[turns().indexOf(currentTurn()) + step];
    if (!next) return document.querySelector(`.pager [rel=${step > 0 ? "next" : "prev"}]`)?.click();
    next.focus({ preventScroll: true });
    next.scrollIntoView();
  } else if (event.key === "o") {
    const folds = all(".run, .step", currentTurn() ?? turns()[0]);
    const open = folds.some((fold) => !fold.open);
    for (const fold of folds) fold.open = open;
  } else if (event.key === "Escape") {
    for (const menu of all(".menu[open]")) menu.open = false;
  }
});

document.addEventListener("scroll", () => {
  const id = turns().findLast((turn) => turn.getBoundingClientRect().top < 120)?.id;
  for (const link of all(".outline a")) link.ariaCurrent = link.hash === `#${id}` ? "true" : null;
}, { passive: true });

document.addEventListener("click", (event) => {
  for (const menu of all(".menu[open]")) if (!menu.contains(event.target)) menu.open = false;
  const link = event.target.closest("[data-tag]");
  if (!link) return;
  event.preventDefault();
  const dialog = document.getElementById("tag-dialog");
  const fields = dialog.querySelector("form").elements;
  const given = new URL(link.href).searchParams;
  for (const name of ["subject_kind", "subject_id", "key"]) fields[name].value = given.get(name) ?? "";
  fields.value.value = link.dataset.value ?? "";
  dialog.showModal();
  fields[given.has("key") ? "value" : "key"].select();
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
if (target && terms.length) markTerms(target, terms);
addEventListener("load", () => target?.querySelector("mark")?.scrollIntoView({ block: "center" }));
