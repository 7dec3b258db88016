import { errorBox, follow, h, request } from "../common/dom.js";
import { silenceOthers, videoScreen } from "./screen.js";

export default {
  render({ model, el }) {
    const stage = h("div.ps-stage");
    const caption = h("div.ps-note");
    let screen;
    follow(model, ["showing"], () => {
      const showing = model.get("showing");
      screen?.close();
      screen = showing.video && videoScreen(showing.video, showing.box, showing.boxed);
      stage.replaceChildren(screen ? screen.element : "Nothing is playing");
      caption.textContent = (showing.caption ?? "") + (showing.goes_on ?? "");
      if (showing.goes_on) screen.video.addEventListener("ended", () => request(model, "ended"));
      if (!screen) return;
      screen.video.controls = true;
      screen.video.addEventListener("play", silenceOthers);
      screen.play();
    });
    el.append(h("div.ps-player", {}, stage, caption, errorBox(model)));
    return () => screen?.close();
  },
};
