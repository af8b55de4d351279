// Building the page. Users' text only ever goes in as text nodes.

const byId = (id) => document.getElementById(id);
const printable = (text) => String(text).replace(/\p{Cc}/gu, " ");
const counted = (count, noun) => `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;

function element(tag, properties, ...children) {
  const node = Object.assign(document.createElement(tag), properties);
  node.append(...children.map((child) => (child instanceof Node ? child : printable(child))));
  return node;
}

function write(id, text) {
  byId(id).textContent = printable(text);
}

function tell(message) {
  write("message", message);
  byId("message").hidden = !message;
  if (message) byId("message").scrollIntoView({ block: "nearest" });
}

function marked(runs) {
  return runs.map((run) => (Array.isArray(run) ? element("mark", { title: run[1] }, run[0]) : run));
}

function isSelectingText() {
  return !getSelection().isCollapsed;
}

// As a player shows it, such as 1:05 or 1:02:03.5.
function clock(time, withTenths = false) {
  const tenths = Math.floor(10 * (time + NEARLY));
  const [hours, minutes, seconds] = [tenths / 36000, (tenths / 600) % 60, (tenths / 10) % 60].map(Math.floor);
  const two = (number) => String(number).padStart(2, "0");
  return `${hours ? `${hours}:${two(minutes)}` : minutes}:${two(seconds)}${withTenths ? `.${tenths % 10}` : ""}`;
}
