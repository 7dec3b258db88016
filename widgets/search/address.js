import { follow, h, request } from "../common/dom.js";
import { promptly } from "../common/history.js";

const OF_THE_SERVER = ["collection", "early"];

// Each search has an entry of its own in the browser's history, so Back and Forward go from person to person.
function initialize({ model }) {
  let shown = model.get("shown");
  let returning = null; // the entry that the browser has gone to, until the kernel has followed

  const write = () => !returning && history.replaceState({ entry: shown.entry }, "", address(shown.link));
  const writePromptly = promptly(write);
  model.on("change:shown", () => {
    const now = model.get("shown");
    if (returning && now.entry !== returning) return;
    if (!returning && now.entry !== shown.entry) {
      write();
      history.pushState({ entry: now.entry }, "", address(now.link));
    }
    [shown, returning] = [now, null];
    writePromptly();
  });
  function onPop({ state }) {
    if (!state?.entry || (!returning && state.entry === shown.entry)) return;
    returning = state.entry;
    request(model, "return", { entry: state.entry, link: location.search.slice(1) });
  }
  write();
  addEventListener("popstate", onPop);
  return () => removeEventListener("popstate", onPop);
}

/** The server's fields come first, so that a link which is cut short still opens the right collection. */
function address(link) {
  const kept = [...new URLSearchParams(location.search)].filter(([name]) => OF_THE_SERVER.includes(name));
  const own = [...new URLSearchParams(link)].filter(([name]) => !OF_THE_SERVER.includes(name));
  return new URL(`?${new URLSearchParams([...kept, ...own])}`, location).href;
}

function render({ model, el }) {
  const label = "Copy link";
  const button = h("button.ps-button", { onclick, title: "A link that restores this example, its settings and its marks" }, label);

  async function onclick() {
    const link = address(model.get("shown").link);
    try {
      await navigator.clipboard.writeText(link);
      button.textContent = "Copied";
      setTimeout(() => (button.textContent = label), 2000);
    } catch {
      prompt("Copy this link:", link); // browsers keep the clipboard from a class server, which is plain HTTP
    }
  }

  // An uploaded example cannot go into a link.
  follow(model, ["shown"], () => (button.disabled = !/(^|&)(query|name|outside)=[^&]/.test(model.get("shown").link)));
  el.append(button);
}

export default { initialize, render };
