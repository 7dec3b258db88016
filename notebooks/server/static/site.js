// The frame around the dashboards: light and dark, menus, and what the server has to say while a page is open.
(() => {
  window.voila_heartbeat = () => {}; // Voilà writes calls to it into a slow page, to keep the connection open

  const PATIENCE = 15_000, EVERY = 3000; // milliseconds: for the server's answer, and between two questions to it
  const SLOW_START = 30_000;
  const SHOW_PARTS_AFTER = 2000; // then a notebook that is still running shows its text and tables as they come

  const base = document.querySelector('meta[name="personsearch-base"]').content;
  const root = document.documentElement;
  setTimeout(() => root.classList.add("site-slow"), SHOW_PARTS_AFTER);
  const system = matchMedia("(prefers-color-scheme: dark)");
  const applyTheme = () => (root.dataset.theme = localStorage.getItem("theme") ?? (system.matches ? "dark" : "light"));
  system.addEventListener("change", applyTheme);
  applyTheme();

  const collection = new URLSearchParams(location.search).get("collection");
  const closeMenus = (but) => document.querySelectorAll(".site-menu[open]").forEach((menu) => (menu.open = menu === but));

  // The skip link leads to the first result where there is one, and leaves no step in the history.
  document.addEventListener("click", (event) => {
    if (!event.target.closest(".site-skip")) return;
    event.preventDefault();
    const result = [...document.querySelectorAll('.ps-feedback .ps-tile[tabindex="0"]')].find((tile) => tile.offsetParent);
    (result && !result.closest(".site-lesson") ? result : document.getElementById("content")).focus();
  });
  document.addEventListener("click", ({ target }) => {
    closeMenus(target.closest(".site-menu"));
    if (!target.closest(".site-theme")) return;
    localStorage.setItem("theme", root.dataset.theme === "dark" ? "light" : "dark");
    applyTheme();
  });
  document.addEventListener("focusin", ({ target }) => target.id !== "content" && closeMenus(target.closest(".site-menu")));
  // ipywidgets leaves a slider's handle without a name, so a screen reader would say only "slider".
  document.addEventListener("focusin", ({ target }) => {
    if (target.matches(".noUi-handle")) target.ariaLabel = target.closest(".widget-slider")?.querySelector(".widget-label")?.textContent;
  });
  document.addEventListener("keydown", ({ key, target }) => {
    if (key !== "Escape") return;
    target.closest(".site-menu")?.querySelector("summary").focus();
    closeMenus();
  });
  // Voilà stops its kernel when the browser first sets out to leave, though the page may live on. Tell it at the end.
  addEventListener("beforeunload", (event) => event.isTrusted && event.stopImmediatePropagation());
  addEventListener("pagehide", () => dispatchEvent(new Event("beforeunload")));
  // A page that comes back from the browser's history has lost its kernel.
  addEventListener("pageshow", ({ persisted }) => persisted && location.reload());

  function keepCollectionInLinks() {
    for (const link of document.querySelectorAll("a[href]")) {
      const url = new URL(link.href);
      const isPage = url.origin === location.origin && url.pathname.endsWith(".ipynb") && !link.getAttribute("href").startsWith("#");
      if (!isPage || url.searchParams.has("collection")) continue;
      url.searchParams.set("collection", collection);
      link.href = url;
    }
  }

  async function status() {
    const config = document.getElementById("jupyter-config-data");
    const page = location.pathname.split("/").pop();
    const query = { page, ...(collection && { collection }), ...(config && { kernel: JSON.parse(config.textContent).kernelId }) };
    try {
      return await (await fetch(`${base}status?${new URLSearchParams(query)}`, { signal: AbortSignal.timeout(PATIENCE) })).json();
    } catch {
      return { unreachable: true, error: "The server cannot be reached. If it was started again, open the address that it printed." };
    }
  }

  async function followIndexing(card) {
    const now = await status();
    if (now.opens) return location.reload();
    const bar = card.querySelector("progress");
    if (now.share) bar.value = now.share;
    else bar.removeAttribute("value");
    bar.hidden = Boolean(now.error);
    card.querySelector(".site-progress").textContent = now.error ? "" : now.progress;
    card.querySelector(".ps-error").textContent = now.error;
    const early = card.querySelector("button");
    early.hidden = !now.opens_early;
    early.onclick = () => (location.search += "&early=1");
    if (!now.error) setTimeout(followIndexing, 250, card);
  }

  const notice = () => document.querySelector(".site-notice");
  let [server, connected, stopped] = [{ ready: true }, true, false];

  /** What there is to say, with a link if there is something to do, and whether the page can still act. */
  function news() {
    const reload = ["Reload the page", location.href];
    if (stopped || server.alive === false) return { text: "This page has lost its kernel. Your marks are kept.", link: reload, dead: true };
    if (server.unreachable) return { text: `${server.error} Your marks are kept, and the page waits.`, link: reload, dead: true };
    if (!connected) return { text: "The connection was lost. Your marks are kept, and the page is trying again.", link: reload, dead: true };
    if (server.study) return { text: "The host has started a study.", link: ["Take part", `${base}study.ipynb`] };
    const isSlow = document.querySelector(".site-notebook:not(.site-drawn)") && performance.now() > SLOW_START;
    if (isSlow) return { text: "This page is taking long to start.", link: reload };
    return { text: server.error || (server.ready ? "" : `${server.doing}. ${server.progress}.`) };
  }

  // A page that cannot act takes no input either, so that nothing which the user does goes nowhere.
  function showNews() {
    const { text, link, dead = false } = news();
    const [words, anchor] = notice().children;
    const main = document.getElementById("content");
    [words.textContent, notice().hidden, anchor.hidden] = [text, !text, !link];
    if (link) [anchor.textContent, anchor.href] = link;
    notice().classList.toggle("site-dead", dead);
    if (main.inert && !dead) dispatchEvent(new Event("personsearch-reconnected"));
    main.inert = dead;
  }

  let nextQuestion;
  async function followServer() {
    clearTimeout(nextQuestion);
    server = await status();
    if (server.study === "must") return location.assign(`${base}study.ipynb`); // any other page could give the answers away
    showNews();
    clearTimeout(nextQuestion);
    nextQuestion = setTimeout(followServer, EVERY);
  }

  function watch(kernel) {
    kernel.statusChanged.connect((_, status) => {
      stopped ||= ["dead", "restarting", "autorestarting"].includes(status); // a new kernel knows none of the widgets
      if (stopped) showNews();
    });
    kernel.connectionStatusChanged.connect((_, status) => {
      connected = status === "connected";
      showNews();
    });
    for (const change of ["online", "offline", "focus"]) addEventListener(change, followServer);
  }

  // Voilà would draw before the widgets' state has come, and ipywidgets then gives up for good on a model that comes
  // during its last wait for it. So the outputs are drawn here, afterwards.
  async function draw(notebook) {
    while (!window.jupyterapp?.widgetManager?.restoredStatus) await new Promise((wake) => setTimeout(wake, 20));
    const { rendermime, kernel } = jupyterapp.widgetManager;
    watch(kernel);
    const drawings = [...notebook.querySelectorAll(".site-output > script")].map((script) => {
      const output = JSON.parse(script.textContent);
      const type = rendermime.preferredMimeType(output.data, "any");
      if (!type) return;
      const renderer = rendermime.createRenderer(type);
      renderer.addClass("jp-OutputArea-output");
      renderer.constructor.attach(renderer, script.parentElement);
      script.remove();
      return renderer.renderModel(output).catch((error) => (renderer.node.textContent = error.message));
    });
    await Promise.all(drawings);
    notebook.classList.add("site-drawn");
  }

  document.addEventListener("DOMContentLoaded", () => {
    const [card, notebook] = [document.getElementById("waiting"), document.querySelector(".site-notebook")];
    if (collection) keepCollectionInLinks();
    if (location.hash === "#open") document.getElementById("source")?.focus();
    if (card) followIndexing(card);
    if (notebook) draw(notebook);
    if (notebook || (!card && notice()?.hasAttribute("data-visitor"))) followServer();
  });
})();
