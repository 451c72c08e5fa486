// Takes the steps that page.rs lists, and leaves in the page what it showed after each.

/** @param {string} selector */
const one = (selector) => /** @type {HTMLInputElement} */ (document.querySelector(selector));
/** @param {string} selector */
const all = (selector) => [...document.querySelectorAll(selector)];

/** @type {Record<string, (element: HTMLInputElement, value: string) => void>} */
const ACTIONS = {
  click: (element) => element.click(),
  key: (element, key) => element.dispatchEvent(new KeyboardEvent("keydown", { key })),
  set: (element, value) => {
    element.value = value;
    element.dispatchEvent(new Event("input", { bubbles: true }));
  },
  scroll: (element, top) => {
    element.scrollTop = Number(top);
    element.dispatchEvent(new Event("scroll"));
  },
};

const look = () => ({
  title: document.title,
  count: one("#count").textContent,
  names: all(".row .name").map((name) => name.textContent),
  detail: one("#detail").textContent,
  sheet: all("#sheet tr").map((row) => [...row.children].map((entry) => entry.textContent)),
  elements: all("*").length,
  // Whatever would load something from outside the page.
  foreign: all("[src], [href]").length,
});

/** @type {[string, string, string][]} */
const steps = JSON.parse(one("#steps").textContent ?? "");
const seen = [look()];
for (const [action, selector, value] of steps) {
  ACTIONS[action](one(selector), value);
  seen.push(look());
}

// Escaped so that the page's serialiser has nothing to change.
const escaped = (/** @type {string} */ c) => `\\u${c.charCodeAt(0).toString(16).padStart(4, "0")}`;
const note = document.createElement("pre");
note.id = "seen";
note.textContent = JSON.stringify(seen).replace(/[<>&\u00a0]/g, escaped);
document.body.append(note);
