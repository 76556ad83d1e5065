// Finding and filling elements. All that comes from the server is shown as text.

/**
 * @template {HTMLElement} T
 * @param {ParentNode} parent
 * @param {string} selector
 * @param {new () => T} type
 */
export function find(parent, selector, type) {
  const element = parent.querySelector(selector);
  if (!(element instanceof type)) throw new Error(`The page lacks ${selector}.`);
  return element;
}

/**
 * Give an element its text, and hide it if there is none. Unchanged text stays selected.
 * @param {ParentNode} parent
 * @param {string} selector
 * @param {string} text
 */
export function write(parent, selector, text) {
  const element = find(parent, selector, HTMLElement);
  if (element.textContent !== text) element.textContent = text;
  element.hidden = !text;
  return element;
}
