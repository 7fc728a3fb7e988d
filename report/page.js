// Sorts and searches tables. The page is complete without it.

/** @type {(a: HTMLTableCellElement, b: HTMLTableCellElement, sign: number) => number} */
const compare = (a, b, sign) => {
  const x = a.dataset.value, y = b.dataset.value;
  if (x && y) return sign * (Number(x) - Number(y));
  if (x || y) return x ? -1 : 1; // undefined values stay last
  return sign * a.textContent.localeCompare(b.textContent, "en", { numeric: true });
};

/** @type {(table: HTMLTableElement) => void} */
const addSorting = (table) => {
  const headers = [...table.tHead.rows[0].cells], body = table.tBodies[0];
  headers.forEach((header, column) => {
    const button = document.createElement("button");
    button.append(...header.childNodes);
    header.append(button);
    button.addEventListener("click", () => {
      const sign = header.ariaSort === "ascending" ? -1 : 1;
      for (const other of headers) other.ariaSort = null;
      header.ariaSort = sign > 0 ? "ascending" : "descending";
      body.append(...[...body.rows].sort((a, b) => compare(a.cells[column], b.cells[column], sign)));
    });
  });
};

/** @type {(table: HTMLTableElement) => void} */
const addSearch = (table) => {
  const rows = table.tBodies[0].rows, input = document.createElement("input");
  input.type = "search";
  input.placeholder = input.ariaLabel = `Search ${rows.length.toLocaleString("en")} rows`;
  input.addEventListener("input", () => {
    for (const row of rows) row.hidden = !row.textContent.toLowerCase().includes(input.value.toLowerCase());
  });
  table.parentElement.before(input);
};

document.querySelectorAll("table.sortable").forEach(addSorting);
document.querySelectorAll(".long table").forEach(addSearch);
