// Starts the page. It is the last of the scripts.
/* global summaryPage, benchPage, comparisonPage, nameBlocks, showPage */
{
  const holder = /** @type {HTMLElement} */ (document.getElementById("data"));
  const data = JSON.parse(holder.textContent ?? "");
  /** @type {Record<string, (data: Data) => Page>} */
  const pages = { summary: summaryPage, bench: benchPage, comparison: comparisonPage };
  nameBlocks(data.blocks);
  showPage(pages[holder.dataset.view ?? ""](data));
}
