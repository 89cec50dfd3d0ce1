// What a static site does in the browser, where a server would have done it. It runs before session.js.
const isOnDisk = location.protocol === "file:";

// The link stays where a page may not read another.
async function loadFromSite(holder) {
  const link = holder.querySelector("a");
  const page = isOnDisk ? null : await fetchPage(link.href).catch(() => null);
  const part = page?.querySelector("#turns, .whole, main > .panel");
  if (!part) return;
  for (const each of part.querySelectorAll("a[href^='#']")) each.href = link.href + each.hash;
  const isThread = part.id === "turns";
  if (holder.closest("#more-files")) for (const shown of [...part.querySelectorAll("li")].slice(0, 12)) shown.remove();
  holder.replaceChildren(...part.childNodes);
  if (!isThread) return;
  link.textContent = page.querySelector(".pager") ? "Open all pages of this sub-agent" : "Open this sub-agent's own page";
  holder.appendChild(Object.assign(document.createElement("p"), { className: "muted" })).append(link);
}

function showTarget() {
  const found = document.querySelector("#turns")?.querySelector(`[id="${CSS.escape(location.hash.slice(1))}"]`);
  if (!found || found.matches(".turn")) return;
  document.querySelector(".target")?.classList.remove("target");
  (found.matches("header") ? found.parentElement : found).classList.add("target");
  for (let fold = found.closest("details"); fold; fold = fold.parentElement.closest("details")) fold.open = true;
  found.scrollIntoView();
}
showTarget();
addEventListener("hashchange", showTarget);

// The words that a search found, for session.js to mark.
const soughtWords = new URLSearchParams(location.search).get("q")?.match(/[\p{L}\p{N}]+/gu) ?? [];
document.querySelector("[data-terms]")?.setAttribute("data-terms", JSON.stringify(soughtWords.map((word) => [word])));
