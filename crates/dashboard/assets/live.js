// Keeps a page current, and adds the keys. Every page also works without it.

const THEME_KEY = "fleethub-theme";
/** The server sends a sign of life every 10 s. */
const SILENCE_MS = 25000;
const PAUSE_MS = 500;
const RETRY_MS = 2000;

/**
 * Makes `old` equal to `fresh` in place, so that focus, typed text and open details stay.
 * @param {Node} old
 * @param {Node} fresh
 */
function morph(old, fresh) {
  if (!(old instanceof Element && fresh instanceof Element)) {
    if (old.nodeValue !== fresh.nodeValue) old.nodeValue = fresh.nodeValue;
    return;
  }
  if (old.isEqualNode(fresh)) return;
  for (const name of old.getAttributeNames()) {
    if (!fresh.hasAttribute(name) && name !== "open") old.removeAttribute(name);
  }
  for (const { name, value } of fresh.attributes) {
    if (old.getAttribute(name) !== value) old.setAttribute(name, value);
  }
  const identify = (/** @type {Node} */ node) => `${node.nodeName} ${node instanceof Element ? node.id : ""}`;
  /** @type {Map<string, ChildNode[]>} */
  const spare = new Map();
  for (const child of old.childNodes) {
    const twins = spare.get(identify(child)) ?? [];
    spare.set(identify(child), twins);
    twins.push(child);
  }
  const pairs = [...fresh.childNodes].map((child) => ({ child, kept: spare.get(identify(child))?.shift() }));
  for (const gone of [...spare.values()].flat()) gone.remove();
  let next = old.firstChild;
  for (const { child, kept } of pairs) {
    if (kept) morph(kept, child);
    if (kept && kept === next) next = kept.nextSibling;
    else old.insertBefore(kept ?? child, next);
  }
}

/** As the server writes it, but by the present time. */
function showTimes() {
  for (const element of document.querySelectorAll("time")) {
    const ahead = Math.trunc((Date.parse(element.dateTime) - Date.now()) / 1000);
    const seconds = Math.abs(ahead);
    const [size, unit] = seconds < 120 ? [1, "s"] : seconds < 7200 ? [60, "m"] : seconds < 172800 ? [3600, "h"] : [86400, "d"];
    const span = `${Math.floor(seconds / size)}${unit}`;
    const text = ahead > 0 ? `in ${span}` : `${span} ago`;
    if (element.textContent !== text && !Number.isNaN(ahead)) element.textContent = text;
  }
}

/** @param {boolean} isConnected */
function showConnection(isConnected) {
  document.getElementById("disconnected")?.toggleAttribute("hidden", isConnected);
}

async function refresh() {
  const response = await fetch(location.href, { redirect: "manual", signal: AbortSignal.timeout(SILENCE_MS) });
  // The sign-in has ended, here or at a proxy.
  if (response.status === 401 || response.type === "opaqueredirect") return location.reload();
  const fresh = new DOMParser().parseFromString(await response.text(), "text/html");
  if (!fresh.getElementById("main")) throw new Error("a proxy has answered in the dashboard's place");
  if (fresh.body.dataset.events !== document.body.dataset.events) return location.reload();
  const focused = document.activeElement?.id;
  for (const id of ["main", "sections"]) {
    const [old, next] = [document.getElementById(id), fresh.getElementById(id)];
    if (old && next) morph(old, next);
  }
  document.title = fresh.title;
  // A cell that has moved to another revision is another element.
  if (focused && document.activeElement === document.body) document.getElementById(focused)?.focus({ preventScroll: true });
  showTimes();
}

/**
 * Fetches the page again after each change, one fetch at a time. A hidden tab holds no connection.
 * @param {string} path
 */
function follow(path) {
  /** @type {EventSource | undefined} */
  let source;
  let [isStale, isFetching, timer] = [false, false, 0];

  const catchUp = async () => {
    isStale = true;
    if (isFetching) return;
    isFetching = true;
    while (isStale) {
      isStale = false;
      await refresh().then(() => showConnection(source?.readyState === EventSource.OPEN || document.hidden), lose);
      await new Promise((resolve) => setTimeout(resolve, PAUSE_MS));
    }
    isFetching = false;
  };
  const expectLife = () => {
    clearTimeout(timer);
    timer = setTimeout(lose, SILENCE_MS);
  };
  const lose = () => {
    showConnection(false);
    source?.close();
    clearTimeout(timer);
    timer = setTimeout(connect, RETRY_MS);
  };
  const connect = () => {
    source?.close();
    clearTimeout(timer);
    if (document.hidden) return;
    const opened = new EventSource(path);
    source = opened;
    opened.addEventListener("message", catchUp);
    for (const type of ["message", "alive"]) opened.addEventListener(type, expectLife);
    opened.addEventListener("error", () => {
      // It was answered and refused, so the page can say why.
      if (opened.readyState === EventSource.CLOSED) catchUp();
      lose();
    });
    expectLife();
  };
  document.addEventListener("visibilitychange", connect);
  connect();
}

/**
 * The cell that a key leads to.
 * @param {HTMLElement} cell
 * @param {string} key
 * @returns {Element | null | undefined}
 */
function neighbour(cell, key) {
  const cells = [...(cell.parentElement?.querySelectorAll("a") ?? [])];
  const below = key === "ArrowDown" ? 1 : -1;
  const distance = (/** @type {HTMLElement} */ other) =>
    Math.abs(other.offsetTop - cell.offsetTop) * 1000 + Math.abs(other.offsetLeft - cell.offsetLeft);
  switch (key) {
    case "ArrowLeft":
      return cell.previousElementSibling;
    case "ArrowRight":
      return cell.nextElementSibling;
    case "Home":
      return cells.at(0);
    case "End":
      return cells.at(-1);
    case "ArrowUp":
    case "ArrowDown":
      return cells.filter((other) => (other.offsetTop - cell.offsetTop) * below > 0).sort((a, b) => distance(a) - distance(b))[0];
    default:
      return null;
  }
}

/** @param {KeyboardEvent} event */
function handleKey(event) {
  const { target, key } = event;
  if (!(target instanceof HTMLElement) || target.matches("input, select") || event.altKey || event.ctrlKey || event.metaKey) return;
  const next = key === "/" ? document.getElementById("search") : target.matches(".cells a") && neighbour(target, key);
  if (next instanceof HTMLElement) {
    event.preventDefault();
    next.focus();
  }
}

function switchTheme() {
  const { dataset } = document.documentElement;
  const isDark = dataset.theme ? dataset.theme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
  dataset.theme = isDark ? "light" : "dark";
  localStorage.setItem(THEME_KEY, dataset.theme);
}

document.addEventListener("DOMContentLoaded", () => {
  document.getElementById("theme")?.addEventListener("click", switchTheme);
  document.addEventListener("keydown", handleKey);
  let isUsingKeys = false;
  for (const type of ["keydown", "pointerdown"]) {
    document.addEventListener(type, () => {
      isUsingKeys = type === "keydown";
    });
  }
  // The arrow keys change a select at each step, so only the pointer sends its form at once.
  document.addEventListener("change", ({ target }) => {
    if (target instanceof HTMLSelectElement && !isUsingKeys) target.form?.requestSubmit();
  });
  setInterval(showTimes, 1000);
  if (document.body.dataset.events) follow(document.body.dataset.events);
});

// Before the first paint.
document.documentElement.dataset.theme = localStorage.getItem(THEME_KEY) ?? "";
