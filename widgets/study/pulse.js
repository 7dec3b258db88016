import { errorBox, request } from "../common/dom.js";

export default {
  render({ model, el }) {
    let timer;
    // The next beat waits for the answer to the last, so that none pile up behind a busy kernel.
    const wait = () => {
      clearTimeout(timer);
      timer = setTimeout(() => request(model, "beat"), 2000);
    };
    model.on("msg:custom", wait);
    wait();
    el.append(errorBox(model));
    return () => {
      model.off("msg:custom", wait);
      clearTimeout(timer);
    };
  },
};
