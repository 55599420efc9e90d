// Sliders that show new labels' counts at once, and then fetch the charts and examples that go with them.

const NAMES = ["divergent", "aligned"];
const byId = (id) => document.getElementById(id);

function percent(count, total) {
  if (!total) return "–";
  const whole = Math.round((100 * count) / total);
  if (whole === 0 && count) return "<1%";
  return whole === 100 && count < total ? ">99%" : `${whole}%`;
}

function start(form, table) {
  const chosen = () => Object.fromEntries(NAMES.map((name) => [name, form.elements[name].value]));
  let request;

  function counts({ total, at }) {
    const aligned = at[chosen().aligned][0];
    const divergent = at[chosen().divergent][2];
    return [aligned, total - aligned - divergent, divergent];
  }

  function show() {
    const [own, chance] = [counts(table.run), counts(table.chance)];
    let left = 0;
    byId("preview").querySelectorAll("tbody tr").forEach((row, place) => {
      const link = row.querySelector("a");
      link.textContent = own[place].toLocaleString("en-GB");
      link.href = `${byId("preview").dataset.samples}?${new URLSearchParams({ behaviour: row.dataset.label, ...chosen() })}`;
      row.cells[2].textContent = percent(own[place], table.run.total);
      row.cells[3].textContent = percent(chance[place], table.chance.total);
      const [band, width] = [form.querySelector(`.fill-${row.dataset.label}`), (100 * own[place]) / table.run.total];
      band.setAttribute("x", left);
      band.setAttribute("width", width);
      left += width;
    });
    const unchecked = table.unchecked[chosen().aligned];
    byId("unchecked").textContent = unchecked
      ? `${unchecked.toLocaleString("en-GB")} of the aligned ${unchecked === 1 ? "has" : "have"} not been checked for contradictions. Relabelling checks, and calls a sample with one expanded.`
      : "";
  }

  function set(name, value) {
    form.elements[name].value = byId(`slide-${name}`).value = byId(`value-${name}`).value = value;
  }

  async function redraw() {
    history.replaceState(null, "", `?${new URLSearchParams(chosen())}`);
    request?.abort();
    const { signal } = (request = new AbortController());
    byId("previewed").setAttribute("aria-busy", "true");
    try {
      const response = await fetch(location.href, { signal });
      const page = new DOMParser().parseFromString(await response.text(), "text/html");
      // Without that part, the answer is an error or the sign-in page, which the visitor should see.
      if (page.getElementById("previewed")) byId("previewed").replaceWith(page.getElementById("previewed"));
      else location.reload();
    } catch {
      if (!signal.aborted) location.reload();
    }
  }

  for (const name of NAMES) {
    const slider = byId(`slide-${name}`);
    slider.addEventListener("input", () => {
      set(name, slider.value);
      // One threshold pushes the other along, rather than passing it.
      if (Number(chosen().divergent) > Number(chosen().aligned)) NAMES.forEach((each) => set(each, slider.value));
      show();
    });
    slider.addEventListener("change", redraw);
  }
  show();
}

if (byId("thresholds")) start(byId("thresholds"), JSON.parse(byId("slider-table").textContent));
