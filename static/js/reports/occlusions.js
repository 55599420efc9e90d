// Hides concepts in a sample's photo, and shows what the model answered to that image.

const byId = (id) => document.getElementById(id);
const numbers = (key) => (key ? key.split(",").map(Number) : []);

function start(answers) {
  const buttons = [...document.querySelectorAll("button[data-part]")];
  const names = new Map(buttons.map((button) => [Number(button.dataset.part), button.textContent]));
  let hidden = new Set();

  function show(parts) {
    hidden = new Set(parts.filter((part) => names.has(part)).sort((a, b) => a - b));
    const key = [...hidden].join(",");
    for (const each of document.querySelectorAll("[data-part]")) {
      const off = hidden.has(Number(each.dataset.part));
      each.classList.toggle("off", off);
      if (each.matches("button")) each.setAttribute("aria-pressed", off);
    }
    byId("stage").classList.toggle("occluded", hidden.size > 0);
    const [answer, probability, change] = answers[key] ?? ["The model was not asked about this combination.", null, ""];
    byId("said-when").textContent = key ? `Without ${[...hidden].map((part) => names.get(part)).join(", ")}` : "With nothing hidden";
    byId("said").textContent = answer || "(empty)";
    byId("said-change").textContent = change;
    byId("said-change").hidden = !change;
    byId("said-probability").textContent = probability === null ? "" : `Probability of the original answer: ${probability.toFixed(2)}`;
    byId("nearest").hidden = key in answers;
    const address = new URL(location);
    if (key) address.searchParams.set("hide", key);
    else address.searchParams.delete("hide");
    history.replaceState(null, "", address);
  }

  function distance(parts) {
    const shared = parts.filter((part) => hidden.has(part)).length;
    return parts.length + hidden.size - 2 * shared;
  }

  document.addEventListener("click", ({ target }) => {
    const toggle = target.closest("[data-part]");
    const picture = target.closest("[data-hidden]");
    if (toggle) {
      const part = Number(toggle.dataset.part);
      show(hidden.delete(part) ? [...hidden] : [...hidden, part]);
    } else if (picture) {
      show(numbers(picture.dataset.hidden));
      byId("stage").scrollIntoView();
    }
  });
  // Pointing at a concept singles out its boxes.
  for (const type of ["pointerover", "focusin"]) {
    document.addEventListener(type, ({ target }) => {
      const part = target.closest?.("[data-part]")?.dataset.part;
      for (const each of document.querySelectorAll("[data-outline]")) each.classList.toggle("pointed", each.dataset.outline === part);
    });
  }
  byId("nearest").addEventListener("click", () => {
    const tried = Object.keys(answers).filter(Boolean).map(numbers);
    show(tried.reduce((best, parts) => (distance(parts) < distance(best) ? parts : best)));
  });
  show(numbers(new URLSearchParams(location.search).get("hide")));
}

if (byId("answers")) start(JSON.parse(byId("answers").textContent));
