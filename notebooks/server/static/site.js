// The frame around the dashboards: light and dark, menus, and what the server has to say while a page is open.
(() => {
  window.voila_heartbeat = () => {}; // Voilà writes calls to it into a slow page, to keep the connection open

  const root = document.documentElement;
  const system = matchMedia("(prefers-color-scheme: dark)");
  const applyTheme = () => (root.dataset.theme = localStorage.getItem("theme") ?? (system.matches ? "dark" : "light"));
  system.addEventListener("change", applyTheme);
  applyTheme();

  const collection = new URLSearchParams(location.search).get("collection");
  const closeMenus = (but) => document.querySelectorAll(".site-menu[open]").forEach((menu) => (menu.open = menu === but));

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
      return await (await fetch(`/status?${new URLSearchParams(query)}`)).json();
    } catch {
      return { error: "The server cannot be reached. When it runs again, open the address that it prints." };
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
    early.hidden = !(now.opens_early && now.share > 0);
    early.onclick = () => (location.search += "&early=1");
    if (!now.error) setTimeout(followIndexing, 250, card);
  }

  async function followKernel(notice) {
    const now = await status();
    const text = now.alive === false ? "This page was disconnected for too long. Reload it to carry on." : now.error;
    notice.textContent = text || (now.ready ? "" : `${now.doing}. ${now.progress}.`);
    notice.hidden = !notice.textContent;
    setTimeout(followKernel, now.ready ? 10_000 : 2_000, notice);
  }

  // Voilà would draw before the widgets' state has come, and ipywidgets then gives up for good on a model that comes
  // during its last wait for it. So the outputs are drawn here, afterwards.
  async function draw(notebook) {
    while (!window.jupyterapp?.widgetManager?.restoredStatus) await new Promise((wake) => setTimeout(wake, 20));
    const { rendermime } = jupyterapp.widgetManager;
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
    if (notebook) {
      draw(notebook);
      followKernel(document.querySelector(".site-notice"));
    }
  });
})();
