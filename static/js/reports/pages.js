// What every report page does: keyboard shortcuts, menus that close, and filters that apply themselves.

document.addEventListener("keydown", (event) => {
  if (event.key === "Escape") closeMenus();
  const typing = event.target.matches("textarea, select, input:not([type=checkbox])");
  const scrolling = event.target.matches(".chart, .table-frame") && event.target.scrollWidth > event.target.clientWidth;
  if (typing || scrolling || event.ctrlKey || event.metaKey || event.altKey || event.shiftKey) return;
  const control = [...document.querySelectorAll("[aria-keyshortcuts]")].find((each) =>
    each.getAttribute("aria-keyshortcuts").toLowerCase().split(" ").includes(event.key.toLowerCase()),
  );
  // A held key must not judge pairs that nobody has read.
  if (!control || (event.repeat && control.matches("button"))) return;
  event.preventDefault();
  if (control.matches("input, textarea")) control.focus();
  else control.click();
});

function closeMenus(except) {
  for (const menu of document.querySelectorAll(".menu[open]")) menu.open = menu === except;
}

document.addEventListener("click", (event) => closeMenus(event.target.closest(".menu")));

for (const form of document.querySelectorAll("form[data-filters]")) {
  form.addEventListener("change", (event) => event.target.matches("select") && form.requestSubmit());
  // Keeps the address short enough to share.
  form.addEventListener("formdata", ({ formData }) => {
    for (const [name, value] of [...formData]) if (value === "") formData.delete(name);
  });
}

// Stepping to another sample must not throw away a half-written note.
for (const note of document.querySelectorAll("textarea[data-guarded]")) {
  let sending = false;
  note.form.addEventListener("submit", () => (sending = true));
  addEventListener("beforeunload", (event) => note.value.trim() && !sending && event.preventDefault());
}
