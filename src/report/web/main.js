/* global summaryView, benchView, comparisonView */
{
  const holder = /** @type {HTMLElement} */ (document.getElementById("data"));
  /** @type {Record<string, (data: Data) => Child[]>} */
  const views = { summary: summaryView, bench: benchView, comparison: comparisonView };
  for (const part of views[holder.dataset.view ?? ""](JSON.parse(holder.textContent ?? ""))) {
    if (part) document.querySelector("main")?.append(part);
  }
}
