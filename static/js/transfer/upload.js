// Sends the upload form with a progress bar, and keeps the chosen files if the server refuses it.

const form = document.querySelector("[data-upload]");
const errors = form.querySelector("[data-upload-errors]");
const bar = form.querySelector("progress");
const button = form.querySelector("button");
const MAX_FILES = 100;

function setBusy(busy) {
  button.disabled = busy;
  bar.hidden = !busy;
  bar.value = 0;
}

function showErrors(alerts) {
  errors.replaceChildren(...alerts);
  errors.scrollIntoView({ block: "nearest" });
  setBusy(false);
}

function showError(text) {
  const alert = Object.assign(document.createElement("div"), { className: "alert alert-danger", textContent: text });
  alert.setAttribute("role", "alert");
  showErrors([alert]);
}

function finish(request) {
  const refusals = request.response?.querySelector("[data-upload-errors]");
  if (refusals) showErrors([...refusals.children]);
  else if (request.status === 200) location.assign(request.responseURL);
  else if (request.status === 413) showError("The files are larger than this server accepts. Use the command line.");
  else showError(`The server refused the upload (status ${request.status}). Reload the page and try again.`);
}

form.addEventListener("submit", (event) => {
  event.preventDefault();
  const data = new FormData(form);
  if ([...data.values()].filter((value) => value instanceof File).length > MAX_FILES) {
    showError(`An upload can have ${MAX_FILES} files at most. Put the photos in a zip.`);
    return;
  }
  const request = new XMLHttpRequest();
  request.open("POST", location.href);
  request.responseType = "document";
  request.upload.addEventListener("progress", ({ loaded, total }) => (bar.value = loaded / (total || 1)));
  request.addEventListener("load", () => finish(request));
  request.addEventListener("error", () => showError("The upload broke off. Check the connection and try again."));
  errors.replaceChildren();
  setBusy(true);
  request.send(data);
});

// The back button may restore the page as it was left.
addEventListener("pageshow", () => setBusy(false));
