const MORE_ROWS = 200;
const alphabet = new Intl.Collator("en", { numeric: true });
const count = (number) => number.toLocaleString("en");

// An unknown number or an empty cell comes last, whichever way the column is sorted.
function compare(one, other, sign) {
  const [a, b] = [one, other].map((cell) => cell.dataset.value ?? cell.textContent);
  if (a === "" || b === "") return (a === "") - (b === "");
  const difference = a.replaceAll(",", "") - b.replaceAll(",", "");
  return sign * (Number.isNaN(difference) ? alphabet.compare(a, b) : difference);
}

const fullNames = new Map(
  [...document.querySelectorAll("#kernels td[title]")].map((cell) => [cell.dataset.kernel, cell.title.toLowerCase()]),
);

function holds(cell, wanted) {
  return cell.textContent.toLowerCase().includes(wanted) || fullNames.get(cell.dataset.kernel)?.includes(wanted);
}

// Only the rows that are shown stay in the document, which keeps thousands of them quick.
function activate(listing) {
  const parts = ["input", "output", ":scope > button", "tbody"];
  const [filter, status, more, body] = parts.map((part) => listing.querySelector(part));
  const headings = [...listing.querySelectorAll("th:has(button)")];
  const rows = [...body.rows];
  let most = Number(listing.dataset.first);
  listing.classList.add("active");

  function show() {
    const wanted = filter.value.trim().toLowerCase();
    const found = wanted ? rows.filter((row) => [...row.cells].some((cell) => holds(cell, wanted))) : rows;
    body.replaceChildren(...found.slice(0, most));
    const matches = found.length ? `${count(found.length)} of ${count(rows.length)} rows` : "No row has that text";
    status.textContent = wanted && matches;
    more.hidden = found.length <= most;
    more.textContent = `Show more: ${count(most)} of ${count(found.length)} are listed`;
  }

  headings.forEach((heading, column) => {
    heading.onclick = () => {
      const order = heading.getAttribute("aria-sort");
      const descending = order ? order === "ascending" : heading.classList.contains("number");
      headings.forEach((each) => each.removeAttribute("aria-sort"));
      heading.setAttribute("aria-sort", descending ? "descending" : "ascending");
      rows.sort((one, other) => compare(one.cells[column], other.cells[column], descending ? -1 : 1));
      show();
    };
  });
  filter.oninput = show;
  filter.hidden = rows.length < 12;
  more.onclick = () => {
    const next = most;
    most += MORE_ROWS;
    show();
    body.rows[next].querySelector("a")?.focus();
  };
  show();
}
document.querySelectorAll(".listing").forEach(activate);

const figures = document.getElementById("figures");
function showFigure() {
  const [name, level] = ["figure", "level"].map((choice) => figures.elements[choice].value);
  const all = [...figures.querySelectorAll("figure")];
  const named = all.filter((figure) => figure.dataset.name === name);
  const shown = named.find((figure) => figure.dataset.level === level) ?? named[0];
  all.forEach((figure) => (figure.hidden = figure !== shown));
  for (const choice of figures.elements.level) {
    choice.disabled = !named.some((figure) => figure.dataset.level === choice.value);
    choice.checked ||= choice.value === shown.dataset.level;
  }
}
if (figures) {
  figures.onchange = showFigure;
  showFigure();
}

// The style shows the view that the address names. This prepares it, or says that there is none.
function arrive() {
  document.querySelectorAll(".launch:target .listing:not(.active)").forEach(activate);
  const [notice, id] = [document.getElementById("no-view"), location.hash.match(/^#launch-(\d+)/)?.[1]];
  notice.hidden = !id || Boolean(document.getElementById(location.hash.slice(1)));
  notice.textContent = `This page has no view of that launch. For one, run sassline report with --launch ${id}.`;
}
addEventListener("load", arrive);
addEventListener("hashchange", arrive);

// Coming back from a launch, the reader is where they left.
let cameFrom;
addEventListener("click", ({ target }) => (cameFrom = target.closest("#program a") ?? cameFrom));
addEventListener("hashchange", () => document.querySelector(".launch:target") ?? cameFrom?.focus());
addEventListener("keydown", ({ key, target }) => {
  // In a filter that has text, Escape clears that.
  if (key === "Escape" && !target.value) document.querySelector(".launch:target nav a")?.click();
});
