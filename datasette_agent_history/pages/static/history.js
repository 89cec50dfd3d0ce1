// What every page shares. Each page also works without it.
document.documentElement.classList.add("js");

document.addEventListener("keydown", (event) => {
  if (event.key === "/" && !event.target.closest("input, textarea, select") && document.getElementById("search")) {
    event.preventDefault();
    document.getElementById("search").select();
  }
});

document.addEventListener("click", async (event) => {
  const button = event.target.closest("[data-copy]");
  if (!button || !navigator.clipboard) return;
  await navigator.clipboard.writeText(button.dataset.copy);
  button.classList.add("copied");
  setTimeout(() => button.classList.remove("copied"), 1500);
});

// Leave empty fields out of the address.
document.addEventListener("formdata", ({ target, formData }) => {
  if (target.method !== "get") return;
  for (const [name, value] of [...formData]) if (value === "") formData.delete(name);
}, true);

// Picking from a menu with the pointer applies it. Keys only move through the menu, until Enter.
let byPointer = false;
document.addEventListener("pointerdown", () => { byPointer = true; });
document.addEventListener("keydown", ({ key, target }) => {
  byPointer = false;
  if (key === "Enter" && target.matches(".filters select") && target.form.method === "get") target.form.requestSubmit();
});
document.addEventListener("change", ({ target }) => {
  if (byPointer && target.matches(".filters select") && target.form.method === "get") target.form.requestSubmit();
});

// Back brings a form as it was left, which is not what its page was asked with.
addEventListener("pageshow", ({ persisted }) => {
  if (persisted) for (const form of document.querySelectorAll("form.filters")) form.reset();
});

const fetchPage = async (address) => {
  const response = await fetch(address);
  if (!response.ok) throw new Error(response.statusText);
  return new DOMParser().parseFromString(await response.text(), "text/html");
};

// What is too slow to come with the page.
async function complete() {
  const incomplete = document.querySelector("[data-complete]");
  if (incomplete) incomplete.replaceWith((await fetchPage(incomplete.dataset.complete)).getElementById(incomplete.id));
}
complete();

// Following a sync. Only what changed is replaced, and what the reader unfolded stays so.
const served = new Map();
const remember = (within) => {
  for (const each of within.querySelectorAll("main [id]")) served.set(each.id, each.outerHTML);
};

function patch(old, fresh) {
  if (served.get(fresh.id) === fresh.outerHTML) return;
  if ("patch" in old.dataset) {
    const wanted = [...fresh.children];
    for (const child of [...old.children]) if (!wanted.some((each) => each.id === child.id)) child.remove();
    wanted.forEach((child, n) => {
      const existing = [...old.children].find((each) => each.id === child.id);
      if (existing) patch(existing, child);
      else old.insertBefore(child.cloneNode(true), old.children[n] ?? null);
    });
    return;
  }
  if (old.querySelector(".menu[open]")) return;
  const copy = fresh.cloneNode(true);
  for (const fold of old.querySelectorAll("details[id][open]")) {
    const same = copy.querySelector(`#${fold.id}`);
    if (same && !fold.matches(".run, .todos, .running, #more-files")) same.replaceWith(fold);
    else if (same) same.open = true;
    // More calls may have made it part of a run.
    copy.querySelector(`#${fold.id}`)?.closest(".run")?.setAttribute("open", "");
  }
  const scrolled = old.scrollTop;
  old.replaceWith(copy);
  copy.scrollTop = scrolled;
}

// The browser's own scroll anchoring loses its anchor when that is replaced.
function keepingPlace(change) {
  const top = (element) => element.getBoundingClientRect().top;
  const inView = (element) => element.getBoundingClientRect().bottom > 0 && top(element) < innerHeight;
  const anchor = [".step[open]", ".message, .step", "#overview section"]
    .flatMap((selector) => [...document.querySelectorAll(selector)]).find((each) => each.id && inView(each));
  const [scrolled, before] = [scrollY, anchor && top(anchor)];
  change();
  const same = scrolled && anchor && document.getElementById(anchor.id);
  scrollTo(scrollX, same ? scrollY + top(same) - before : scrolled);
}

function follow({ follow: address, revision }) {
  remember(document);
  let events, latest = revision, busy = false;
  const catchUp = async () => {
    if (busy || latest === revision) return;
    busy = true;
    const wanted = latest;
    try {
      const page = await fetchPage(location.href);
      keepingPlace(() => {
        for (const id of ["head", "overview", "turns", "pages", "about"]) {
          if (page.getElementById(id)) patch(document.getElementById(id), page.getElementById(id));
        }
      });
      remember(page);
      revision = wanted;
      await complete();
    } catch {
      // The server has gone; the next event tries again.
    }
    setTimeout(() => { busy = false; if (latest !== wanted) catchUp(); }, 500);
  };
  // A browser allows few connections to one server, so a hidden tab gives its own up.
  const listen = () => {
    events?.close();
    if (document.hidden) return;
    events = new EventSource(address);
    events.onmessage = ({ data }) => { latest = data; catchUp(); };
  };
  document.addEventListener("visibilitychange", listen);
  listen();
}

const followed = document.querySelector("[data-follow]");
if (followed) follow({ ...followed.dataset });
