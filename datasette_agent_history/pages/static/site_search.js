// Searching a static site with Pagefind. A session's text goes into the page only as text.
const AT_A_TIME = 8, WORDS_BEFORE = 10, WORDS_SHOWN = 44;
const byId = (id) => document.getElementById(id);
const { parts, fillers } = document.querySelector(".results").dataset;
const bare = (word) => word.toLowerCase().replace(/^[^\p{L}\p{N}]+|[^\p{L}\p{N}]+$/gu, "");

// The stretch of one message that holds most of the query's words, counting rare ones for more.
function passage({ content, locations, anchors }) {
  // Without the marks of Markdown.
  const words = content.split(/\s+/).map((word) => word.replace(/`|\*\*|^(#+|[|:-]{3,})$/g, ""));
  const messageAt = (place) => anchors.findLast(({ location }) => location <= place);
  const stems = withoutFillers(query).toLowerCase().match(/[\p{L}\p{N}]+/gu)?.map((word) => word.slice(0, Math.max(3, word.length - 3))) ?? [];
  const placesOf = stems.map((stem) => locations.filter((place) => words[place]?.toLowerCase().includes(stem)));
  const stretches = [...placesOf, locations].flatMap((places) => places.slice(0, 60)).map((place) => {
    const message = messageAt(place);
    const start = Math.max(place - WORDS_BEFORE, message?.location ?? 0);
    const last = anchors.find(({ location }) => location > place)?.location ?? words.length;
    const end = Math.min(start + WORDS_SHOWN, last);
    const hits = locations.filter((each) => each >= start && each < end);
    const held = placesOf.filter((places) => places.some((each) => hits.includes(each)));
    const worth = held.reduce((sum, places) => sum + 1 / Math.sqrt(places.length), 0);
    return { message, start, end, last, hits, score: message ? 2 * worth + 0.01 : worth };
  });
  const best = stretches.toSorted((one, other) => other.score - one.score)[0];
  if (!best) return { nodes: [words.slice(anchors[0]?.location ?? words.length).slice(0, WORDS_SHOWN).join(" ")], found: [] };
  const marked = (textContent) => Object.assign(document.createElement("mark"), { textContent });
  const nodes = words.slice(best.start, best.end).flatMap((word, n) => [best.hits.includes(best.start + n) ? marked(word) : word, " "]);
  if (best.start > (best.message?.location ?? 0)) nodes.unshift("… ");
  if (best.end < best.last) nodes.push("…");
  return { nodes, id: best.message?.id, found: [...new Set(best.hits.map((each) => bare(words[each] ?? "")))] };
}

function card(page) {
  const item = document.querySelector("template").content.cloneNode(true);
  const { nodes, id, found } = passage(page);
  const path = page.raw_url.replace(/^\//, "");
  for (const link of item.querySelectorAll("a")) link.href = id ? `${path}?${new URLSearchParams({ q: found.join(" ") })}#${id}` : path;
  const number = path.match(/-(\d+)\.html$/)?.[1];
  item.querySelector(".title").textContent = page.meta.title;
  item.querySelector(".facts").textContent = [page.meta.facts, page.meta.day, number && `page ${number}`].filter(Boolean).join(" · ");
  item.querySelector(".excerpt").append(...nodes);
  return item;
}

async function openIndex() {
  const [first, ...others] = Array.from({ length: parts }, (_, n) => new URL(`pagefind/${n + 1}/`, location.href).href);
  const pagefind = (await import(`${first}pagefind.js`)).createInstance({ basePath: first, noWorker: true });
  await pagefind.init();
  await Promise.all(others.map((other) => pagefind.mergeIndex(other)));
  return pagefind;
}

// A page must have every word, and each costs a download.
function withoutFillers(query) {
  const telling = query.split(/\s+/).filter((word) => !fillers.split(" ").includes(bare(word)));
  return query.includes('"') || !telling.length ? query : telling.join(" ");
}

async function search(query) {
  byId("count").textContent = "Searching…";
  const { results } = parts > 0 ? await (await openIndex()).search(withoutFillers(query)) : { results: [] };
  const waiting = [...results];
  const showMore = async () => {
    const pages = await Promise.all(waiting.splice(0, AT_A_TIME).map((result) => result.data()));
    document.querySelector(".results").append(...pages.map(card));
    byId("more").hidden = !waiting.length;
  };
  byId("more").onclick = () => showMore().catch(fail);
  await showMore();
  byId("unmatched").hidden = results.length > 0;
  byId("count").textContent = results.length ? `${results.length.toLocaleString("en")} ${results.length > 1 ? "pages, the best first" : "page"}` : "";
}

function fail() {
  byId("count").textContent = "";
  byId("failed").hidden = false;
}

const query = new URLSearchParams(location.search).get("q")?.trim() ?? "";
for (const field of document.querySelectorAll("input[name=q]")) field.value = query;
if (isOnDisk) byId("on-disk").hidden = false;
else if (query) search(query).catch(fail);
else byId("unasked").hidden = false;
