// What every page has: a header, tabs that are filled when first shown, and one dialog.
/* global element, button, breakable, readAddress, addressOf, visit, amendAddress, onAddress */
/* exported showPage, openDialog */

/**
 * @typedef {object} Tab
 * @property {string} id its name in the address
 * @property {string} title
 * @property {(panel: HTMLElement) => void} fill the panel is visible by then
 * @property {boolean} [isWide]
 *
 * @typedef {{title: string, content: Child[]}} Details
 *
 * @typedef {object} Page
 * @property {string} name tells this page from others in the browser's tabs
 * @property {Child[]} header
 * @property {Tab[]} tabs
 * @property {(key: string) => Details | null} details what the setting `open` opens
 */

/** @param {string} key */
function openDialog(key) {
  const { tab, settings } = readAddress();
  const openedDialog = !settings.has("open");
  visit(addressOf(tab, { open: key }, settings), { openedDialog });
}

/** @param {Page["details"]} detailsOf */
function addDialog(detailsOf) {
  const dialog = element("dialog", { "aria-labelledby": "dialog-title" });
  document.body.append(dialog);
  dialog.addEventListener("click", (event) => event.target === dialog && dialog.close());
  dialog.addEventListener("close", () => {
    if (dialog.open || !readAddress().settings.has("open")) return;
    if (history.state?.openedDialog) history.back();
    else amendAddress({ open: null });
  });
  let shownKey = "";
  return () => {
    const key = readAddress().settings.get("open") ?? "";
    if (key === shownKey) return;
    shownKey = key;
    const details = key ? detailsOf(key) : null;
    if (!details) return dialog.close();
    const close = button({}, () => dialog.close(), "Close");
    dialog.replaceChildren(
      element("header", {}, element("h2", { id: "dialog-title" }, breakable(details.title)), close),
      element("div", {}, ...details.content),
    );
    if (!dialog.open) dialog.showModal();
    close.focus();
  };
}

/** Returns a function that shows the tab which the address names. @param {Page} page */
function addTabs({ name, header, tabs }) {
  const links = tabs.map((tab) => element("a", { href: `#${tab.id}` }, tab.title));
  const panels = tabs.map((tab) =>
    element("div", {
      class: tab.isWide ? "panel wide" : "panel",
      "data-tab": tab.id,
      tabindex: "-1",
      hidden: "",
    }),
  );
  const navigation = tabs.length > 1 && element("nav", { "aria-label": "Views" }, ...links);
  document.body.prepend(element("header", {}, element("div", {}, ...header, navigation)));
  document.querySelector("main")?.append(...panels);
  return () => {
    const { tab, settings } = readAddress();
    const shown = Math.max(
      0,
      tabs.findIndex((it) => it.id === tab),
    );
    for (const [index, panel] of panels.entries()) {
      panel.hidden = index !== shown;
      links[index].ariaCurrent = index === shown ? "page" : null;
    }
    // A tab's link leads back to the view that it was left in.
    links[shown].href = addressOf(tabs[shown].id, { open: null }, settings);
    document.title = [name, shown > 0 && tabs[shown].title, "kernlap"].filter(Boolean).join(" · ");
    if (!panels[shown].hasChildNodes()) tabs[shown].fill(panels[shown]);
  };
}

/** Starts a new view at its top, and leaves the keyboard there. @param {MouseEvent} event */
function followLink(event) {
  const link = event.target instanceof Element && event.target.closest("a[href^='#']");
  if (!link || event.ctrlKey || event.metaKey || event.shiftKey) return;
  event.preventDefault();
  visit(link.getAttribute("href") ?? "");
  scrollTo(0, 0);
  const panel = /** @type {HTMLElement} */ (document.querySelector(".panel:not([hidden])"));
  /** @type {HTMLElement} */
  const keyTaker = panel.querySelector("[role=application]") ?? panel;
  if (!link.closest("nav")) keyTaker.focus({ preventScroll: true });
}

/** @param {Page} page */
function showPage(page) {
  const showTab = addTabs(page);
  const showDialog = addDialog(page.details);
  const show = () => {
    showTab();
    showDialog();
  };
  onAddress(show);
  addEventListener("click", followLink);
  show();
}
