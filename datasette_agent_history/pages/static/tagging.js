// The dialog in which a session, a turn or a message is tagged. Without it, the same links lead to the page of tags.
document.addEventListener("click", (event) => {
  const link = event.target.closest("[data-tag]");
  if (!link) return;
  event.preventDefault();
  const dialog = document.getElementById("tag-dialog");
  const form = dialog.querySelector("form");
  const fields = form.elements;
  const given = new URL(link.href).searchParams;
  const renaming = given.get("key") === "title";
  for (const name of ["subject_kind", "subject_id", "key"]) fields[name].value = given.get(name) ?? "";
  fields.value.value = link.dataset.value ?? "";
  // A sub-agent's turns are not on the page until it is unfolded again.
  const place = link.closest("#turns > .turn > .subagent") ?? link.closest(".message, .step, .turn");
  fields.back.value = location.pathname + location.search + (place ? `#${place.id}` : "");
  fields.key.closest("label").hidden = renaming;
  for (const inUse of dialog.querySelectorAll(".in-use")) inUse.hidden = renaming;
  for (const choice of dialog.querySelectorAll("[data-key]")) choice.onclick = () => {
    fields.key.value = choice.textContent;
    fields.value.focus();
  };
  fields.value.previousElementSibling.textContent = renaming ? "Name, or nothing for the original" : "Value, if any";
  dialog.querySelector("h2").textContent = renaming ? "Rename" : `Tag this ${place?.matches(".message") ? "message" : { thread: "session", turn: "turn", item: "step" }[given.get("subject_kind")]}`;

  const existing = renaming ? [] : Object.entries(JSON.parse(link.dataset.tag || "{}"));
  dialog.querySelector("ul").replaceChildren(...existing.map(([key, value]) => {
    const row = dialog.querySelector("template").content.cloneNode(true);
    row.querySelector(".chip").textContent = value ? `${key}=${value}` : key;
    row.querySelector("button").ariaLabel = `Remove ${key}`;
    row.querySelector("button").onclick = () => {
      fields.key.value = key;
      form.requestSubmit(fields.delete);
    };
    return row;
  }));
  dialog.showModal();
  fields[renaming ? "value" : "key"].select();
});
