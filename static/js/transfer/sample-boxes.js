// Shows one triplet's boxes alone while its row is pointed at, focused or pressed.

const photo = document.querySelector(".sample-photo svg");
const rows = [...document.querySelectorAll(".triplet-list button")];
let pressed = null;

function show(row) {
  photo.querySelector(".singled-out")?.classList.remove("singled-out");
  if (row) document.getElementById(row.getAttribute("aria-controls")).classList.add("singled-out");
}

for (const row of rows) {
  for (const type of ["mouseenter", "focus"]) row.addEventListener(type, () => show(row));
  for (const type of ["mouseleave", "blur"]) row.addEventListener(type, () => show(pressed));
  row.addEventListener("click", () => {
    pressed = pressed === row ? null : row;
    for (const each of rows) each.setAttribute("aria-pressed", each === pressed);
    show(pressed);
  });
}
