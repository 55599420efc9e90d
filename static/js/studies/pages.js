for (const button of document.querySelectorAll("[data-copies]")) {
  button.addEventListener("click", async () => {
    const source = document.getElementById(button.dataset.copies);
    getSelection().selectAllChildren(source);
    // Browsers have a clipboard only on secure pages; elsewhere the text is left selected.
    if (!navigator.clipboard) return;
    await navigator.clipboard.writeText(source.textContent.trim());
    button.textContent = "Copied";
  });
}

const retry = document.querySelector("[data-reload-seconds]");
if (retry) setTimeout(() => location.reload(), retry.dataset.reloadSeconds * 1000);

const withdrawn = document.querySelector("[data-forget]");
if (withdrawn) {
  const theirs = (key) => key.startsWith(`diavlo:${withdrawn.dataset.forget}:`);
  Object.keys(localStorage).filter(theirs).forEach((key) => localStorage.removeItem(key));
}

const pay = document.getElementById("hourly-pay");
if (pay) {
  const { reward, estimated_minutes: minutes, currency } = pay.closest("form").elements;
  const show = () => {
    const hourly = (reward.value * 60) / minutes.value;
    const [minimum, advised] = JSON.parse(pay.dataset.rates)[currency.value];
    const sign = currency.selectedOptions[0].text;
    const rate = hourly > 0 && Number.isFinite(hourly) ? `That is ${sign}${hourly.toFixed(2)} an hour.` : "Unpaid.";
    pay.textContent = `${rate} Prolific demands ${sign}${minimum} and advises ${sign}${advised}.`;
    pay.classList.toggle("text-danger-emphasis", hourly > 0 && hourly < minimum);
  };
  pay.closest("form").addEventListener("input", show);
  show();
}
