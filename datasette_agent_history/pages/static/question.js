// datasette-vega draws the chart that the URL's fragment describes, once the page has loaded.
const answer = document.querySelector("[data-chart]");
if (!location.hash.includes("g.mark")) history.replaceState(null, "", `#${answer.dataset.chart}`);

// Its controls are a form of unlabelled selects, which starts folded away here.
const edit = Object.assign(document.createElement("button"), { textContent: "Change the chart", className: "quiet" });
edit.addEventListener("click", () => answer.classList.toggle("editing"));
answer.prepend(edit);
