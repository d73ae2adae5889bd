export const byId = (id) => document.getElementById(id);

/** Strings become text nodes: this is the only way that a user's words reach the page. */
export function element(name, properties, ...children) {
  const made = Object.assign(document.createElement(name), properties);
  made.append(...children.filter(Boolean));
  return made;
}
