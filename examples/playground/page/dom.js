// The page describes itself with h, and patch changes the document to match. Elements that
// stay are kept, and with them the focus, a drag and their CSS transitions.

// h describes an element, such as h("p.note", {title: "…"}, "text"). Children may be nested
// in arrays, and false or null stands for none. The attribute "key" identifies an element
// among its siblings, and one that starts with "on" is a handler.
export function h(selector, ...children) {
  const [tag, ...classes] = selector.split(".");
  const first = children[0];
  const attributes = first?.constructor === Object && !first.tag ? { ...children.shift() } : {};
  attributes.class = [...classes, ...[attributes.class].flat()].filter(Boolean).join(" ") || null;
  return { tag: tag || "div", attributes, children: children.flat(Infinity).filter((c) => c != null && c !== false) };
}

const SVG = "http://www.w3.org/2000/svg";

export function patch(parent, children) {
  const spare = new Map([...parent.childNodes].map((node) => [node.key, node]));
  let unkeyed = 0;
  const nodes = children.map((child) => {
    const key = `${child.tag}:${child.attributes?.key ?? `#${unkeyed++}`}`;
    const node = spare.get(key) ?? Object.assign(create(parent, child), { key });
    spare.delete(key);
    return node;
  });
  for (const node of spare.values()) node.remove();
  nodes.forEach((node, i) => {
    if (children[i].tag) update(node, children[i]);
    else if (node.data !== String(children[i])) node.data = children[i];
    if (parent.childNodes[i] !== node) parent.insertBefore(node, parent.childNodes[i] ?? null);
  });
}

function create(parent, { tag }) {
  if (!tag) return document.createTextNode("");
  return document.createElementNS(tag === "svg" ? SVG : parent.namespaceURI, tag);
}

function update(node, { attributes, children }) {
  const old = node.described ?? {};
  node.described = attributes;
  for (const name in { ...old, ...attributes }) {
    const value = attributes[name];
    if (name === "key" || (value === old[name] && name !== "checked")) continue;
    if (name.startsWith("on") || name === "value" || name === "checked") node[name] = value;
    else if (name === "style") node.style.cssText = value ?? "";
    else if (value == null) node.removeAttribute(name);
    else node.setAttribute(name, value);
  }
  patch(node, children);
}

export const times = (n, make) => Array.from({ length: n }, (_, i) => make(i));
