const table = document.getElementById("launches");
const headings = [...table.tHead.rows[0].cells];
const rows = [...table.tBodies[0].rows];
const alphabet = new Intl.Collator("en", { numeric: true });

// An unknown number comes last, whichever way the column is sorted.
function compare(one, other, sign) {
  const [a, b] = [one.dataset.value, other.dataset.value];
  if (a === undefined) return sign * alphabet.compare(one.textContent, other.textContent);
  return a === "" || b === "" ? (a === "") - (b === "") : sign * (a - b);
}

headings.forEach((heading, column) => {
  heading.onclick = () => {
    const order = heading.getAttribute("aria-sort");
    const descending = order ? order === "ascending" : heading.classList.contains("number");
    headings.forEach((each) => each.removeAttribute("aria-sort"));
    heading.setAttribute("aria-sort", descending ? "descending" : "ascending");
    rows.sort((one, other) => compare(one.cells[column], other.cells[column], descending ? -1 : 1));
    const sorted = document.createDocumentFragment();
    rows.forEach((row) => sorted.append(row));
    table.tBodies[0].append(sorted);
  };
});

document.getElementById("filter").oninput = ({ target }) => {
  const wanted = target.value.toLowerCase();
  rows.forEach((row) => (row.hidden = !row.textContent.toLowerCase().includes(wanted)));
};

document.getElementById("overview").onchange = ({ target }) => {
  document.querySelectorAll("[data-level]").forEach((chart) => (chart.hidden = chart.dataset.level !== target.value));
};

function reveal(hash) {
  document.getElementById(hash.slice(1))?.setAttribute("open", "");
}
document.onclick = ({ target }) => reveal(target.closest("a")?.getAttribute("href") ?? "");
onhashchange = () => reveal(location.hash);
reveal(location.hash);
