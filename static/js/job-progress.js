// Refreshes a job's progress bars, and reloads the page when a stage or the job ends.

const POLL_MS = 1000;

async function follow(panel) {
  while (panel.dataset.active === "true") {
    await new Promise((resolve) => setTimeout(resolve, POLL_MS));
    const response = await fetch(panel.dataset.jobProgress).catch(() => null);
    if (!response?.ok) continue;
    const page = new DOMParser().parseFromString(await response.text(), "text/html");
    const fresh = page.querySelector("[data-job-progress]");
    if (!fresh || fresh.dataset.active !== "true" || fresh.dataset.stagesEnded !== panel.dataset.stagesEnded) {
      location.reload();
      return;
    }
    panel.replaceWith(fresh);
    panel = fresh;
  }
}

document.querySelectorAll("[data-job-progress]").forEach(follow);
