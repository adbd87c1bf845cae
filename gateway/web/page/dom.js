// All text enters the page through append(), so that a name stays text.
function make(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  node.append(...children);
  return node;
}

export const html = (tag, attributes, ...children) => make(document.createElement(tag), attributes, children);

export const svg = (tag, attributes, ...children) =>
  make(document.createElementNS('http://www.w3.org/2000/svg', tag), attributes, children);

export const fill = (id, ...children) => document.getElementById(id).replaceChildren(...children);

export const clock = time => new Date(time).toLocaleTimeString([], {hour: '2-digit', minute: '2-digit', hourCycle: 'h23'});
