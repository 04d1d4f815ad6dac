// Makes elements. Text only ever enters the page as text nodes and as attributes' values.
/* exported element, section, button, labelledSelect, capitalised, breakable */

/** @typedef {Record<string, any>} Data */
/** @typedef {Node | string | null | undefined | false} Child */

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag @param {Record<string, string>} attributes @param {Child[]} children
 */
function element(tag, attributes = {}, ...children) {
  const made = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) made.setAttribute(name, value);
  for (const child of children) if (child) made.append(child);
  return made;
}

/** @param {string} title @param {Child[]} children */
function section(title, ...children) {
  return element("section", {}, element("h2", {}, title), ...children);
}

/** @param {Record<string, string>} attributes @param {() => void} act @param {Child[]} children */
function button(attributes, act, ...children) {
  const made = element("button", { type: "button", ...attributes }, ...children);
  made.addEventListener("click", act);
  return made;
}

/**
 * @param {string} label @param {[value: string, text: string][]} choices
 * @param {(value: string) => void} choose
 */
function labelledSelect(label, choices, choose) {
  const options = choices.map(([value, text]) => element("option", { value }, text));
  const select = element("select", {}, ...options);
  select.addEventListener("change", () => choose(select.value));
  return { node: element("label", { class: "choice" }, label, select), select };
}

/** Lets a long name break between its words, before it breaks inside one. @param {string} name */
function breakable(name) {
  const words = name.split(/(?<=[^_]_|::|[<#…])(?=[A-Za-z])/);
  const pieces = words.flatMap((word, index) => [index > 0 && element("wbr"), word]);
  return element("span", {}, ...pieces);
}

/** @param {string} text */
function capitalised(text) {
  return text.charAt(0).toUpperCase() + text.slice(1);
}
