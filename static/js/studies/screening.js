const form = document.getElementById("screening");
const status = document.getElementById("screening-status");
const count = document.getElementById("screened-count");
let saving = Promise.resolve();

async function save(box, out) {
  const body = new URLSearchParams({ csrfmiddlewaretoken: form.csrfmiddlewaretoken.value, sample: box.value });
  if (out) body.set("out", "");
  const response = await fetch(form.action, { method: "POST", body, redirect: "manual" }).catch(() => null);
  if (response?.ok) count.textContent = Number(count.textContent) + (out ? 1 : -1);
  else box.checked = !out;
  status.textContent = response?.ok ? "Saved" : "That was not saved. Check your connection, or reload the page.";
}

form.addEventListener("change", ({ target: box }) => {
  const out = box.checked;
  // In turn, so that two quick clicks on one sample arrive in order.
  saving = saving.then(() => save(box, out));
});
