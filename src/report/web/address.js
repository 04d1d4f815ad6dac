// The address keeps the view, as in "#kernels?q=gemm&open=kernels:3". A control changes only the
// address, and everything that is shown follows from that. So links, Back and reloading all work.
/* exported readAddress, addressOf, visit, amendAddress, onAddress, followAddress */

/** @typedef {Record<string, string | null | undefined>} Settings those without a value are removed */

function readAddress() {
  const [tab, ...rest] = location.hash.slice(1).split("?");
  return { tab, settings: new URLSearchParams(rest.join("?")) };
}

/** @param {string} tab @param {Settings} changes @param {URLSearchParams} settings */
function addressOf(tab, changes = {}, settings = new URLSearchParams()) {
  for (const [name, value] of Object.entries(changes)) {
    if (value) settings.set(name, value);
    else settings.delete(name);
  }
  const query = settings.toString().replaceAll("%3A", ":");
  return `#${tab}${query && "?"}${query}`;
}

/** Goes to a view from which Back returns. @param {string} address @param {unknown} state */
function visit(address, state = null) {
  history.pushState(state, "", new URL(address, location.href));
  dispatchEvent(new Event("addresschange"));
}

/** Changes this view, without a step for Back. @param {Settings} changes */
function amendAddress(changes) {
  const { tab, settings } = readAddress();
  history.replaceState(
    history.state,
    "",
    new URL(addressOf(tab, changes, settings), location.href),
  );
  dispatchEvent(new Event("addresschange"));
}

/** @param {() => void} follow */
function onAddress(follow) {
  addEventListener("addresschange", follow);
  addEventListener("popstate", follow);
}

/**
 * Calls `show` with the values of some settings: at once, and when they change while `node` is shown.
 * @param {Element} node @param {string[]} names @param {(...values: string[]) => void} show
 */
function followAddress(node, names, show) {
  let shown = "";
  const follow = () => {
    const { settings } = readAddress();
    const values = names.map((name) => settings.get(name) ?? "");
    if (shown === JSON.stringify(values)) return;
    shown = JSON.stringify(values);
    show(...values);
  };
  follow();
  onAddress(() => node.closest(".panel:not([hidden])") && follow());
}
